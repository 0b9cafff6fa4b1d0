#include <algorithm>
#include <utility>

#include "engine/plan/aliasing.h"

// Turns the nodes into steps. Reshape, Transpose, Slice and Expand are views of their input where strides
// allow. An input in another layout than its kernel needs is copied first.
namespace saccade::engine {
namespace {

bool isSame(const View& a, const View& b) {
  return a.buffer == b.buffer && a.layout.hasSameElementsAs(b.layout);
}

View withLastAxesSwapped(View view) {
  std::swap(view.layout.sizes[view.layout.rank - 1], view.layout.sizes[view.layout.rank - 2]);
  std::swap(view.layout.strides[view.layout.rank - 1], view.layout.strides[view.layout.rank - 2]);
  return view;
}

class Lowering {
 public:
  Lowering(const Graph& graph, const std::vector<Node*>& order, const Plan& previous, Plan& plan)
      : previous_(previous), plan_(plan), aliasing_(graph, order, plan), views_(graph.size()) {
    plan.input = plan.allocate(graph.input->shape, 1);
    plan.touch(plan.input);
    for (const Node* node : order) {
      node_ = node;
      views_[node->id] = lower(*node);
    }
    for (size_t i = 0; i < graph.outputs.size(); ++i) copy(views_[graph.outputs[i]->id], plan.outputs[i]);
    for (const View& output : plan.outputs) plan.touch(output);
  }

 private:
  // The first of `used` is the output.
  View emit(Step step, std::initializer_list<View> used) {
    for (const View& view : used) plan_.touch(view);
    step.name = node_->name;
    step.kernel = concat({step.kernel, " ", used.begin()->layout.shape()});
    plan_.steps.push_back(std::move(step));
    return *used.begin();
  }

  // For a kernel that takes a few arrays, and numbers that are all in `Settings`.
  struct Settings {
    int axis;
    float factor;
    Activation activation;
    Arithmetic arithmetic;
    Reduction reduction;
  };
  using Array = kernels::Array;
  using Kernel = void (*)(const Settings&, const Array& a, const Array& b, const Array& out,
                          const kernels::Workers&);

  View emit(const char* name, const View& a, const View& b, const View& out, Kernel kernel,
            double flops = 0) {
    const Settings settings{node_->axis, node_->factor, node_->activation, node_->arithmetic,
                            node_->reduction};
    const auto run = [=](Frame& frame) {
      kernel(settings, frame.array(a), frame.array(b), frame.array(out), frame.workers);
    };
    return emit({.kernel = name, .flops = flops, .run = run}, {out, a, b});
  }

  View copy(const View& from, const View& to) {
    if (isSame(from, to)) return to;
    return emit("copy", from, from, to,
                [](auto&, auto& in, auto&, auto& out, auto& workers) { kernels::map({}, in, out, workers); });
  }

  View contiguousAlong(const View& view, int axis) {
    return view.layout.isContiguousAlong(axis) ? view : copy(view, plan_.allocate(view.layout.shape(), axis));
  }

  View asImage(const Node* node) {
    View& view = views_[node->id];
    if (!isImage(view.layout)) view = copy(view, plan_.allocate(node->shape, 1));
    return view;
  }

  View lowerReshape(const Node& node, const View& in) {
    if (const View view = reshaped(in, node.shape); view.exists()) return view;
    const Shape& from = node.inputs[0]->shape;
    View out = aliasing_.any(node);
    if (!reshaped(out, from).exists()) out = plan_.allocate(node.shape, node.rank() - 1);
    copy(in, reshaped(out, from));
    return out;
  }

  View lowerMatMul(const Node& node) {
    const int last = node.rank() - 1;
    const auto operand = [&](const Node* input) {
      Shape shape = node.shape;
      std::copy(input->shape.end() - 2, input->shape.end(), shape.end() - 2);
      return View{views_[input->id].buffer, views_[input->id].layout.broadcast(shape)};
    };
    View a = operand(node.inputs[0]);
    View b = operand(node.inputs[1]);
    const int depth = a.layout.sizes[last];
    const View out = aliasing_.contiguousAlong(node, aliasing_.innermost(node));
    // Where only the right factor is contiguous along the shared axis, the transposed product needs no copy.
    const bool isSwapped = aliasing_.innermost(node) != last;
    if (isSwapped) a = withLastAxesSwapped(std::exchange(b, withLastAxesSwapped(a)));
    uint64_t broadcastCount = depth;
    for (int axis = 0; axis < last; ++axis) broadcastCount *= a.layout.sizes[axis];
    checkFloatCount(broadcastCount, "One tensor");
    plan_.needScratch(kernels::matMulScratch(depth));
    emit(
        "matmul", contiguousAlong(a, last), b, isSwapped ? withLastAxesSwapped(out) : out,
        [](auto&, auto& left, auto& right, auto& product, auto& workers) {
          kernels::matMul(left, right, product, workers);
        },
        2.0 * node.count() * depth);
    return out;
  }

  View lowerConv(const Node& node) {
    ConvViews views{asImage(node.inputs[0]), aliasing_.image(node)};
    if (node.inputs.size() > 1) views.addend = asImage(node.inputs[1]);
    if (const Node* gate = node.conv.gate) {
      const View line = reshaped(views_[gate->id], {gate->count()});
      views.gate = {line.buffer, line.layout.sliced(0, node.conv.gateOffset, node.countOf(2, 4))};
    }
    return emit(convolutionStep(node, views, previous_, plan_),
                {views.out, views.in, views.addend, views.gate});
  }

  View lowerPoolOrResize(const Node& node) {
    const View in = asImage(node.inputs[0]);
    const View out = aliasing_.image(node);
    const auto run = [in, out, reduction = node.reduction, window = node.window, rows = node.rows,
                      columns = node.columns](Frame& frame) {
      for (int i = 0; i < out.layout.sizes[0]; ++i) {
        if (rows.empty()) {
          kernels::pool(reduction, window, frame.image(in, i), frame.image(out, i), frame.workers);
        } else {
          kernels::resize(rows, columns, frame.image(in, i), frame.image(out, i), frame.workers);
        }
      }
    };
    return emit({.kernel = node.op == Op::Pool ? "pool" : "resize", .run = run}, {out, in});
  }

  View lower(const Node& node) {
    const View a = node.inputs.empty() ? View{} : views_[node.inputs.front()->id];
    const View b = node.inputs.empty() ? View{} : views_[node.inputs.back()->id];
    switch (node.op) {
      case Op::Input: return plan_.input;
      case Op::Constant: {
        const View view = plan_.allocate(node.shape, node.rank() - 1);
        plan_.buffers.back().isConstant = true;
        plan_.constantFloats += node.count();
        plan_.pending.emplace_back(
            [&node, index = view.buffer](Plan& plan) { plan.buffers[index].constant = node.floats(); });
        return view;
      }
      case Op::Reshape: return lowerReshape(node, a);
      case Op::Transpose:
      case Op::Slice:
      case Op::Expand: return {a.buffer, viewThrough(node, a.layout)};
      case Op::Concat: {
        int start = 0;
        for (const Node* part : node.inputs) copy(views_[part->id], aliasing_.nextPart(node, *part, start));
        return aliasing_.any(node);
      }
      case Op::Unary:
        return emit("map", a, a, aliasing_.any(node),
                    [](auto& how, auto& in, auto&, auto& out, auto& workers) {
                      kernels::map(how.activation, in, out, workers);
                    });
      case Op::Binary:
        return emit("combine", {a.buffer, a.layout.broadcast(node.shape)},
                    {b.buffer, b.layout.broadcast(node.shape)}, aliasing_.any(node),
                    [](auto& how, auto& left, auto& right, auto& out, auto& workers) {
                      kernels::combine(how.arithmetic, left, right, out, workers);
                    });
      case Op::Softmax:
      case Op::Reduce:
      case Op::TopIndices: return lowerLines(node, contiguousAlong(a, node.axis));
      case Op::Gather:
        return emit("gather", a, b, aliasing_.any(node),
                    [](auto& how, auto& in, auto& indices, auto& out, auto& workers) {
                      kernels::gather(how.axis, in, indices, out, workers);
                    });
      case Op::ScatterLargest:
        return emit("scatter", a, b, aliasing_.any(node),
                    [](auto&, auto& indices, auto& values, auto& out, auto&) {
                      kernels::scatterLargest(indices, values, out);
                    });
      case Op::MatMul: return lowerMatMul(node);
      case Op::Conv: return lowerConv(node);
      case Op::Pool:
      case Op::Resize: return lowerPoolOrResize(node);
    }
    return {};
  }

  View lowerLines(const Node& node, const View& lines) {
    if (node.op == Op::Softmax) {
      return emit("softmax", lines, lines, aliasing_.contiguousAlong(node, node.axis),
                  [](auto& how, auto& in, auto&, auto& out, auto& workers) {
                    kernels::softmax(how.axis, how.factor, in, out, workers);
                  });
    }
    if (node.op == Op::Reduce) {
      return emit("reduce", lines, lines, aliasing_.any(node),
                  [](auto& how, auto& in, auto&, auto& out, auto& workers) {
                    kernels::reduce(how.reduction, how.axis, in, out, workers);
                  });
    }
    plan_.needScratch(kernels::topIndicesScratch(node.size(node.axis)));
    return emit("top", lines, lines, aliasing_.any(node),
                [](auto& how, auto& in, auto&, auto& out, auto& workers) {
                  kernels::topIndices(how.axis, in, out, workers);
                });
  }

  const Plan& previous_;
  Plan& plan_;
  const Node* node_ = nullptr;  // the one being lowered
  Aliasing aliasing_;
  std::vector<View> views_;
};

}  // namespace

Plan lower(Graph& graph, const Plan& previous) {
  Plan plan;
  const Lowering lowering(graph, graph.sorted(), previous, plan);
  return plan;
}

}  // namespace saccade::engine
