#include <algorithm>

#include "engine/import/common/common.h"

namespace saccade::engine {

int checkedAxis(int64_t axis, int rank) {
  require(axis >= -rank && axis < rank, "an axis is out of range");
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

Shape integersOf(const Node* constant) {
  constexpr int kLongest = 1024;
  require(!constant->isFloat() && constant->rank() <= 1 && constant->count() <= kLongest,
          "an input is no short list of integers");
  Shape integers;
  // Slices mark an open end by the largest integer, which a double rounds up to one too large.
  for (const double value : constant->values())
    integers.push_back(static_cast<int64_t>(std::max(-0x1p60, std::min(0x1p60, value))));
  return integers;
}

double scalarOf(const Node* constant) {
  require(constant->count() == 1, "an input is no single number");
  return constant->constant().at(0);
}

Node* integerList(Graph& graph, const Shape& values, DataType type) {
  return graph.constant({std::ssize(values)}, {values.begin(), values.end()}, type);
}

Node* alongAxis(Graph& graph, Node* values, int axis, int rank) {
  Shape shape(rank, 1);
  shape[axis] = values->count();
  return graph.reshape(values, shape);
}

}  // namespace saccade::engine
