#include <algorithm>

#include "engine/passes/rules.h"

namespace saccade::engine {
namespace {

// A range of a tensor, made from only the parts of a Concat that lie in it. Null if it is not made of whole
// parts.
Node* narrow(Graph& graph, Node* node, int axis, int start, int size, int depth) {
  if (start == 0 && size == node->size(axis)) return node;
  if (depth == 0 || node->inputs.empty()) return nullptr;
  Node* input = node->inputs[0];
  if (const auto* transpose = node->as<op::Transpose>()) {
    Node* part = narrow(graph, input, static_cast<int>(transpose->permutation[axis]), start, size, depth - 1);
    return part != nullptr ? graph.transpose(part, transpose->permutation) : nullptr;
  }
  if (node->is<op::Reshape>() && node->type == input->type) {
    Shape shape = node->shape;
    if (input->rank() <= axis || !std::equal(shape.begin(), shape.begin() + axis + 1, input->shape.begin()))
      return nullptr;
    Node* part = narrow(graph, input, axis, start, size, depth - 1);
    shape[axis] = size;
    return part != nullptr ? graph.reshape(part, shape) : nullptr;
  }
  const auto* concat = node->as<op::Concat>();
  if (concat == nullptr) return nullptr;
  std::vector<Node*> parts;
  int at = 0;
  for (Node* part : node->inputs) {
    if (concat->axis != axis) {
      parts.push_back(narrow(graph, part, axis, start, size, depth - 1));
      if (parts.back() == nullptr) return nullptr;
      continue;
    }
    const int end = at + part->size(axis);
    if (at >= start && end <= start + size) {
      parts.push_back(part);
    } else if (end > start && at < start + size) {
      return nullptr;
    }
    at = end;
  }
  return graph.concat(parts, concat->axis);
}

}  // namespace

// Heads join boxes and scores only to split them again, which hides that the scores do not depend on the
// boxes.
Node* skipJoinBeforeSlice(Sweep& sweep, Node* node) {
  constexpr int kDepth = 4;
  const auto* slice = node->as<op::Slice>();
  if (slice == nullptr || slice->step != 1) return nullptr;
  return narrow(sweep.graph, node->inputs[0], slice->axis, slice->start, node->size(slice->axis), kDepth);
}

// Neighbouring slices of one tensor, joined again, are one slice. The whole of it can then be computed in
// place.
Node* rejoinSlices(Sweep& sweep, Node* node) {
  if (!node->is<op::Concat>()) return nullptr;
  const int axis = node->as<op::Concat>()->axis;
  const auto startOf = [&](const Node* part) {
    const auto* slice = part->as<op::Slice>();
    return slice != nullptr && slice->axis == axis && slice->step == 1 ? slice->start : -1;
  };
  std::vector<Node*> parts;
  for (Node* part : node->inputs) {
    const Node* last = parts.empty() ? part : parts.back();
    if (startOf(last) >= 0 && startOf(last) + last->size(axis) == startOf(part) &&
        last->inputs[0] == part->inputs[0]) {
      parts.back() =
          sweep.graph.slice(part->inputs[0], axis, startOf(last), last->size(axis) + part->size(axis));
    } else {
      parts.push_back(part);
    }
  }
  return parts.size() < node->inputs.size() ? sweep.graph.concat(parts, axis) : nullptr;
}

}  // namespace saccade::engine
