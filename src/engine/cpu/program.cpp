#include "engine/cpu/program.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "engine/cpu/kernel_table.h"

namespace saccade::engine {
namespace {

bool convolves(const Step& step) { return std::holds_alternative<op::Conv>(step.operation); }

LayerTime describe(const Step& step) {
  const Kernel& kernel = kernelFor(step);
  const auto* unary = std::get_if<op::Unary>(&step.operation);
  const bool copies = unary != nullptr && unary->activation.kind == Activation::Kind::None;
  return {.kernel = copies ? "copy" : kernel.name, .flops = kernel.flops != nullptr ? kernel.flops(step) : 0};
}

}  // namespace

double millisecondsNow() {
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now().time_since_epoch())
      .count();
}

Program::Program(ThreadPool& pool, int threads) {
  frame_.workers = {&pool, std::clamp(threads, 1, ThreadPool::kMaxThreads)};
}

void Program::load(Plan plan) {
  const MethodChoice choice(plan);
  std::vector<ConvolutionRunner> convolutions;
  uint64_t scratch = 0;
  uint64_t floats = plan.arenaSize;
  size_t mostGatedPixels = 0;
  for (const Step& step : plan.steps) {
    if (!convolves(step)) {
      if (const auto size = kernelFor(step).scratch) scratch = std::max(scratch, size(step));
      continue;
    }
    // Layers come in the same order at any size.
    const size_t index = convolutions.size();
    convolutions.emplace_back(step, index < convolutions_.size() ? &convolutions_[index] : nullptr, choice);
    scratch = std::max(scratch, convolutions.back().scratchFloats(step));
    floats += convolutions.back().filterFloats();
    if (std::get_if<op::Conv>(&step.operation)->gate)
      mostGatedPixels = std::max<size_t>(mostGatedPixels, step.inputs.back().layout.count());
  }
  checkFloatCount(scratch, "The working memory");
  scratch = roundUp(static_cast<int>(scratch), kCacheLineFloats);
  for (const Buffer& buffer : plan.buffers)
    floats += buffer.constant && buffer.firstStep >= 0 ? buffer.size : 0;
  checkFloatCount(floats + scratch * frame_.workers.threads, "The weights and working memory");

  std::vector<std::vector<float>> constants(plan.buffers.size());
  for (size_t i = 0; i < constants.size(); ++i) {
    Buffer& buffer = plan.buffers[i];
    if (buffer.constant && buffer.firstStep >= 0) constants[i] = std::exchange(*buffer.constant, {}).floats();
  }
  auto convolution = convolutions.begin();
  for (Step& step : plan.steps) {
    if (!convolves(step)) continue;
    convolution++->fill(step);
    std::get_if<op::Conv>(&step.operation)->weights = {};  // frees those that were computed
  }
  frame_.tileList.resize(std::max(mostGatedPixels, frame_.tileList.size()));
  frame_.workers.scratchEach = scratch;
  plan_ = std::move(plan);
  convolutions_ = std::move(convolutions);
  constants_ = std::move(constants);
  outputs_.clear();
}

bool Program::readsModel() const {
  return std::ranges::any_of(convolutions_, &ConvolutionRunner::readsModel);
}

std::span<float> Program::elementsOf(const View& view) const {
  return {frame_.buffers[view.buffer], static_cast<size_t>(view.layout.count())};
}

// Put off until the first frame, by when the model's file has made room.
void Program::bindMemory() {
  if (!outputs_.empty()) return;
  if (const size_t needed = plan_.arenaSize + frame_.workers.scratchEach * frame_.workers.threads;
      needed > capacity_) {
    capacity_ = 0;
    arena_ = {};
    arena_ = AlignedFloats(needed);
    capacity_ = needed;
  }
  frame_.buffers.clear();
  for (size_t i = 0; i < plan_.buffers.size(); ++i)
    frame_.buffers.push_back(plan_.buffers[i].constant ? constants_[i].data()
                                                       : arena_.data() + plan_.buffers[i].arenaOffset);
  frame_.workers.scratch = arena_.data() + plan_.arenaSize;
  for (const View& output : plan_.outputs) outputs_.push_back({elementsOf(output), output.layout.shape()});
}

std::span<float> Program::input(size_t index) {
  bindMemory();
  return elementsOf(plan_.inputs.at(index));
}

std::span<const TensorView> Program::run(float scoreFloor, std::vector<LayerTime>* times) {
  bindMemory();
  frame_.scoreFloor = scoreFloor;
  const ConvolutionRunner* next = convolutions_.data();
  for (const Step& step : plan_.steps) {
    const ConvolutionRunner* convolution = convolves(step) ? next++ : nullptr;
    const double start = times != nullptr ? millisecondsNow() : 0;
    if (convolution != nullptr) {
      convolution->run(step, frame_);
    } else {
      kernelFor(step).run(step, frame_);
    }
    if (times == nullptr) continue;
    const double milliseconds = millisecondsNow() - start;
    const LayerTime layer = convolution != nullptr ? convolution->describe(step) : describe(step);
    times->push_back(
        {step.name, concat({layer.kernel, " ", step.output.layout.shape()}), layer.flops, milliseconds});
  }
  return outputs_;
}

}  // namespace saccade::engine
