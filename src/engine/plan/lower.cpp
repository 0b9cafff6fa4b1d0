#include <algorithm>
#include <numeric>
#include <utility>

#include "engine/plan/aliasing.h"

// Turns the nodes into steps. Reshape, Transpose, Slice and Expand are views of their input where strides
// allow. An input in another layout than its step needs is copied first.
namespace saccade::engine {
namespace {

// Laying out the arena takes time by the square of this.
constexpr size_t kMostSteps = 20'000;

bool isSame(const View& a, const View& b) {
  return a.buffer == b.buffer && a.layout.hasSameElementsAs(b.layout);
}

View transposed(const View& view, const Shape& permutation) {
  return {view.buffer, view.layout.transposed(permutation)};
}

View broadcast(const View& view, const Shape& shape) { return {view.buffer, view.layout.broadcast(shape)}; }

// The lines along the last axis as the pixels of one row. It does not exist where they are not evenly spaced.
View asPixels(const View& view) {
  const int channels = view.layout.sizes[view.layout.rank - 1];
  const View row = reshaped(view, {1, 1, view.layout.count() / channels, channels});
  return row.exists() && row.layout.isContiguousAlong(3) ? transposed(row, {0, 3, 1, 2}) : View{};
}

class Lowering {
 public:
  Lowering(const Graph& graph, const std::vector<Node*>& order, const std::vector<int>& innermost, Plan& plan)
      : plan_(plan), aliasing_(graph, order, innermost, plan), views_(graph.size()) {
    for (size_t i = 0; i < graph.inputs.size(); ++i) {
      views_[graph.inputs[i]->id] =
          plan.inputs.emplace_back(plan.allocate(graph.inputs[i]->shape, innermost[i]));
      plan.touch(plan.inputs.back());
    }
    for (const Node* node : order) {
      node_ = node;
      if (!node->inputs.empty()) views_[node->id] = lower(*node);
    }
    for (size_t i = 0; i < graph.outputs.size(); ++i) copy(viewOf(graph.outputs[i]), plan.outputs[i]);
    for (const View& output : plan.outputs) plan.touch(output);
  }

 private:
  View emit(Operation operation, std::vector<View> inputs, const View& output) {
    require(plan_.steps.size() < kMostSteps, "the graph has too many nodes");
    for (const View& view : inputs) plan_.touch(view);
    plan_.touch(output);
    plan_.steps.push_back({std::string(node_->name), std::move(operation), std::move(inputs), output});
    return output;
  }

  // A buffer with each of a constant's distinct elements once, but with all of those along `innermost`.
  View place(const Node& constant, const Shape& shape, std::optional<int> innermost) {
    const auto spread = [](const Constant& from, const Shape& to) {
      return from.viewed([&](const Layout& layout) { return layout.broadcast(to); });
    };
    const Constant distinct = spread(constant.constant(), shape).distinct();
    Shape kept = distinct.layout.shape();
    Shape order(kept.size());
    std::iota(order.begin(), order.end(), 0);
    if (innermost) {
      kept[*innermost] = shape[*innermost];
      std::rotate(order.begin() + *innermost, order.begin() + *innermost + 1, order.end());
    }
    const Constant contents = spread(distinct, kept).transposed(order);
    View view = plan_.allocate(kept, innermost.value_or(static_cast<int>(kept.size()) - 1));
    plan_.buffers.back().constant = contents;
    // Layers may share a large one, as Swin's do their mask.
    constexpr int kFewestShared = 4096;
    if (contents.layout.count() >= kFewestShared) {
      const auto holdsIt = [&](const Buffer& buffer) {
        return buffer.constant && buffer.constant->isSameAs(contents);
      };
      view.buffer = static_cast<int>(std::ranges::find_if(plan_.buffers, holdsIt) - plan_.buffers.begin());
    }
    return broadcast(view, shape);
  }

  View viewOf(const Node* node) {
    View& view = views_[node->id];
    if (!view.exists()) view = place(*node, node->shape, std::nullopt);
    return view;
  }

  View copy(const View& from, const View& to) {
    return isSame(from, to) ? to : emit(op::Unary{}, {from}, to);
  }

  View contiguousAlong(const Node* node, int axis) {
    if (node->isConstant()) return place(*node, node->shape, axis);
    return contiguousAlong(viewOf(node), axis);
  }

  View contiguousAlong(const View& view, int axis) {
    return view.layout.isContiguousAlong(axis) ? view : copy(view, plan_.allocate(view.layout.shape(), axis));
  }

  View asImage(const Node* node) {
    View& view = views_[node->id];
    if (node->isConstant()) view = place(*node, node->shape, 1);
    if (!isImage(view.layout)) view = copy(view, plan_.allocate(node->shape, 1));
    return view;
  }

  // An input of a layer, as an image with a pixel for each of the layer's.
  View layerOperand(const Node& layer, size_t index) {
    const Node* node = layer.inputs[index];
    const bool isDense = layer.is<op::Dense>();
    if (!isDense && (index == 0 || node->shape == layer.shape)) return asImage(node);
    const Shape& shape = index == 0 ? node->shape : layer.shape;
    const int axis = isDense ? layer.rank() - 1 : 1;
    const View view = node->isConstant() ? place(*node, shape, axis) : broadcast(viewOf(node), shape);
    const View image = isDense ? asPixels(view) : view;
    if (image.exists() && isImage(image.layout)) return image;
    const View copied = copy(view, plan_.allocate(shape, axis));
    if (node->shape == shape) views_[node->id] = copied;
    return isDense ? asPixels(copied) : copied;
  }

  View lowerDense(const Node& node) {
    std::vector<View> inputs(node.inputs.size());
    for (size_t i = 0; i < inputs.size(); ++i) inputs[i] = layerOperand(node, i);
    View out = aliasing_.any(node);
    if (!asPixels(out).exists()) out = plan_.allocate(node.shape, node.rank() - 1);
    emit(op::Conv{*node.as<op::Dense>()}, std::move(inputs), asPixels(out));
    return out;
  }

  View lowerConv(const Node& node) {
    const op::Conv& conv = *node.as<op::Conv>();
    std::vector<View> inputs(node.inputs.size() - (conv.gate ? 1 : 0));
    for (size_t i = 0; i < inputs.size(); ++i) inputs[i] = layerOperand(node, i);
    if (conv.gate) {
      const Node& gate = *node.inputs.back();
      View line = reshaped(viewOf(&gate), {gate.count()});
      if (!line.exists() || !line.layout.isDense())
        line = reshaped(copy(viewOf(&gate), plan_.allocate(gate.shape, gate.rank() - 1)), {gate.count()});
      inputs.push_back({line.buffer, line.layout.sliced(0, conv.gate->offset, node.countOf(2, 4))});
    }
    return emit(conv, std::move(inputs), aliasing_.image(node));
  }

  View lowerReshape(const Node& node, const View& in) {
    if (const View view = reshaped(in, node.shape); view.exists()) return view;
    const Shape& from = node.inputs[0]->shape;
    View out = aliasing_.any(node);
    if (!reshaped(out, from).exists()) out = plan_.allocate(node.shape, node.rank() - 1);
    copy(in, reshaped(out, from));
    return out;
  }

  // A matrix for each of the node's.
  static View matricesFor(const Node& node, const View& view) {
    Shape shape = node.shape;
    std::copy_n(&view.layout.sizes[view.layout.rank - 2], 2, shape.end() - 2);
    checkShape(shape);
    return broadcast(view, shape);
  }

  View lowerMatMul(const Node& node) {
    const int last = node.rank() - 1;
    View a = matricesFor(node, viewOf(node.inputs[0]));
    View b = matricesFor(node, viewOf(node.inputs[1]));
    const View out = aliasing_.contiguousAlong(node, aliasing_.innermost(node));
    // Where only the right factor is contiguous along the shared axis, the transposed product needs no copy.
    const bool isSwapped = aliasing_.innermost(node) != last;
    const Shape swap = matrixTranspose(node.rank());
    if (isSwapped) a = transposed(std::exchange(b, transposed(a, swap)), swap);
    emit(op::MatMul{}, {contiguousAlong(a, last), b}, isSwapped ? transposed(out, swap) : out);
    return out;
  }

  View lowerAttention(const Node& node) {
    std::vector<View> inputs;
    for (const Node* input : node.inputs) {
      const bool isPacked = inputs.size() == 1 || inputs.size() == 2;
      inputs.push_back(
          matricesFor(node, isPacked ? viewOf(input) : contiguousAlong(input, input->rank() - 1)));
    }
    return emit(node.operation, std::move(inputs), aliasing_.contiguousAlong(node, node.rank() - 1));
  }

  View lowerAlong(const Node& node, int axis) {
    const View in = contiguousAlong(node.inputs[0], axis);
    return emit(node.operation, {in}, aliasing_.contiguousAlong(node, axis));
  }

  View lower(const Node& node) {
    const Node* first = node.inputs.front();
    const Node* last = node.inputs.back();
    if (node.isView()) return {viewOf(first).buffer, viewThrough(node, viewOf(first).layout)};
    switch (node.operation.index()) {
      case indexOf<op::Reshape>(): return lowerReshape(node, viewOf(first));
      case indexOf<op::Concat>(): {
        int start = 0;
        for (const Node* part : node.inputs) copy(viewOf(part), aliasing_.nextPart(node, *part, start));
        return aliasing_.any(node);
      }
      case indexOf<op::Binary>():
        return emit(node.operation,
                    {broadcast(viewOf(first), node.shape), broadcast(viewOf(last), node.shape)},
                    aliasing_.any(node));
      case indexOf<op::Softmax>(): return lowerAlong(node, node.as<op::Softmax>()->axis);
      case indexOf<op::Normalize>(): return lowerAlong(node, node.as<op::Normalize>()->axis);
      case indexOf<op::TopIndices>():
        return emit(node.operation, {contiguousAlong(first, node.as<op::TopIndices>()->axis)},
                    aliasing_.any(node));
      case indexOf<op::MatMul>(): return lowerMatMul(node);
      case indexOf<op::Attention>(): return lowerAttention(node);
      case indexOf<op::Dense>(): return lowerDense(node);
      case indexOf<op::Conv>(): return lowerConv(node);
      case indexOf<op::Pool>():
      case indexOf<op::Resize>(): return emit(node.operation, {asImage(first)}, aliasing_.image(node));
      case indexOf<op::GridSample>():
        return emit(node.operation, {asImage(first), viewOf(last)}, aliasing_.image(node));
      default: return emit(node.operation, {viewOf(first), viewOf(last)}, aliasing_.any(node));
    }
  }

  Plan& plan_;
  const Node* node_ = nullptr;  // the one being lowered
  Aliasing aliasing_;
  std::vector<View> views_;
};

}  // namespace

Plan lower(Graph& graph, const std::vector<int>& innermost) {
  Plan plan;
  const Lowering lowering(graph, graph.sorted(), innermost, plan);
  return plan;
}

}  // namespace saccade::engine
