#include <algorithm>
#include <cmath>

#include "engine/import/call.h"

// Operators that make constants, or move elements without changing them.
namespace saccade::engine {
namespace {

using AttributeKind = onnx::Attribute::Kind;

const onnx::Tensor* tensorAttribute(Call& call) {
  const onnx::Attribute* value = call.attribute("value", AttributeKind::Tensor);
  return value != nullptr && value->tensors.size() == 1 ? value->tensors.data() : nullptr;
}

Node* integerList(Graph& graph, const Shape& values) {
  return graph.constant({std::ssize(values)}, {values.begin(), values.end()}, true);
}

Node* constant(Call& call) {
  if (const onnx::Tensor* tensor = tensorAttribute(call)) return storedConstant(call.graph, *tensor);
  if (call.attribute("value_float", AttributeKind::Float) != nullptr)
    return call.graph.constant({}, {call.real("value_float", 0)});
  if (call.attribute("value_ints", AttributeKind::Ints) != nullptr)
    return integerList(call.graph, call.integers("value_ints"));
  require(call.attribute("value_int", AttributeKind::Int) != nullptr, "its value has an unknown form");
  return call.graph.constant({}, {static_cast<double>(call.integer("value_int", 0))}, true);
}

Node* constantOfShape(Call& call) {
  const onnx::Tensor* tensor = tensorAttribute(call);
  Node* value = tensor != nullptr ? storedConstant(call.graph, *tensor) : call.graph.constant({}, {0});
  return call.graph.expand(call.graph.reshape(value, {}), integersOf(call.input(0)));
}

Node* range(Call& call) {
  constexpr double kLongest = 1 << 20;
  const double start = scalarOf(call.input(0));
  const double step = scalarOf(call.input(2));
  const double count = std::ceil((scalarOf(call.input(1)) - start) / step);
  require(count >= 0 && count <= kLongest && std::abs(start) + std::abs(step) * count < 0x1p31,
          "its range is out of bounds");
  const bool isInteger = call.input(0)->isInteger;
  std::vector<double> values(static_cast<size_t>(count), start);
  for (size_t i = 1; i < values.size(); ++i)
    values[i] = isInteger ? values[i - 1] + step : static_cast<float>(values[i - 1] + step);
  return call.graph.constant({std::ssize(values)}, values, isInteger);
}

int64_t clampedIndex(int64_t index, int64_t size, int64_t lowest, int64_t highest) {
  return std::max(lowest, std::min(index < 0 ? index + size : index, highest));
}

Node* shapeOf(Call& call) {
  const Shape& shape = call.input(0)->shape;
  const int64_t rank = std::ssize(shape);
  const int64_t start = clampedIndex(call.integer("start", 0), rank, 0, rank);
  const int64_t end = clampedIndex(call.integer("end", rank), rank, start, rank);
  return integerList(call.graph, {shape.begin() + start, shape.begin() + end});
}

Node* cast(Call& call) {
  Node* x = call.input(0);
  const int64_t to = call.integer("to", 0);
  const auto is = [&](DataType type) { return to == static_cast<int64_t>(type); };
  call.integer("saturate", 1);  // applies only to 8-bit floats
  const bool toInteger = is(DataType::Int64) || is(DataType::Int32);
  require(toInteger || is(DataType::Float32) || is(DataType::Float16),
          "it casts to a type other than float or integer");
  if (!toInteger && !x->isInteger) return x;
  if (!x->isConstant()) {
    require(x->isInteger, "it casts computed floats to integers");
    return call.graph.add({.op = Op::Reshape, .shape = x->shape, .inputs = {x}, .isInteger = toInteger});
  }
  std::vector<double> values = x->values();
  for (double& value : values) {
    require(!toInteger || std::abs(value) < 0x1p31 || (x->isInteger && is(DataType::Int64)),
            "an integer is out of range");
    value = toInteger ? std::trunc(value) : static_cast<float>(value);
  }
  return call.graph.constant(x->shape, values, toInteger);
}

Node* reshape(Call& call) {
  Node* x = call.input(0);
  Shape shape = integersOf(call.input(1));
  const bool zeroCopies = !call.flag("allowzero");
  int64_t rest = x->count();
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    if (shape[axis] == 0 && zeroCopies && axis < x->rank()) shape[axis] = x->shape[axis];
    if (shape[axis] > 0) rest /= shape[axis];
  }
  if (const auto open = std::ranges::find(shape, -1); open != shape.end()) *open = rest;
  return call.graph.reshape(x, shape);
}

Node* flatten(Call& call) {
  Node* x = call.input(0);
  const int axis = call.integer("axis", 1) == x->rank() ? x->rank() : call.axis(1, x->rank());
  return call.graph.reshape(x, {x->countOf(0, axis), x->countOf(axis, x->rank())});
}

Node* squeeze(Call& call) {
  Node* x = call.input(0);
  Shape shape = x->shape;
  const auto axes = call.list("axes", 1);
  require(!axes || !axes->empty(), "its list of axes is empty");
  for (const int64_t axis : axes.value_or(Shape())) shape[checkedAxis(axis, x->rank())] = kDynamic;
  std::erase(shape, axes ? kDynamic : 1);
  return call.graph.reshape(x, shape);
}

Node* unsqueeze(Call& call) {
  Node* x = call.input(0);
  const Shape axes = call.list("axes", 1).value_or(Shape());
  Shape shape(x->shape.size() + axes.size(), kDynamic);
  for (const int64_t axis : axes) shape[checkedAxis(axis, static_cast<int>(shape.size()))] = 1;
  for (const int64_t size : x->shape) *std::ranges::find(shape, kDynamic) = size;
  return call.graph.reshape(x, shape);
}

Node* transpose(Call& call) {
  Shape reversed;
  for (int axis = call.input(0)->rank(); axis-- > 0;) reversed.push_back(axis);
  return call.graph.transpose(call.input(0), call.integers("perm", reversed));
}

Node* slice(Call& call) {
  Node* x = call.input(0);
  const Shape starts = call.list("starts", 1).value_or(Shape());
  const Shape ends = call.list("ends", 2).value_or(Shape());
  const auto axes = call.list("axes", 3);
  const Shape steps = call.list("steps", 4).value_or(Shape(starts.size(), 1));
  const size_t count = starts.size();
  require(count > 0 && ends.size() == count && steps.size() == count && (!axes || axes->size() == count),
          "its lists do not fit");
  unsigned sliced = 0;
  for (size_t i = 0; i < count; ++i) {
    const int axis = checkedAxis(axes ? (*axes)[i] : static_cast<int64_t>(i), x->rank());
    const int64_t size = x->shape[axis];
    const int64_t step = std::clamp(steps[i], -size - 1, size + 1);
    // Runtimes differ on a backward slice that ends at the largest integer.
    require(step != 0 && (sliced >> axis & 1) == 0 && (step > 0 || ends[i] < INT32_MAX),
            "its lists do not fit");
    sliced |= 1U << axis;
    const int64_t last = step > 0 ? size : size - 1;
    const int64_t start = clampedIndex(starts[i], size, 0, last);
    const int64_t distance =
        (clampedIndex(ends[i], size, step > 0 ? 0 : -1, last) - start) * (step > 0 ? 1 : -1);
    const int64_t length = distance > 0 && size > 0 ? (distance - 1) / std::abs(step) + 1 : 0;
    x = call.graph.slice(x, axis, static_cast<int>(start), static_cast<int>(length), static_cast<int>(step));
  }
  return x;
}

Node* split(Call& call) {
  Node* x = call.input(0);
  const int axis = call.axis(0, x->rank());
  const auto parts = static_cast<int>(call.outputCount());
  call.expect("num_outputs", parts);
  Shape even(parts, kernels::ceilDiv(x->size(axis), parts));
  if (call.opset >= 18) even.back() = x->size(axis) - even[0] * (parts - 1);
  int start = 0;
  for (const int64_t size : call.list("split", 1).value_or(even)) {
    require(size >= 0 && size <= x->size(axis) - start, "its sizes do not fit");
    call.outputs.push_back(call.graph.slice(x, axis, start, static_cast<int>(size)));
    start += static_cast<int>(size);
  }
  require(start == x->size(axis) && std::ssize(call.outputs) == parts, "its sizes do not fit");
  Node* first = call.outputs[0];
  call.outputs.erase(call.outputs.begin());
  return first;
}

Node* join(Call& call) {
  const int axis = call.axis(kMaxRank, call.input(0)->rank());
  std::vector<Node*> parts(call.inputCount());
  for (size_t i = 0; i < parts.size(); ++i) parts[i] = call.input(i);
  return call.graph.concat(parts, axis);
}

Node* pad(Call& call) {
  Graph& graph = call.graph;
  Node* x = call.floatInput(0);
  const Shape pads = call.list("pads", 1).value_or(Shape());
  require(call.text("mode", "constant") == "constant" && pads.size() == 2 * x->shape.size(),
          "it does not pad with a constant");
  const Node* given = call.optionalInput(2);
  Node* value = graph.constant({}, {given != nullptr ? scalarOf(given) : call.real("value", 0)});
  for (int axis = 0; axis < x->rank(); ++axis) {
    const auto margin = [&](int64_t size) {
      Shape shape = x->shape;
      shape[axis] = size;
      return graph.expand(value, shape);
    };
    x = graph.concat({margin(pads[axis]), x, margin(pads[x->rank() + axis])}, axis);
  }
  return x;
}

Node* tile(Call& call) {
  Node* x = call.input(0);
  const Shape repeats = integersOf(call.input(1));
  require(repeats.size() == x->shape.size(), "its repeats do not fit");
  for (int axis = 0; axis < x->rank(); ++axis) {
    if (repeats[axis] == 1) continue;
    Shape shape = x->shape;
    Shape spread = shape;
    spread.insert(spread.begin() + axis, 1);
    x = call.graph.reshape(x, spread);
    spread[axis] = repeats[axis];
    x = call.graph.expand(x, spread);
    shape[axis] *= repeats[axis];
    x = call.graph.reshape(x, shape);
  }
  return x;
}

Node* gather(Call& call) {
  Graph& graph = call.graph;
  Node* x = call.input(0);
  Node* indices = call.input(1);
  const int axis = call.axis(0, x->rank());
  Shape shape(x->shape.begin(), x->shape.begin() + axis);
  shape.insert(shape.end(), indices->shape.begin(), indices->shape.end());
  shape.insert(shape.end(), x->shape.begin() + axis + 1, x->shape.end());
  Shape picked = x->shape;
  picked[axis] = indices->count();
  Shape line(picked.size(), 1);
  line[axis] = indices->count();
  return graph.reshape(graph.gather(x, graph.expand(graph.reshape(indices, line), picked), axis), shape);
}

// Equal and Where occur on constants alone, where exporters work out the shape for an Expand.
Node* equal(Call& call) {
  Node* difference = call.graph.binary(Arithmetic::Subtract, call.input(0), call.input(1));
  require(difference->isInteger, "it compares floats");
  std::vector<double> values = difference->values();
  for (double& value : values) value = value == 0 ? 1 : 0;
  return call.graph.constant(difference->shape, values, true);
}

Node* where(Call& call) {
  const Shape shape =
      broadcastShapes(call.input(0)->shape, broadcastShapes(call.input(1)->shape, call.input(2)->shape));
  const auto valuesOf = [&](size_t index) { return call.graph.expand(call.input(index), shape)->values(); };
  const std::vector<double> conditions = valuesOf(0);
  const std::vector<double> chosen = valuesOf(1);
  std::vector<double> values = valuesOf(2);
  require(call.input(1)->isInteger == call.input(2)->isInteger, "it mixes integers and floats");
  for (size_t i = 0; i < values.size(); ++i) values[i] = conditions[i] != 0 ? chosen[i] : values[i];
  return call.graph.constant(shape, values, call.input(1)->isInteger);
}

constexpr auto kShapeOperators = std::to_array<Operator>({
    {"Cast", cast},
    {"Concat", join},
    {"Constant", constant},
    {"ConstantOfShape", constantOfShape},
    {"Equal", equal},
    {"Expand", [](Call& call) { return call.graph.expand(call.input(0), integersOf(call.input(1))); }},
    {"Flatten", flatten},
    {"Gather", gather},
    {"GatherElements",
     [](Call& call) {
       return call.graph.gather(call.input(0), call.input(1), call.axis(0, call.input(0)->rank()));
     }},
    {"Identity", [](Call& call) { return call.input(0); }},
    {"Pad", pad},
    {"Range", range},
    {"Reshape", reshape},
    {"Shape", shapeOf},
    {"Slice", slice},
    {"Split", split},
    {"Squeeze", squeeze},
    {"Tile", tile},
    {"Transpose", transpose},
    {"Unsqueeze", unsqueeze},
    {"Where", where},
});

}  // namespace

std::span<const Operator> shapeOperators() { return kShapeOperators; }

}  // namespace saccade::engine
