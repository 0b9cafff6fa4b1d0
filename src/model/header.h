#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/tensor.h"
#include "model/onnx/onnx.h"

namespace saccade {

enum class ModelFormat : uint8_t { Onnx, Tflite };

// Text by key. A value from a sidecar or a ZIP is there as text too: a string as it is, anything else as a
// literal.
using Metadata = std::map<std::string, std::string, std::less<>>;

// Tracing an output back walks the graph, and no head that we read has more outputs than this.
constexpr size_t kMostTracedOutputs = 8;

// (value - mean) / std, for red, green and blue from 0 to 255.
struct Normalization {
  std::array<float, 3> mean;
  std::array<float, 3> std;
};

// What a model file says of itself, in either format.
struct ModelHeader {
  ModelFormat format = ModelFormat::Onnx;
  std::vector<TensorInfo> inputs;
  std::vector<TensorInfo> outputs;
  std::vector<onnx::Opset> opsets;
  Metadata metadata;
  bool halfWeights = false;
  bool quantized = false;      // integer weights or activations
  bool endsInSoftmax = false;  // the first output is a softmax's, perhaps cast, reshaped or quantised
  std::string customOperator;  // the first; empty if there is none
  std::optional<Normalization> normalization;  // of the input, from a TFLite file's own metadata
  // A TFLite file's operators under ONNX's names, with no weights or attributes: enough to tell its head.
  onnx::Graph outline;
};

// Tells the format from the first bytes. Throws a ModelLoad error that names what else the file is.
ModelFormat detectFormat(Bytes file);

ModelHeader headerOf(const onnx::Model& model);

// The entries of a sidecar's JSON object, or of the Python dict in an appended ZIP. Empty for any other text.
std::optional<Metadata> parseMetadata(std::string_view source);

}  // namespace saccade
