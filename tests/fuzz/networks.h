#pragma once

#include "choices.h"
#include "engine/network.h"

// What the targets do with the builtin engine, for either format.
namespace saccade::fuzz {

using Shapes = std::vector<Shape>;

// What the importer makes of a model.
struct Survey {
  Shapes outputs;             // none where they depend on values
  bool isQuickToRun = false;  // planning must be quick for any model
};

// Both throw Unsupported.
Survey surveyOf(const onnx::Model& model, const Shapes& inputs);
Survey surveyOf(Bytes tfliteFile, const Shapes& inputs);

Shapes declaredShapes(const auto& inputs) {
  Shapes shapes;
  for (const auto& input : inputs) shapes.push_back(input.shape);
  return shapes;
}

void plan(engine::Network& network, const Shapes& inputs, Choices& choices);

// Runs it twice on the same values, with a run on others between.
void checkRunsAlike(engine::Network& network, const std::vector<TensorInfo>& inputs);

// Opens, plans and, if that is quick, runs. Throws an Error for a refusal. Returns null where it did not run.
template <class Model>
std::unique_ptr<engine::Network> exercise(const Model& model, const std::vector<TensorInfo>& declared,
                                          Shapes inputs, Choices& choices) {
  static engine::ThreadPool pool;
  auto network = engine::Network::open(model, pool, choices.between(1, 3));
  plan(*network, inputs, choices);
  if (choices.rarely() && !inputs.empty() && inputs[0].size() > 2) {
    inputs[0][2] = choices.mostly(choices.between(1, 20));
    plan(*network, inputs, choices);
  }
  if (!surveyOf(model, inputs).isQuickToRun) return nullptr;
  checkRunsAlike(*network, declared);
  return network;
}

}  // namespace saccade::fuzz
