#include <algorithm>

#include "engine/import/onnx/call.h"

// Operators that make constants, or move elements without changing them.
namespace saccade::engine::from_onnx {
namespace {

Node* tensorAttribute(Call& call) {
  const onnx::Attribute* value = call.attribute("value", onnx::Attribute::Kind::Tensor);
  if (value == nullptr) return nullptr;
  require(value->tensors.size() == 1, "its value has an unknown form");
  return call.graph.stored(value->tensors[0].shape, value->tensors[0].type, value->tensors[0].data());
}

Node* constant(Call& call) {
  using enum onnx::Attribute::Kind;
  if (Node* tensor = tensorAttribute(call)) return tensor;
  if (call.attribute("value_float", Float) != nullptr) return call.graph.scalar(call.real("value_float", 0));
  if (const onnx::Attribute* list = call.attribute("value_floats", Floats))
    return call.graph.constant({std::ssize(list->floats)}, {list->floats.begin(), list->floats.end()});
  if (call.attribute("value_ints", Ints) != nullptr)
    return integerList(call.graph, call.integers("value_ints"));
  require(call.attribute("value_int", Int) != nullptr, "its value has an unknown form");
  return call.graph.scalar(static_cast<double>(call.integer("value_int", 0)), DataType::Int64);
}

Node* constantOfShape(Call& call) {
  Node* value = tensorAttribute(call);
  return call.graph.expand(value != nullptr ? call.graph.reshape(value, {}) : call.graph.scalar(0),
                           integersOf(call.input(0)));
}

Node* shapeOf(Call& call) {
  Node* sizes = integerList(call.graph, call.input(0)->shape);
  return sliceBetween(call.graph, sizes, 0, call.integer("start", 0), call.integer("end", kMaxRank), 1);
}

Node* castTo(Call& call, DataType type) {
  // These apply only to 8-bit floats.
  call.integer("saturate", 1);
  call.text("round_mode", "");
  return call.graph.cast(call.input(0), type);
}

Node* dropout(Call& call) {
  call.real("ratio", 0);
  call.integer("seed", 0);
  call.optionalInput(1);
  require(call.optionalInput(2) == nullptr || scalarOf(call.input(2)) == 0, "it is in training mode");
  return call.input(0);
}

Node* reshape(Call& call) {
  Node* x = call.input(0);
  Shape shape = integersOf(call.input(1));
  const bool zeroCopies = !call.flag("allowzero");
  for (int axis = 0; zeroCopies && axis < std::min<int>(std::ssize(shape), x->rank()); ++axis) {
    if (shape[axis] == 0) shape[axis] = x->shape[axis];
  }
  return reshapeOpen(call.graph, x, shape);
}

Node* flatten(Call& call) {
  Node* x = call.input(0);
  const int axis = call.integer("axis", 1) == x->rank() ? x->rank() : call.axis(1, x->rank());
  return call.graph.reshape(x, {x->countOf(0, axis), x->countOf(axis, x->rank())});
}

Node* dropAxes(Call& call) {
  const auto axes = call.list("axes", 1);
  require(!axes || !axes->empty(), "its list of axes is empty");
  return squeeze(call.graph, call.input(0), axes.value_or(Shape()));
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
  Shape backwards;
  for (int axis = call.input(0)->rank(); axis-- > 0;) backwards.push_back(axis);
  return call.graph.transpose(call.input(0), call.integers("perm", backwards));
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
    // Runtimes differ on a backward slice that ends at the largest integer.
    require((sliced >> axis & 1) == 0 && (steps[i] > 0 || ends[i] < INT32_MAX), "its lists do not fit");
    sliced |= 1U << axis;
    // Unlike Python's, a backward slice that starts before the first element holds that element.
    x = sliceBetween(call.graph, x, axis, std::max(starts[i], -x->shape[axis]), ends[i], steps[i]);
  }
  return x;
}

Node* splitUp(Call& call) {
  Node* x = call.input(0);
  const int axis = call.axis(0, x->rank());
  const auto parts = static_cast<int>(call.outputCount());
  call.expect("num_outputs", parts);
  Shape even(parts, ceilDiv(x->size(axis), parts));
  if (call.opset >= 18) even.back() = x->size(axis) - even[0] * (parts - 1);
  const std::vector<Node*> all = split(call.graph, x, axis, call.list("split", 1).value_or(even));
  require(std::ssize(all) == parts, "its sizes do not fit");
  call.outputs.assign(all.begin() + 1, all.end());
  return all[0];
}

Node* padAxes(Call& call) {
  constexpr std::array<std::string_view, 5> kModes{"constant", "reflect", "", "edge",
                                                   "wrap"};  // as in PadMode
  Node* x = call.input(0);
  const Shape pads = call.list("pads", 1).value_or(Shape());
  const std::string_view name = call.text("mode", "constant");
  const auto mode = std::ranges::find(kModes, name);
  require(!name.empty() && mode != kModes.end(), "its mode is unknown");
  const Node* given = call.optionalInput(2);
  const double value = given != nullptr ? scalarOf(given) : call.real("value", 0);
  const auto axes = call.list("axes", 3);
  const size_t count = axes ? axes->size() : x->shape.size();
  require(pads.size() == 2 * count, "its pads do not fit");
  unsigned padded = 0;
  for (size_t i = 0; i < count; ++i) {
    const int axis = checkedAxis(axes ? (*axes)[i] : static_cast<int64_t>(i), x->rank());
    require((padded >> axis & 1) == 0 && std::max(std::abs(pads[i]), std::abs(pads[count + i])) < INT32_MAX,
            "its pads do not fit");
    padded |= 1U << axis;
    x = pad(call.graph, x, axis, pads[i], pads[count + i], static_cast<PadMode>(mode - kModes.begin()),
            value);
  }
  return x;
}

Node* scatter(Call& call) {
  require(call.text("reduction", "none") == "none", "it combines its updates");
  return scatterNd(call.graph, call.input(0), call.input(1), call.input(2));
}

Node* triangle(Call& call) {
  Graph& graph = call.graph;
  Node* x = call.input(0);
  require(x->rank() >= 2, "a matrix has too few axes");
  const auto counting = [&](int axis) {
    return rangeFrom(graph, graph.scalar(0), graph.scalar(x->size(axis)), graph.scalar(1));
  };
  Node* diagonals = graph.binary(Arithmetic::Subtract, counting(x->rank() - 1),
                                 insertAxis(graph, counting(x->rank() - 2), 1));
  Node* edge = graph.scalar(call.optionalInput(1) != nullptr ? scalarOf(call.input(1)) : 0);
  if (call.flag("upper", true)) std::swap(diagonals, edge);
  return graph.binary(Arithmetic::KeepIf, x, graph.binary(Arithmetic::LessOrEqual, diagonals, edge));
}

Node* pixelShuffle(Call& call) {
  const std::string_view mode = call.text("mode", "DCR");
  require(mode == "DCR" || mode == "CRD", "its mode is unknown");
  return depthToSpace(call.graph, call.input(0), call.integer("blocksize", 0), mode == "CRD");
}

// clang-format off
constexpr auto kShapeOperators = std::to_array<Operator>({
    {"Cast", [](Call& call) { return castTo(call, call.type("to", DataType::Unknown)); }},
    {"CastLike", [](Call& call) { return castTo(call, call.input(1)->type); }},
    {"Concat", [](Call& call) { return call.graph.concat(call.allInputs(), call.axis(kMaxRank, call.input(0)->rank())); }},
    {"Constant", constant},
    {"ConstantOfShape", constantOfShape},
    {"DepthToSpace", pixelShuffle},
    {"Dropout", dropout},
    {"Expand", [](Call& call) { return call.graph.expand(call.input(0), integersOf(call.input(1))); }},
    {"Flatten", flatten},
    {"Gather", [](Call& call) { return take(call.graph, call.input(0), call.input(1), call.axis(0, call.input(0)->rank())); }},
    {"GatherElements", [](Call& call) { return call.graph.gather(call.input(0), call.input(1), call.axis(0, call.input(0)->rank())); }},
    {"GatherND", [](Call& call) { return gatherNd(call.graph, call.input(0), call.input(1), call.integer("batch_dims", 0)); }},
    {"Identity", [](Call& call) { return call.input(0); }},
    {"Pad", padAxes},
    {"Range", [](Call& call) { return rangeFrom(call.graph, call.input(0), call.input(1), call.input(2)); }},
    {"Reshape", reshape},
    {"ScatterND", scatter},
    {"Shape", shapeOf},
    {"Size", [](Call& call) { return call.graph.scalar(call.input(0)->count(), DataType::Int64); }},
    {"Slice", slice},
    {"SpaceToDepth", [](Call& call) { return spaceToDepth(call.graph, call.input(0), call.integer("blocksize", 0)); }},
    {"Split", splitUp},
    {"Squeeze", dropAxes},
    {"Tile", [](Call& call) { return tile(call.graph, call.input(0), integersOf(call.input(1))); }},
    {"Transpose", transpose},
    {"Trilu", triangle},
    {"Unsqueeze", unsqueeze},
});
// clang-format on

}  // namespace

std::span<const Operator> shapeOperators() { return kShapeOperators; }

}  // namespace saccade::engine::from_onnx
