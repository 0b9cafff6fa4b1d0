#pragma once

#include <optional>
#include <variant>
#include <vector>

#include "engine/graph/constant.h"
#include "engine/graph/functions.h"

// The few operations that the operators of all file formats are expressed in. Each has one output. They are
// plain data, which nodes and steps both hold.
namespace saccade::engine {

struct Window {
  struct Axis {
    int size = 1;
    int stride = 1;
    int dilation = 1;
    int padding = 0;  // before the first pixel; the output's size gives the rest

    [[nodiscard]] int span() const { return (size - 1) * dilation + 1; }
    bool operator==(const Axis&) const = default;
  };
  Axis y;
  Axis x;

  [[nodiscard]] int taps() const { return y.size * x.size; }
  bool operator==(const Window&) const = default;
};

// An output row or column, as a blend of two of the input.
struct Blend {
  int first = 0;
  int second = 0;
  float share = 0;  // of the second
};

namespace op {

struct Input {};
struct Reshape {};
struct Transpose {
  Shape permutation;
};
struct Slice {
  int axis = 0;
  int start = 0;
  int step = 1;
};
struct Expand {};
struct Concat {
  int axis = 0;
};

struct Unary {
  Activation activation;
};
// Its inputs are broadcast. The activation is of the result.
struct Binary {
  Arithmetic arithmetic = Arithmetic::None;
  Activation activation;
};

struct Softmax {
  int axis = 0;
  float factor = 1;  // of its input, and positive
};
// Gives each line along the axis a mean square of 1, and then applies the gain and the bias.
struct Normalize {
  int axis = 0;
  float epsilon = 0;
  bool subtractsMean = true;
  std::vector<float> gain;
  std::vector<float> bias;
};
// Keeps the axis.
struct Reduce {
  int axis = 0;
  Reduction reduction = Reduction::Max;
};
// The indices of the largest values, largest first, and the first of equals first.
struct TopIndices {
  int axis = 0;
};
// The second input has the output's shape, and holds each element's index along the axis.
struct Gather {
  int axis = 0;
};
// From indices and values, the largest value of each index, or -infinity.
struct ScatterLargest {};

struct MatMul {};
// softmax(factor * queries x keys + biases) x values. The inputs are queries [..., n, d], keys [..., d, m],
// values [..., m, e], and any biases.
struct Attention {
  static constexpr size_t kMostBiases = 2;
  float factor = 1;
  bool zeroesMaskedRows =
      false;  // a row whose softmax is NaN, as when all its biases are -infinity, gives zeros
};

// A weighted sum with constant weights, and what follows it element by element.
struct Layer {
  static constexpr size_t kMostStages = 4;  // of the epilogue

  Constant weights;          // [outputs, inputs of one group, height, width]
  std::vector<float> scale;  // of each output's weights; empty for 1
  std::vector<float> bias;
  // Applied in turn. Each that has an arithmetic takes the next input as its second operand.
  std::vector<Binary> epilogue;
  Grid inputGrid;
  bool mayRoundInput = false;  // the file quantises the input to 8 bits, by its range in each run
};
// Along the last axis.
struct Dense : Layer {};

// The images of the operations below are [batch, channels, height, width].

// Only the pixels within `radius` of a passing score are needed. The node's last input holds the best score
// of each anchor, and this layer's pixels are those from `offset` on.
struct Gate {
  int offset = 0;
  int radius = 0;
};
struct Conv : Layer {
  Window window;
  int groups = 1;
  std::optional<Gate> gate;
};
// Every window holds at least one pixel. Sum divides by the whole window's size, Mean by its pixels.
struct Pool {
  Reduction reduction = Reduction::Max;
  Window window;
};
struct Resize {
  std::vector<Blend> rows;
  std::vector<Blend> columns;
};
// The second input is [batch, height, width, 2]: for each pixel, its source's x and y from -1 to 1.
struct GridSample {
  bool isNearest = false;  // else bilinear
  bool alignsCorners = false;
  bool repeatsBorder = false;  // else there are zeros outside
};

}  // namespace op

using Operation = std::variant<op::Input, Constant, op::Reshape, op::Transpose, op::Slice, op::Expand,
                               op::Concat, op::Unary, op::Binary, op::Softmax, op::Normalize, op::Reduce,
                               op::TopIndices, op::Gather, op::ScatterLargest, op::MatMul, op::Attention,
                               op::Dense, op::Conv, op::Pool, op::Resize, op::GridSample>;

// The index of an operation's type, for `switch` and for tables.
template <class Kind, size_t kFrom = 0>
consteval size_t indexOf() {
  if constexpr (std::is_same_v<Kind, std::variant_alternative_t<kFrom, Operation>>) {
    return kFrom;
  } else {
    return indexOf<Kind, kFrom + 1>();
  }
}

}  // namespace saccade::engine
