#pragma once

#include <string>
#include <variant>
#include <vector>

#include "choices.h"

namespace saccade::fuzz {

// A TFLite file as plain values. Equal lists and names are stored once.
struct TfliteModel {
  using Ints = std::vector<int32_t>;
  using Option = std::variant<int8_t, int32_t, float, Ints>;

  struct Tensor {
    std::string name;
    DataType type = DataType::Float32;
    Shape shape;
    std::vector<float> scales;
    Shape zeroPoints;
    int quantizedAxis = 0;
    uint32_t buffer = 0;
  };
  struct Operator {
    int code = 0;
    Ints inputs;
    Ints outputs;
    uint8_t optionsType = 0;
    std::vector<Option> options;  // in the order of their table's fields
    std::string customCode;
    std::vector<uint8_t> customOptions;
  };

  std::vector<Tensor> tensors;
  std::vector<Operator> operators;
  Ints inputs;
  Ints outputs;
  std::vector<std::vector<uint8_t>> buffers{{}};

  int add(Tensor tensor);
  int constant(Tensor tensor, std::vector<uint8_t> data);
  template <class Element>
  int constant(DataType type, const Shape& shape, const std::vector<Element>& elements) {
    const auto* first = reinterpret_cast<const uint8_t*>(elements.data());
    return constant({.type = type, .shape = shape}, {first, first + elements.size() * sizeof(Element)});
  }

  [[nodiscard]] std::string write() const;
};

// A graph of the builtin engine's operators, in floats or quantised. Its options and shapes mostly fit.
TfliteModel randomTflite(Choices& choices);

// A file with this boundary. Each output is a dequantised softmax or convolution of the inputs.
std::string tfliteFile(const std::vector<TensorInfo>& inputs, const std::vector<TensorInfo>& outputs,
                       bool softmax);

}  // namespace saccade::fuzz
