#include "engine/plan/aliasing.h"

#include <algorithm>

namespace saccade::engine {

bool isImage(const Layout& layout) {
  const bool rowsFollow = layout.sizes[2] == 1 || layout.sizes[3] == 1 ||
                          layout.strides[2] == int64_t{layout.sizes[3]} * layout.strides[3];
  return layout.isContiguousAlong(1) && rowsFollow;
}

View reshaped(const View& view, const Shape& shape) {
  const auto layout = view.layout.reshaped(shape);
  return layout ? View{view.buffer, *layout} : View{};
}

Aliasing::Aliasing(const Graph& graph, const std::vector<Node*>& order,
                   const std::vector<int>& inputsInnermost, Plan& plan)
    : plan_(plan), innermost_(graph.size()), aliases_(graph.size()) {
  for (size_t i = 0; i < graph.inputs.size(); ++i) innermost_[graph.inputs[i]->id] = inputsInnermost[i];
  for (const Node* node : order) {
    if (!node->is<op::Input>()) innermost_[node->id] = naturalInnermost(*node);
  }
  for (const Node* output : graph.outputs) {
    aliases_[output->id] = plan.outputs.emplace_back(plan.allocate(output->shape, output->rank() - 1));
  }
  for (size_t i = order.size(); i-- > 0;) offerToInputs(*order[i]);
}

int Aliasing::naturalInnermost(const Node& node) const {
  const int last = node.rank() - 1;
  const auto of = [&](size_t index) { return innermost_[node.inputs[index]->id]; };
  switch (node.operation.index()) {
    case indexOf<op::Conv>():
    case indexOf<op::Pool>():
    case indexOf<op::Resize>():
    case indexOf<op::GridSample>(): return 1;
    case indexOf<op::Dense>():
    case indexOf<op::Attention>(): return last;
    case indexOf<op::Softmax>(): return node.as<op::Softmax>()->axis;
    case indexOf<op::Normalize>(): return node.as<op::Normalize>()->axis;
    case indexOf<op::MatMul>():
      return of(0) != node.inputs[0]->rank() - 1 && of(1) == node.inputs[1]->rank() - 2 ? last - 1 : last;
    case indexOf<op::Transpose>():
      return static_cast<int>(inverseOf(node.as<op::Transpose>()->permutation)[of(0)]);
    case indexOf<op::Reshape>(): {
      const Node& input = *node.inputs[0];
      const int after = input.countOf(of(0) + 1, input.rank());
      if (input.rank() == 0 || input.size(of(0)) == 1) return last;
      for (int axis = 0; axis < last; ++axis) {
        if (node.countOf(axis + 1, node.rank()) == after) return axis;
      }
      return last;
    }
    default: {
      const Node* largest = nullptr;
      for (const Node* input : node.inputs) {
        const bool counts = !input->isConstant() && input->rank() == node.rank();
        if (counts && (largest == nullptr || input->count() > largest->count())) largest = input;
      }
      return largest != nullptr ? innermost_[largest->id] : last;
    }
  }
}

void Aliasing::offerToInputs(const Node& node) {
  View& alias = aliases_[node.id];
  const auto offer = [&](const Node* input, const View& view) {
    if (!aliases_[input->id].exists()) aliases_[input->id] = view;
  };
  if (node.is<op::Concat>()) {
    alias = any(node);
    int start = 0;
    for (const Node* part : node.inputs) offer(part, nextPart(node, *part, start));
  } else if (node.is<op::Dense>() && node.inputs[0]->is<op::Reshape>()) {
    // The heads of an attention can then be written side by side.
    offer(node.inputs[0], plan_.allocate(node.inputs[0]->shape, node.rank() - 1));
  } else if (node.is<op::Reshape>() && alias.exists()) {
    offer(node.inputs[0], reshaped(alias, node.inputs[0]->shape));
  } else if (node.is<op::Transpose>() && alias.exists()) {
    offer(node.inputs[0],
          {alias.buffer, alias.layout.transposed(inverseOf(node.as<op::Transpose>()->permutation))});
  }
}

View Aliasing::nextPart(const Node& joined, const Node& part, int& start) const {
  const View& whole = aliases_[joined.id];
  const int axis = joined.as<op::Concat>()->axis;
  start += part.size(axis);
  return {whole.buffer, whole.layout.sliced(axis, start - part.size(axis), part.size(axis))};
}

View Aliasing::any(const Node& node) {
  return aliases_[node.id].exists() ? aliases_[node.id] : plan_.allocate(node.shape, innermost_[node.id]);
}

View Aliasing::contiguousAlong(const Node& node, int axis) {
  const View& alias = aliases_[node.id];
  return alias.exists() && alias.layout.isContiguousAlong(axis) ? alias : plan_.allocate(node.shape, axis);
}

View Aliasing::image(const Node& node) {
  const View& alias = aliases_[node.id];
  return alias.exists() && isImage(alias.layout) ? alias : plan_.allocate(node.shape, 1);
}

}  // namespace saccade::engine
