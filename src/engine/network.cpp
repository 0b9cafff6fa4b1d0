#include "engine/network.h"

#include <algorithm>
#include <chrono>

#include "engine/import/call.h"
#include "engine/plan/plan.h"

namespace saccade::engine {
namespace {

double millisecondsOf(auto work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
}

class PlannedNetwork final : public Network {
 public:
  PlannedNetwork(ThreadPool& pool, int threads) {
    frame_.workers = {&pool, std::clamp(threads, 1, ThreadPool::kMaxThreads)};
  }

  void resize(const onnx::Model& model, InputShape shape) override {
    try {
      Graph graph;
      importGraph(model, {shape.batch, shape.channels, shape.height, shape.width}, graph);
      fuse(graph);
      const int scoreCount = gateBranches(graph);
      Plan plan = lower(graph, plan_);
      planArena(plan);
      checkFloatCount(workingFloats(plan) + plan.filterFloats + plan.constantFloats,
                      "The weights and working memory");
      plan.fill();
      plan_ = std::move(plan);
      scoreCount_ = scoreCount;
      outputs_.clear();
    } catch (const Unsupported& reason) {
      refuse({"The builtin engine cannot run this model: ", reason.what(), "."});
    }
  }

  std::span<float> input() override {
    if (outputs_.empty()) bindMemory();
    return elementsOf(plan_.input);
  }

  std::span<const TensorView> run(float scoreFloor, int scoreCount) override {
    begin(scoreFloor, scoreCount);
    for (const Step& step : plan_.steps) step.run(frame_);
    return outputs_;
  }

  std::vector<LayerTime> profile(float scoreFloor, int scoreCount) override {
    begin(scoreFloor, scoreCount);
    std::vector<LayerTime> times;
    times.reserve(plan_.steps.size());
    for (const Step& step : plan_.steps) {
      times.push_back({step.name, step.kernel, step.flops, millisecondsOf([&] { step.run(frame_); })});
    }
    return times;
  }

 private:
  [[nodiscard]] uint64_t workingFloats(const Plan& plan) const {
    return plan.arenaSize + uint64_t{plan.scratchSize} * frame_.workers.threads;
  }

  [[nodiscard]] std::span<float> elementsOf(const View& view) const {
    return {frame_.buffers[view.buffer], static_cast<size_t>(view.layout.count())};
  }

  void begin(float scoreFloor, int scoreCount) {
    if (outputs_.empty()) bindMemory();
    frame_.scoreFloor = scoreCount == scoreCount_ ? scoreFloor : 0;
  }

  // Put off until the first frame, by when the model's file has made room.
  void bindMemory() {
    if (const auto needed = static_cast<size_t>(workingFloats(plan_)); needed > capacity_) {
      capacity_ = 0;
      arena_ = {};
      arena_ = AlignedFloats(needed);
      capacity_ = needed;
    }
    frame_.buffers.clear();
    for (Buffer& buffer : plan_.buffers) {
      frame_.buffers.push_back(buffer.isConstant ? buffer.constant.data()
                                                 : arena_.data() + buffer.arenaOffset);
    }
    frame_.workers.scratch = arena_.data() + plan_.arenaSize;
    frame_.workers.scratchEach = plan_.scratchSize;
    frame_.tileList.resize(plan_.mostGatedPixels);
    for (const View& output : plan_.outputs) outputs_.push_back({elementsOf(output), output.layout.shape()});
  }

  Plan plan_;
  int scoreCount_ = 0;
  Frame frame_;
  AlignedFloats arena_;
  size_t capacity_ = 0;
  std::vector<TensorView> outputs_;  // empty until the plan has its memory
};

}  // namespace

std::unique_ptr<Network> Network::compile(const onnx::Model& model, InputShape shape, ThreadPool& pool,
                                          int threads) {
  auto network = std::make_unique<PlannedNetwork>(pool, threads);
  network->resize(model, shape);
  return network;
}

double measurePeakGflops() {
  // Many short bursts: the first run in V8's baseline tier, and any may be interrupted.
  constexpr int kBursts = 12;
  constexpr int kRounds = 2'000'000;
  double best = 0;
  for (int burst = 0; burst < kBursts; ++burst) {
    double flops = 0;
    const double milliseconds = millisecondsOf([&] { flops = kernels::spinMultiplyAdds(kRounds); });
    if (milliseconds > 0) best = std::max(best, flops / milliseconds / 1e6);
  }
  return best;
}

}  // namespace saccade::engine
