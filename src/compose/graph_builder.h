#pragma once

#include <string>
#include <vector>

#include "model/onnx/onnx.h"

namespace saccade::compose {

using Names = std::initializer_list<std::string_view>;
using Attributes = std::initializer_list<onnx::Attribute>;

// Appends nodes and constants to a graph, under names that start with a prefix. Each call returns its value's
// name.
class GraphBuilder {
 public:
  // `serial` numbers the names. Builders with one prefix share it.
  GraphBuilder(onnx::Graph& graph, std::string_view prefix, int& serial)
      : graph_(graph), prefix_(prefix), serial_(serial) {}

  std::string op(std::string_view type, Names inputs, Attributes attributes = {});
  // For a node with several outputs, or with names that the file format fixes. It is valid until the next
  // call.
  onnx::Node& node(std::string_view type, Names inputs, Attributes attributes = {});

  std::string ints(const std::vector<int64_t>& values);
  std::string floats(const std::vector<float>& values);
  std::string constant(onnx::Tensor tensor);

  std::string slice(std::string_view value, int64_t axis, int64_t start, int64_t end);
  std::string freshName(std::string_view stem);

 private:
  onnx::Graph& graph_;
  std::string_view prefix_;
  int& serial_;
};

}  // namespace saccade::compose
