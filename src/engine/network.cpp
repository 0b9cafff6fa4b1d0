#include "engine/network.h"

#include <algorithm>

#include "engine/cpu/program.h"
#include "engine/import/import.h"
#include "engine/passes/passes.h"

namespace saccade::engine {
namespace {

// Gives what `work` gives, and makes a whole sentence of its refusal.
auto explaining(const auto& work) {
  try {
    return work();
  } catch (const Unsupported& reason) {
    refuse({"The builtin engine cannot run this model: ", reason.what(), "."});
  }
}

class PlannedNetwork final : public Network {
 public:
  PlannedNetwork(std::unique_ptr<Source> source, ThreadPool& pool, int threads)
      : source_(std::move(source)), operators_(neededOperators(*source_)), program_(pool, threads) {}

  void plan(const std::vector<InputShape>& inputs) override {
    explaining([&] {
      std::vector<Shape> shapes;
      std::vector<int> innermost;
      for (const auto& [shape, isChannelsLast] : inputs) {
        shapes.push_back(shape);
        innermost.push_back(isChannelsLast && shape.size() > 1 ? 1 : static_cast<int>(shape.size()) - 1);
      }
      Tail tail;
      Plan plan;
      int scoreCount = 0;
      {
        Graph graph;
        tail = importGraph(*source_, operators_, shapes, graph);
        fuse(graph);
        if (tail.operators.empty()) scoreCount = gateBranches(graph);
        if (const auto masking = maskingIn(*source_, tail))
          gateByMask(graph, masking->mask, masking->maskedOutputs);
        plan = lower(graph, innermost);
      }
      planArena(plan);
      program_.load(std::move(plan));
      tail_ = std::move(tail);
      scoreCount_ = scoreCount;
    });
  }

  [[nodiscard]] bool readsModel() const override { return program_.readsModel() || !tail_.operators.empty(); }

  std::span<float> input(size_t index) override { return program_.input(index); }

  std::span<const TensorView> run(float scoreFloor, int scoreCount) override {
    return runTimed(scoreFloor, scoreCount, nullptr);
  }

  std::vector<LayerTime> profile(float scoreFloor, int scoreCount) override {
    std::vector<LayerTime> times;
    runTimed(scoreFloor, scoreCount, &times);
    return times;
  }

 private:
  std::span<const TensorView> runTimed(float scoreFloor, int scoreCount, std::vector<LayerTime>* times) {
    if (tail_.operators.empty())
      return program_.run(scoreCount == scoreCount_ && scoreCount > 0 ? scoreFloor : 0, times);
    constexpr float kBetweenFalseAndTrue = 0.5F;
    const std::span<const TensorView> computed = program_.run(kBetweenFalseAndTrue, times);
    const double start = times != nullptr ? millisecondsNow() : 0;
    tailOutputs_ = explaining([&] { return runTail(*source_, tail_, computed, tailValues_); });
    if (times != nullptr)
      times->push_back(
          {std::string(source_->names[source_->outputs[0]]), "selection", 0, millisecondsNow() - start});
    return tailOutputs_;
  }

  std::unique_ptr<Source> source_;
  std::vector<size_t> operators_;
  Program program_;
  int scoreCount_ = 0;
  Tail tail_;
  std::vector<std::vector<float>> tailValues_;
  std::vector<TensorView> tailOutputs_;
};

}  // namespace

std::unique_ptr<Network> Network::open(const onnx::Model& model, ThreadPool& pool, int threads) {
  return explaining([&] { return std::make_unique<PlannedNetwork>(onnxSource(model), pool, threads); });
}

std::unique_ptr<Network> Network::open(Bytes tfliteFile, ThreadPool& pool, int threads) {
  return explaining(
      [&] { return std::make_unique<PlannedNetwork>(tfliteSource(tfliteFile), pool, threads); });
}

double measurePeakGflops() {
  // Many short bursts: the first run in V8's baseline tier, and any may be interrupted.
  constexpr int kBursts = 12;
  constexpr int kRounds = 2'000'000;
  double best = 0;
  for (int burst = 0; burst < kBursts; ++burst) {
    const double start = millisecondsNow();
    const double flops = kernels::spinMultiplyAdds(kRounds);
    if (const double milliseconds = millisecondsNow() - start; milliseconds > 0)
      best = std::max(best, flops / milliseconds / 1e6);
  }
  return best;
}

}  // namespace saccade::engine
