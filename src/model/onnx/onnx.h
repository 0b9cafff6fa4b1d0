#pragma once

#include <map>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/tensor.h"

// An ONNX file as plain values. Weights are views into the file's bytes, which must outlive the Model. Fields
// that we do not read are kept, still encoded, in `rest`, so that writing a model loses nothing.
namespace saccade::onnx {

using Pairs = std::vector<std::pair<std::string, std::string>>;

struct Tensor {
  std::string name;
  DataType type = DataType::Unknown;
  Shape shape;
  Bytes view;                  // little-endian elements in someone else's buffer, perhaps unaligned
  std::vector<uint8_t> owned;  // the elements where there is no such buffer
  Pairs external;              // location, offset and length, while the data is still in another file
  std::string rest;

  [[nodiscard]] Bytes data() const { return owned.empty() ? view : Bytes(owned); }
  // Both convert from the stored type, and throw if the data does not match the shape.
  [[nodiscard]] std::vector<float> floats() const;
  [[nodiscard]] std::vector<int64_t> ints() const;

  static Tensor of(std::string name, Shape shape, const std::vector<float>& values);
  static Tensor of(std::string name, Shape shape, const std::vector<int64_t>& values);
};

struct Graph;

struct Attribute {
  enum class Kind : int32_t {
    Undefined = 0,
    Float = 1,
    Int = 2,
    String = 3,
    Tensor = 4,
    Graph = 5,
    Floats = 6,
    Ints = 7
  };

  std::string name;
  Kind kind = Kind::Undefined;
  // A single value is a list of one.
  std::vector<float> floats;
  std::vector<int64_t> ints;
  std::string text;
  std::vector<Tensor> tensors;
  std::vector<Graph> graphs;
  std::string rest;

  static Attribute ofInt(std::string name, int64_t value);
  static Attribute ofInts(std::string name, std::vector<int64_t> values);
  static Attribute ofFloat(std::string name, float value);
  static Attribute ofText(std::string name, std::string value);
  static Attribute ofTensor(std::string name, Tensor value);
};

struct Node {
  std::string op;
  std::vector<std::string> inputs;  // an omitted optional input is ""
  std::vector<std::string> outputs;
  std::vector<Attribute> attributes;
  std::string name;
  std::string domain;  // "" for ONNX's own operators, however the file spells that
  std::string rest;

  [[nodiscard]] const Attribute* attribute(std::string_view key) const;
  [[nodiscard]] int64_t intOr(std::string_view key, int64_t fallback) const;
  [[nodiscard]] float floatOr(std::string_view key, float fallback) const;
  [[nodiscard]] std::string textOr(std::string_view key, std::string_view fallback) const;
  [[nodiscard]] std::vector<int64_t> intsOr(std::string_view key, std::vector<int64_t> fallback = {}) const;
};

struct ValueInfo {
  std::string name;
  DataType type = DataType::Unknown;  // Unknown for sequences and maps, whose type stays in `rest`
  Shape shape;
  std::vector<std::string> axisNames;  // empty, or one per axis: the symbol of a dynamic axis, else ""
  bool hasShape = true;
  std::string rest;
};

struct Graph {
  std::string name;
  std::vector<Node> nodes;
  std::vector<Tensor> initializers;
  std::vector<ValueInfo> inputs;  // never holds initializers, which old exporters list here too
  std::vector<ValueInfo> outputs;
  std::vector<ValueInfo> valueInfo;
  std::string rest;

  // A linear search, for a few look-ups. Null where there is none.
  [[nodiscard]] const Node* producerOf(std::string_view value) const;
};

// The index of the node that makes each value of a graph.
class Producers {
 public:
  explicit Producers(const Graph& graph);

  // Calls visitor(index), unless no node makes the value.
  void visit(std::string_view value, const auto& visitor) const {
    if (const auto found = indices_.find(value); found != indices_.end()) visitor(found->second);
  }

 private:
  std::unordered_map<std::string_view, size_t> indices_;
};

// A graph's initializers and the tensors of its Constant nodes, by name. Null where there is none.
class Constants {
 public:
  explicit Constants(const Graph& graph);

  [[nodiscard]] const Tensor* find(std::string_view value) const;
  // Only one with as little data as a list of sizes has, but with some.
  [[nodiscard]] const Tensor* findSmall(std::string_view value) const;

 private:
  std::unordered_map<std::string_view, const Tensor*> tensors_;
};

struct Opset {
  std::string domain;
  int64_t version = 0;
};

struct Model {
  int64_t irVersion = 0;
  std::string producer;
  std::vector<Opset> opsets;
  Pairs metadata;
  Graph graph;
  std::vector<std::string> functions;  // each an encoded FunctionProto
  std::string rest;

  [[nodiscard]] int64_t opset() const;  // of ONNX's own operators; 0 if there is none
};

// Throws a ModelLoad error that says whether the bytes are cut short or no ONNX at all.
Model read(Bytes file);

std::string write(const Model& model);

bool hasHalfWeights(const Model& model);

// Turns every float16 tensor, value and cast into float32. Returns whether there was any.
bool widenHalf(Model& model);

// The tensors whose data is in other files, by the file's name.
using ExternalTensors = std::map<std::string, std::vector<Tensor*>>;
ExternalTensors externalTensors(Model& model);

// Points such a tensor into the `contents` of its file, which must outlive it.
void attachData(Tensor& tensor, Bytes contents);

}  // namespace saccade::onnx
