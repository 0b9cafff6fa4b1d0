#include <algorithm>

#include "engine/passes/rules.h"

// Work that a layer, or another pass over a tensor, can do on its way.
namespace saccade::engine {
namespace {

bool commutes(Arithmetic arithmetic) {
  using enum Arithmetic;
  return arithmetic == Add || arithmetic == Multiply || arithmetic == Max || arithmetic == Min;
}

// Whether a layer can read it beside its own output: as a whole, or as one pixel for all.
bool suitsEpilogue(const Node& operand, const Node& node, int channelAxis) {
  const int own = channelAxis - (node.rank() - operand.rank());
  return operand.shape == node.shape || (operand.isConstant() && operand.count() == 1) ||
         (own >= 0 && operand.size(own) == node.size(channelAxis) && operand.count() == operand.size(own));
}

}  // namespace

// A 1x1 convolution of an enlarged map, joined to others, is cheaper before the enlarging.
Node* convolveBeforeResize(Sweep& sweep, Node* node) {
  const auto* conv = node->as<op::Conv>();
  if (conv == nullptr || conv->window != Window{} || conv->groups != 1) return nullptr;
  Node* joined = node->inputs[0];
  if (!joined->is<op::Concat>() || !sweep.isUsedOnce(joined) || joined->as<op::Concat>()->axis != 1 ||
      joined->countOf(2, 4) != node->countOf(2, 4))
    return nullptr;
  const Node* resize = joined->inputs[0];
  if (!resize->is<op::Resize>() || !sweep.isUsedOnce(resize) || resize->inputs[0]->count() >= resize->count())
    return nullptr;

  Graph& graph = sweep.graph;
  const auto convolvePart = [&](Node* part, int firstInput) {
    op::Conv some = *conv;
    some.weights = conv->weights.sliced(1, firstInput, part->size(1));
    some.inputGrid = part->grid;
    if (firstInput == 0) std::ranges::fill(some.bias, 0);
    return graph.add(
        {std::move(some), {node->shape[0], node->shape[1], part->shape[2], part->shape[3]}, {part}});
  };
  Node* enlarged = graph.add({resize->operation, node->shape, {convolvePart(resize->inputs[0], 0)}});
  Node* rest =
      convolvePart(graph.concat({joined->inputs.begin() + 1, joined->inputs.end()}, 1), resize->size(1));
  return graph.binary(Arithmetic::Add, rest, enlarged);
}

Node* fuseIntoLayer(Sweep& sweep, Node* node) {
  if (!node->is<op::Unary>() && !node->is<op::Binary>()) return nullptr;
  for (size_t side = 0; side < node->inputs.size(); ++side) {
    Node* input = node->inputs[side];
    op::Layer* layer = input->layer();
    if (layer == nullptr || !sweep.isUsedOnce(input) || input->shape != node->shape) continue;
    std::vector<op::Binary>& epilogue = layer->epilogue;
    const bool hasRoom = epilogue.size() < op::Layer::kMostStages;
    if (const auto* unary = node->as<op::Unary>()) {
      if (epilogue.empty() || epilogue.back().activation.kind != Activation::Kind::None) {
        if (!hasRoom) return nullptr;
        epilogue.emplace_back();
      }
      epilogue.back().activation = unary->activation;
      return input;
    }
    // Batch normalisation, and biases that stand alone.
    const int channelAxis = input->is<op::Conv>() ? 1 : input->rank() - 1;
    if (epilogue.empty() && mergeAffine(*node, side, channelAxis, layer->scale, layer->bias)) return input;
    const Arithmetic arithmetic = node->as<op::Binary>()->arithmetic;
    Node* other = node->inputs[1 - side];
    if (hasRoom && (side == 0 || commutes(arithmetic)) && suitsEpilogue(*other, *node, channelAxis)) {
      epilogue.push_back({arithmetic});
      input->inputs.push_back(other);
      return input;
    }
  }
  return nullptr;
}

Node* fuseIntoBinary(Sweep& sweep, Node* node) {
  auto* binary = node->is<op::Unary>() ? node->inputs[0]->as<op::Binary>() : nullptr;
  if (binary == nullptr || binary->activation.kind != Activation::Kind::None ||
      !sweep.isUsedOnce(node->inputs[0]))
    return nullptr;
  binary->activation = node->as<op::Unary>()->activation;
  return node->inputs[0];
}

}  // namespace saccade::engine
