#pragma once

#include "choices.h"
#include "engine/network.h"
#include "pipeline/model_file.h"

// The models that several targets start from, and what they do with them.
namespace saccade::fuzz {

// Both take a picture of 32x32, and are made of what exporters write.
onnx::Model smallDetector(int variant);
onnx::Model smallClassifier(int variant);
constexpr int kVariants = 8;

// A graph of the builtin engine's operators. Its attributes and shapes mostly fit.
onnx::Model randomGraph(Choices& choices, const Shape& input);

// Changes a few operators, connections, attributes, constants or declarations.
void damage(onnx::Model& model, Choices& choices);

void addFile(ModelFile& file, Bytes bytes);

// Makes a pipeline with some options. If its tensors are small, feeds it a picture and decodes arbitrary
// outputs.
void predict(ModelFile& file, Choices& choices);

}  // namespace saccade::fuzz
