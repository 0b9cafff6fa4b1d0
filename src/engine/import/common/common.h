#pragma once

#include "decode/nms.h"
#include "engine/graph/graph.h"

// The operators that the file formats have in common, expressed in the graph's operations.
namespace saccade::engine {

// ---- operands.cpp

int checkedAxis(int64_t axis, int rank);
Shape integersOf(const Node* constant);
double scalarOf(const Node* constant);
Node* integerList(Graph& graph, const Shape& values, DataType type = DataType::Int64);
// `values` along one of `rank` axes.
Node* alongAxis(Graph& graph, Node* values, int axis, int rank);

// ---- indexing.cpp

// One size may be -1.
Node* reshapeOpen(Graph& graph, Node* x, Shape shape);
Node* insertAxis(Graph& graph, Node* x, int axis);
Node* squeeze(Graph& graph, Node* x, const Shape& axes);  // with no axes, all of size 1
// As in Python: the indices count from the end where negative, and are clamped.
Node* sliceBetween(Graph& graph, Node* x, int axis, int64_t start, int64_t end, int64_t step);
Node* reversed(Graph& graph, Node* x, int axis);
std::vector<Node*> split(Graph& graph, Node* x, int axis, const Shape& sizes);
Node* tile(Graph& graph, Node* x, const Shape& repeats);
Node* rangeFrom(Graph& graph, const Node* start, const Node* limit, const Node* step);

enum class PadMode : uint8_t { Constant, Reflect, Symmetric, Edge, Wrap };
// A negative amount crops.
Node* pad(Graph& graph, Node* x, int axis, int64_t before, int64_t after, PadMode mode = PadMode::Constant,
          double value = 0);

// The axis gives way to those of the indices.
Node* take(Graph& graph, Node* x, Node* indices, int axis);
// The last axis of the indices holds coordinates in those axes of x that follow the first `batchAxes`.
Node* gatherNd(Graph& graph, Node* x, Node* indices, int64_t batchAxes);
Node* scatterNd(Graph& graph, Node* x, Node* indices, Node* updates);
// Of an image. Channels are ordered by their place in the block first, unless `isPixelShuffle`.
Node* depthToSpace(Graph& graph, Node* x, int64_t block, bool isPixelShuffle);
Node* spaceToDepth(Graph& graph, Node* x, int64_t block);

// ---- arithmetic.cpp

Node* clip(Graph& graph, Node* x, double low, double high);
Node* negated(Graph& graph, Node* x);
Node* logicalNot(Graph& graph, Node* x);
Node* isNaN(Graph& graph, Node* x);
Node* reciprocal(Graph& graph, Node* x);
Node* power(Graph& graph, Node* x, Node* exponent);
Node* where(Graph& graph, Node* condition, Node* chosen, Node* otherwise);
Node* logSoftmax(Graph& graph, Node* x, int axis);
Node* cumulativeSum(Graph& graph, Node* x, int axis, bool isExclusive, bool isReversed);

enum class Summary : uint8_t { Max, Sum, Mean, Min, Product };
Node* summarize(Graph& graph, Summary summary, Node* x, const Shape& axes, bool keepsAxes);
// With the first of equals.
Node* indexOfLargest(Graph& graph, Node* x, int axis, bool keepsAxis);

// x times the transposed weights, which are a constant [outputs, inputs].
Node* dense(Graph& graph, Node* x, Node* weights);
// As in NumPy.
Node* matrixProduct(Graph& graph, Node* a, Node* b);

// ---- windows.cpp, for images [batch, channels, height, width]

struct Sliding {
  enum class Padding : uint8_t { Given, SameUpper, SameLower };

  Shape sizes;
  Shape strides{1, 1};
  Shape dilations{1, 1};
  Shape pads{0, 0, 0, 0};  // top, left, bottom, right
  Padding padding = Padding::Given;
  bool roundsUp = false;
};

// The weights are [outputs, inputs of one group, height, width], and give the sizes. `bias` may be null.
Node* convolve(Graph& graph, Node* x, Node* weights, Node* bias, Sliding sliding, int64_t groups);
// The weights are [inputs, outputs of one group, height, width]. The pads are cut off the output.
Node* convolveTransposed(Graph& graph, Node* x, Node* weights, Node* bias, const Sliding& sliding,
                         int64_t groups);
Node* pool(Graph& graph, Node* x, Reduction reduction, const Sliding& sliding);

// ---- resampling.cpp

// Each output index along an axis, as a weighted sum of `width` input indices.
struct Resampling {
  int width = 1;
  std::vector<double> indices;
  std::vector<double> weights;
};

constexpr int kLongestResizedSide = 1 << 16;

// `at` is clamped to an axis of `size`.
Blend blendAt(float at, int size);
Node* resample(Graph& graph, Node* x, int axis, const Resampling& resampling);
Node* resample(Graph& graph, Node* x, int axis, const std::vector<Blend>& blends);
Node* resizeImage(Graph& graph, Node* x, std::vector<Blend> rows, std::vector<Blend> columns);

// ---- quantization.cpp

Grid gridOf(Quantization quantization, DataType type);
// The nearest real values on the grid.
Node* quantize(Graph& graph, Node* x, Grid grid);
// From real values to integers, and back. There is one entry, or one for each index along `axis`.
Node* encode(Graph& graph, Node* x, const std::vector<Quantization>& entries, int axis, DataType type);
Node* decode(Graph& graph, Node* codes, const std::vector<Quantization>& entries, int axis);

// Notes that the file quantises the input of this node dynamically, if it is a layer.
Node* withRoundedInput(Node* node);

// ---- selection.cpp, for constants only

// The coordinates of the elements that are not 0, as [count, rank].
Node* nonZero(Graph& graph, const Node* x);
// From two opposite corners, in any order.
Box boxBetween(const float* corners);
// Leaves the best candidates that no better one overlaps by more than the threshold, best first.
void keepDistinct(std::vector<Candidate>& candidates, double iouThreshold, int64_t limit);

}  // namespace saccade::engine
