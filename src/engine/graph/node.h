#pragma once

#include <limits>
#include <string_view>

#include "engine/graph/operations.h"

namespace saccade::engine {

constexpr float kInfinity = std::numeric_limits<float>::infinity();

// Bounds on a tensor's values.
struct Range {
  double low = -kInfinity;
  double high = kInfinity;

  [[nodiscard]] bool isWithin(const Range& outer) const { return low >= outer.low && high <= outer.high; }
};

Range rangeOf(DataType type);

// An operation together with its output. Whatever its type, a computed tensor is held in floats: its range
// proves that they hold its whole numbers exactly.
struct Node {
  Operation operation;
  Shape shape;
  std::vector<Node*> inputs;
  DataType type = DataType::Float32;  // which stands for floats of every width
  Grid grid;                          // of real values that are quantised
  Range range;                        // not worked out for constants
  bool mayBeRounded = false;          // whole numbers that are exact only where they are below 2^24
  std::string_view name;
  int id = 0;  // its place in the graph, for tables of facts about nodes

  Node(Operation operation, Shape shape, std::vector<Node*> inputs = {}, DataType type = DataType::Float32);
  // Out of line, since each would be long code at every use.
  Node(const Node& other);
  Node(Node&& other) noexcept;
  Node& operator=(Node&& other) noexcept;
  ~Node();

  template <class Kind>
  [[nodiscard]] bool is() const {
    return operation.index() == indexOf<Kind>();
  }
  // Null for another operation.
  template <class Kind>
  [[nodiscard]] Kind* as() {
    return std::get_if<Kind>(&operation);
  }
  template <class Kind>
  [[nodiscard]] const Kind* as() const {
    return std::get_if<Kind>(&operation);
  }
  [[nodiscard]] op::Layer* layer();  // of a Conv or a Dense
  [[nodiscard]] bool applies(Activation::Kind kind) const;
  [[nodiscard]] bool applies(Arithmetic arithmetic) const;  // with no activation
  [[nodiscard]] bool isView() const { return is<op::Transpose>() || is<op::Slice>() || is<op::Expand>(); }

  [[nodiscard]] int rank() const { return static_cast<int>(shape.size()); }
  [[nodiscard]] int size(int axis) const { return static_cast<int>(shape[axis]); }
  [[nodiscard]] int count() const { return countOf(0, rank()); }
  [[nodiscard]] int countOf(int fromAxis, int toAxis) const;

  [[nodiscard]] bool isFloat() const { return type == DataType::Float32; }
  [[nodiscard]] bool isConstant() const { return is<Constant>(); }
  // The value of a constant that is one number, perhaps broadcast.
  [[nodiscard]] std::optional<double> uniformValue() const;
  // These refuse a node that is no constant.
  [[nodiscard]] const Constant& constant() const;
  [[nodiscard]] std::vector<double> values() const;
  [[nodiscard]] std::vector<float> floats() const;
};

// The layout of the output of a Transpose, Slice or Expand whose input has `layout`.
Layout viewThrough(const Node& node, const Layout& layout);

// The elements of a node whose inputs are all constants, or nothing if its operation is left to the kernels.
std::optional<Constant> fold(const Node& node);

// Whether each element of the output is one of the first input's, or for a Concat of any input's.
bool onlyMoves(const Node& node);

void requireExactInFloats(const Node& node);

// Of a constant too.
Range rangeOf(const Node& node);

// Works out a computed node's grid and range from its inputs. Refuses whole numbers that floats may not hold.
void inferValues(Node& node);

}  // namespace saccade::engine
