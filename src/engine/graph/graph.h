#pragma once

#include <deque>
#include <string>
#include <vector>

#include "base/text.h"
#include "engine/kernels/kernels.h"
#include "model/onnx/onnx.h"

namespace saccade::engine {

using kernels::Activation;
using kernels::Arithmetic;
using kernels::Reduction;
using kernels::Window;

// Throws Unsupported.
[[noreturn]] void refuse(std::initializer_list<TextPart> reason);
void require(bool holds, const char* otherwise);

// Throws the Error for a network that needs more than limits::kTensorBytes for `what`.
void checkFloatCount(uint64_t floats, const char* what);

// The few operators that all of ONNX's are expressed in. Each has one output.
enum class Op : uint8_t {
  Input,
  Constant,
  Reshape,
  Transpose,
  Slice,
  Expand,
  Concat,
  Unary,
  Binary,
  Softmax,
  Reduce,
  TopIndices,
  Gather,
  ScatterLargest,
  MatMul,
  Conv,
  Pool,
  Resize,
};

struct Node;

// What a Conv does besides sliding its window. Its inputs are the image and, optionally, an addend.
struct ConvParts {
  const Node* weights = nullptr;  // a constant: [outputs, inputs of one group, height, width]
  int firstInput = 0;             // the image may meet only some of the weights' inputs
  int groups = 1;
  std::vector<float> scale;  // of each output's weights; empty for 1
  std::vector<float> bias;
  bool addsAfterActivation = false;
  // Where set, only the pixels within `gateRadius` of a passing score are needed. The gate holds the best
  // score of each anchor, and this layer's pixels are those from `gateOffset` on.
  Node* gate = nullptr;
  int gateOffset = 0;
  int gateRadius = 0;
};

// An operator together with its output.
struct Node {
  Op op = Op::Constant;
  Shape shape;
  std::vector<Node*> inputs;
  bool isInteger = false;
  double largest = 0;  // computed integers lie between 0 and this, where floats hold them exactly
  int axis = 0;
  int start = 0;      // Slice
  int step = 1;       // Slice
  float factor = 1;   // Softmax, of its input
  Shape permutation;  // Transpose
  Activation activation;
  Arithmetic arithmetic = Arithmetic::Add;
  Reduction reduction = Reduction::Max;
  Window window;
  ConvParts conv;
  std::vector<kernels::Blend> rows;      // Resize
  std::vector<kernels::Blend> columns;   // Resize
  const onnx::Tensor* stored = nullptr;  // a Constant that is still in the file
  std::vector<double> folded;            // any other Constant
  std::string_view name;
  int id = 0;  // its place in the graph, for tables of facts about nodes

  [[nodiscard]] int rank() const { return static_cast<int>(shape.size()); }
  [[nodiscard]] int size(int along) const { return static_cast<int>(shape[along]); }
  [[nodiscard]] int count() const { return countOf(0, rank()); }
  [[nodiscard]] int countOf(int fromAxis, int toAxis) const;
  [[nodiscard]] bool isConstant() const { return op == Op::Constant; }
  // Both refuse a node that is no constant.
  [[nodiscard]] std::vector<double> values() const;
  [[nodiscard]] std::vector<float> floats() const;
};

// Each method checks its operands, works out the output's shape, and folds constants.
class Graph {
 public:
  Node* input = nullptr;
  std::vector<Node*> outputs;
  std::string_view naming;  // the name that new nodes get

  Node* add(Node node);
  Node* constant(Shape shape, std::vector<double> values, bool isInteger = false);
  Node* reshape(Node* x, Shape shape);
  Node* transpose(Node* x, Shape permutation);
  Node* slice(Node* x, int axis, int start, int size, int step = 1);
  Node* expand(Node* x, Shape shape);
  Node* concat(std::vector<Node*> parts, int axis);
  Node* unary(Activation activation, Node* x);
  Node* binary(Arithmetic arithmetic, Node* a, Node* b);
  Node* reduce(Reduction reduction, Node* x, int axis);  // keeps the axis
  Node* gather(Node* x, Node* indices, int axis);        // ONNX's GatherElements
  Node* matMul(Node* a, Node* b);

  [[nodiscard]] int size() const { return static_cast<int>(nodes_.size()); }
  // What the outputs need, each node after its inputs and its gate.
  [[nodiscard]] std::vector<Node*> sorted();

 private:
  std::deque<Node> nodes_;
  int64_t edges_ = 0;
  int64_t elements_ = 0;
};

Shape broadcastShapes(const Shape& a, const Shape& b);

// The layout of the output of a Transpose, Slice or Expand whose input has `layout`.
Layout viewThrough(const Node& node, const Layout& layout);

// The elements of a node whose inputs are all constants, or nothing if its operator is left to the kernels.
std::optional<std::vector<double>> fold(const Node& node);

// Rewrites the graph into fewer and cheaper nodes.
void fuse(Graph& graph);

// Gives gates to the convolutions of a detection head that feed nothing but the boxes and extras of single
// candidates. Returns how many scores each candidate has, or 0 if the graph ends in no such head.
int gateBranches(Graph& graph);

}  // namespace saccade::engine
