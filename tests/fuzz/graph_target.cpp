// The builtin engine: import, passes, planner and kernels.
#include <algorithm>
#include <cmath>

#include "models.h"

namespace saccade::fuzz {
namespace {

std::vector<float> runOnce(engine::Network& network, float leftOver) {
  const std::span<float> input = network.input();
  std::ranges::fill(input, leftOver);
  static_cast<void>(network.run(0));
  for (size_t i = 0; i < input.size(); ++i) input[i] = static_cast<float>(i * 5 % 13) / 6 - 1;
  std::vector<float> all;
  for (const TensorView& output : network.run(0))
    all.insert(all.end(), output.values.begin(), output.values.end());
  return all;
}

// The tensors share one arena, in which ASan cannot see a read of one that is not yet written or is already
// gone.
void checkRunsAlike(engine::Network& network) {
  const auto same = [](float a, float b) { return a == b || (std::isnan(a) && std::isnan(b)); };
  check(std::ranges::equal(runOnce(network, 1), runOnce(network, NAN), same),
        "a run owes nothing to the one before");
}

void runGraph(Bytes bytes) {
  Choices choices(bytes);
  const bool isDetector = choices.below(8) == 7;
  const auto side = [&] { return static_cast<int>(choices.mostly(choices.between(1, 20))); };
  engine::InputShape shape{choices.pick({1, 1, 2}), isDetector ? 3 : choices.pick({3, 1, 8, 16, 18}), side(),
                           side()};
  onnx::Model model;
  static engine::ThreadPool pool;
  try {
    model = isDetector ? smallDetector(choices.below(kVariants)) : randomGraph(choices, shape);
    model.graph.inputs[0].shape.assign(4, kDynamic);
    if (isDetector || choices.below(4) == 3) damage(model, choices);
    const auto network = engine::Network::compile(model, shape, pool, choices.between(1, 3));
    if (choices.rarely()) network->resize(model, shape = {1, shape.channels, side(), side()});
    if (!isQuickToRun(model, shape)) return;
    checkRunsAlike(*network);
    if (isDetector) static_cast<void>(network->run(choices.real() / 4, choices.pick({3, 1})));
  } catch (const engine::Unsupported& reason) {
    fail(ErrorKind::ModelLoad, "engine-unsuitable", {reason.what()});
  }
}

}  // namespace

const Target kGraph{"graph", runGraph, noiseSeeds};

}  // namespace saccade::fuzz
