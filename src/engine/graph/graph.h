#pragma once

#include <deque>

#include "engine/graph/node.h"
#include "engine/unsupported.h"

namespace saccade::engine {

// A network, whatever file it came from. Each method checks its operands, works out the output's shape, and
// folds constants. Each also moves a Transpose from its operands to its result, where the next one cancels
// it: so a channels-last file gives the same graph as a channels-first one.
class Graph {
 public:
  std::vector<Node*> inputs;
  std::vector<Node*> outputs;
  std::string_view naming;  // the name that new nodes get
  bool mustFold = false;    // refuses what would be left to the kernels

  Node* add(Node node);
  Node* constant(const Shape& shape, const std::vector<double>& values, DataType type = DataType::Float32);
  Node* scalar(double value, DataType type = DataType::Float32) { return constant({}, {value}, type); }
  // A view of a file's row-major elements.
  Node* stored(Shape shape, DataType type, Bytes bytes);

  Node* reshape(Node* x, Shape shape);
  Node* transpose(Node* x, Shape permutation);
  Node* slice(Node* x, int axis, int start, int size, int step = 1);
  Node* expand(Node* x, Shape shape);
  Node* concat(std::vector<Node*> parts, int axis);
  Node* cast(Node* x, DataType type);
  Node* unary(Activation activation, Node* x);
  Node* binary(Arithmetic arithmetic, Node* a, Node* b);
  Node* binary(Arithmetic arithmetic, Node* a, double b) { return binary(arithmetic, a, scalar(b, a->type)); }
  Node* softmax(Node* x, int axis);
  Node* normalize(Node* x, int axis, float epsilon, bool subtractsMean);
  Node* reduce(Reduction reduction, Node* x, int axis);
  Node* topIndices(Node* x, int axis, int64_t count);
  Node* gather(Node* x, Node* indices, int axis);
  Node* matMul(Node* a, Node* b);

  // Counts elements that an importer reads or computes towards the limit, which bounds the time of planning.
  void spend(int64_t elements);

  [[nodiscard]] int size() const { return static_cast<int>(nodes_.size()); }
  // What the outputs need, each node after its inputs.
  [[nodiscard]] std::vector<Node*> sorted();

 private:
  // build(x, axis) for a result of x's rank.
  Node* beforeTranspose(Node* x, int axis, const auto& build);
  Node* untransposed(Node* x, const Shape& permutation);

  std::deque<Node> nodes_;
  int64_t edges_ = 0;
  int64_t elements_ = 0;
};

void checkShape(const Shape& shape);
Shape broadcastShapes(const Shape& a, const Shape& b);
Shape inverseOf(const Shape& permutation);
// The permutation that swaps the last two of `rank` axes.
Shape matrixTranspose(int rank);

}  // namespace saccade::engine
