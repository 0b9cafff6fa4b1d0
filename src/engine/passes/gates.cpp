#include <algorithm>

#include "engine/passes/passes.h"

// A detection head computes a box, and perhaps mask coefficients or keypoints, for thousands of anchors, of
// which few have a score that passes. This follows each anchor back from the output, for as long as the
// operators provably keep anchors apart, to the pixels of the convolutions that it comes from.
namespace saccade::engine {
namespace {

constexpr int kBoxFields = 4;

// Which elements of a tensor are read. With a gate, the element at row-major index i belongs to the anchor
// offset + i / inner % count, and is read only if an anchor passes within `radius` pixels of it.
struct Demand {
  Node* gate = nullptr;  // null if all are read
  int offset = 0;
  int count = 0;
  int inner = 1;
  int radius = 0;
};

// The axis that counts the anchors, or -1.
int anchorAxis(const Node& node, const Demand& demand) {
  for (int axis = 0; axis < node.rank() && demand.radius == 0; ++axis) {
    if (node.size(axis) == demand.count && node.countOf(axis + 1, node.rank()) == demand.inner) return axis;
  }
  return -1;
}

Demand along(const Node& node, int axis, Node* gate, int offset = 0) {
  return {gate, offset, node.size(axis), node.countOf(axis + 1, node.rank())};
}

bool isByPixel(const Node& conv, const Demand& demand) {
  return demand.gate != nullptr && conv.size(0) == 1 && demand.inner == 1 &&
         demand.count == conv.countOf(2, 4);
}

int reach(const Window::Axis& axis) {
  return std::max(axis.padding, (axis.size - 1) * axis.dilation - axis.padding);
}

Demand demandOnConvInput(const Node& conv, Demand demand) {
  const Node& input = *conv.inputs[0];
  const Window& window = conv.as<op::Conv>()->window;
  const auto& [y, x] = window;
  if (y.stride != 1 || x.stride != 1 || input.size(2) != conv.size(2) || input.size(3) != conv.size(3))
    return {};
  if (isByPixel(conv, demand)) {
    demand.radius += std::max(reach(y), reach(x));
    return demand.radius < demand.count ? demand : Demand{};
  }
  const int axis = anchorAxis(conv, demand);
  return axis >= 2 && window == Window{} ? along(input, axis, demand.gate, demand.offset) : Demand{};
}

// `start` is where the input begins along a Concat's axis.
Demand demandOnInput(const Node& node, const Demand& demand, size_t index, int start) {
  if (demand.gate == nullptr) return {};
  const Node& input = *node.inputs[index];
  const int axis = anchorAxis(node, demand);
  const auto keeping = [&](int own) {
    return axis < 0 ? Demand{} : along(input, own, demand.gate, demand.offset);
  };
  const auto unlessAlong = [&](int mixed) { return axis == mixed ? Demand{} : keeping(axis); };
  switch (node.operation.index()) {
    case indexOf<op::Conv>():
      if (index == 0) return demandOnConvInput(node, demand);
      [[fallthrough]];
    case indexOf<op::Unary>():
    case indexOf<op::Binary>(): return input.shape == node.shape ? demand : Demand{};
    case indexOf<op::Reshape>(): return demand.radius == 0 ? demand : Demand{};
    case indexOf<op::Transpose>():
      return axis < 0 ? Demand{} : keeping(static_cast<int>(node.as<op::Transpose>()->permutation[axis]));
    case indexOf<op::Concat>():
      if (axis == node.as<op::Concat>()->axis) return along(input, axis, demand.gate, demand.offset + start);
      return keeping(axis);
    case indexOf<op::Slice>(): return unlessAlong(node.as<op::Slice>()->axis);
    case indexOf<op::Softmax>(): return unlessAlong(node.as<op::Softmax>()->axis);
    case indexOf<op::Reduce>(): return unlessAlong(node.as<op::Reduce>()->axis);
    default: return {};
  }
}

void merge(std::optional<Demand>& known, const Demand& added) {
  const bool agrees = !known || (known->gate == added.gate && known->offset == added.offset &&
                                 known->count == added.count && known->inner == added.inner);
  const int radius = std::max(added.radius, known ? known->radius : 0);
  known = agrees ? added : Demand{};
  known->radius = radius;
}

// The part of a head's last Concat that follows the box.
Node* scoresOf(const Node& head) {
  const auto* concat = head.as<op::Concat>();
  if (concat == nullptr || head.rank() != 3 || head.size(0) != 1 || concat->axis == 0) return nullptr;
  int start = 0;
  for (Node* part : head.inputs) {
    if (start == kBoxFields) return part;
    start += part->size(concat->axis);
  }
  return nullptr;
}

// The best score of each anchor, or in an end-to-end head of each row. A rising function, such as the
// sigmoid, is applied to the best alone.
Node* gateOf(Graph& graph, Node* scores, int fieldAxis) {
  const auto* last = scores->as<op::Unary>();
  if (last == nullptr || !isRising(last->activation) || scores->size(fieldAxis) == 1)
    return graph.reduce(Reduction::Max, scores, fieldAxis);
  return graph.unary(last->activation, graph.reduce(Reduction::Max, scores->inputs[0], fieldAxis));
}

// An end-to-end head picks each row's box from the anchors. An anchor then has the best score of its rows.
Demand demandThroughGather(Graph& graph, const Node& gather, const Demand& demand) {
  const Node& data = *gather.inputs[0];
  const int axis = gather.as<op::Gather>()->axis;
  if (demand.gate == nullptr || anchorAxis(gather, demand) != axis) return {};
  Shape shape(gather.shape.size(), 1);
  shape[axis] = demand.count;
  Node* rows =
      graph.slice(graph.reshape(demand.gate, {demand.gate->count()}), 0, demand.offset, demand.count);
  Node* gate = graph.add({op::ScatterLargest{},
                          {data.size(axis)},
                          {gather.inputs[1], graph.expand(graph.reshape(rows, shape), gather.shape)}});
  return along(data, axis, gate);
}

// Follows the demands on the outputs back through the nodes.
void gateByDemands(Graph& graph, const std::vector<Node*>& order,
                   std::vector<std::optional<Demand>>& demands) {
  for (size_t i = order.size(); i-- > 0;) {
    Node& node = *order[i];
    const Demand demand = *demands[node.id];
    for (int index = 0, start = 0; index < std::ssize(node.inputs); ++index) {
      const Node& input = *node.inputs[index];
      const bool isPicked = node.is<op::Gather>() && index == 0;
      merge(demands[input.id],
            isPicked ? demandThroughGather(graph, node, demand) : demandOnInput(node, demand, index, start));
      if (const auto* concat = node.as<op::Concat>()) start += input.size(concat->axis);
    }
    if (node.is<op::Conv>() && isByPixel(node, demand)) {
      node.as<op::Conv>()->gate = {demand.offset, demand.radius};
      node.inputs.push_back(demand.gate);
    }
  }
}

}  // namespace

int gateBranches(Graph& graph) {
  const Node* output = graph.outputs[0];
  std::vector<Node*> order = graph.sorted();
  const auto readsOutput = [&](const Node* node) { return std::ranges::count(node->inputs, output) > 0; };
  if (std::ranges::count(graph.outputs, output) > 1 || std::ranges::any_of(order, readsOutput)) return 0;
  const Node& head = output->is<op::Transpose>() ? *output->inputs[0] : *output;
  Node* scores = scoresOf(head);
  if (scores == nullptr || !head.isFloat()) return 0;
  const int fieldAxis = head.as<op::Concat>()->axis;
  std::vector<std::optional<Demand>> demands(graph.size());
  graph.naming = "gate";
  demands[head.id] = along(head, 3 - fieldAxis, gateOf(graph, scores, fieldAxis));
  demands[scores->id] = Demand{};
  for (size_t i = 1; i < graph.outputs.size(); ++i) demands[graph.outputs[i]->id] = Demand{};

  if (output != &head) order.erase(std::ranges::find(order, output));
  gateByDemands(graph, order, demands);
  return scores->size(fieldAxis);
}

void gateByMask(Graph& graph, size_t mask, const std::vector<size_t>& maskedOutputs) {
  Node* gate = graph.outputs[mask];
  std::vector<std::optional<Demand>> demands(graph.size());
  for (size_t i = 0; i < graph.outputs.size(); ++i) {
    const Node& output = *graph.outputs[i];
    const bool isMasked = std::ranges::count(maskedOutputs, i) > 0 && output.rank() > 0 &&
                          gate->shape == Shape{output.shape[0]};
    merge(demands[output.id], isMasked && i != mask ? along(output, 0, gate) : Demand{});
  }
  graph.naming = "gate";
  gateByDemands(graph, graph.sorted(), demands);
}

}  // namespace saccade::engine
