// The builtin engine from an ONNX graph: import, passes, planner and kernels.
#include "models.h"
#include "networks.h"

namespace saccade::fuzz {
namespace {

void runGraph(Bytes bytes) {
  Choices choices(bytes);
  const bool isDetector = choices.below(8) == 7;
  const auto side = [&] { return choices.mostly(choices.between(1, 20)); };
  const Shape shape{choices.pick({1, 1, 2}), isDetector ? 3 : choices.pick({3, 1, 8, 16, 18}), side(),
                    side()};
  onnx::Model model = isDetector ? smallDetector(choices.below(kVariants)) : randomGraph(choices, shape);
  Shapes inputs = declaredShapes(model.graph.inputs);
  inputs[0] = shape;
  model.graph.inputs[0].shape.assign(4, kDynamic);
  if (isDetector || choices.below(4) == 3) damage(model, choices);
  std::vector<TensorInfo> declared;
  declared.reserve(inputs.size());
  for (const onnx::ValueInfo& input : model.graph.inputs) declared.push_back({input.name, input.type});
  const auto network = exercise(model, declared, inputs, choices);
  if (!network || !isDetector) return;
  const float floor = choices.real() / 4;
  network->run(floor, choices.pick({3, 1}));
}

}  // namespace

const Target kGraph{"graph", runGraph, noiseSeeds};

}  // namespace saccade::fuzz
