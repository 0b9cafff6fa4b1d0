#include <algorithm>
#include <cmath>

#include "engine/passes/rules.h"

// Exporters spell an activation out in several nodes, each in an order of its own. These rules go by what
// such nodes compute.
namespace saccade::engine {
namespace {

using Function = Activation::Kind;
using Samples = std::vector<float>;

// The nodes from `source` to a result, if they work element by element on it and on single numbers alone.
class Formula {
 public:
  Formula(const Node* result, const Node* source) : source_(source) {
    isComplete_ = collect(result, kMostNodes);
  }

  [[nodiscard]] bool isComplete() const { return isComplete_; }
  // Each after its inputs, and without the source.
  [[nodiscard]] const std::vector<const Node*>& nodes() const { return nodes_; }

  [[nodiscard]] Samples operator()(const Samples& x) const {
    std::vector<Samples> values;
    const auto valuesOf = [&](const Node* node) {
      if (node != source_ && node->isConstant())
        return Samples(x.size(), static_cast<float>(*node->uniformValue()));
      return node == source_ ? x : values[std::ranges::find(nodes_, node) - nodes_.begin()];
    };
    for (const Node* node : nodes_) {
      Samples result = valuesOf(node->inputs.front());
      const Samples other = valuesOf(node->inputs.back());
      for (size_t i = 0; i < x.size(); ++i) {
        result[i] =
            node->is<op::Unary>()
                ? evaluate(node->as<op::Unary>()->activation, result[i])
                : static_cast<float>(evaluate(node->as<op::Binary>()->arithmetic, result[i], other[i]));
      }
      values.push_back(std::move(result));
    }
    return values.back();
  }

  static constexpr int kMostNodes = 10;

 private:
  bool collect(const Node* node, int depth) {
    if (node == source_ || node->uniformValue() || std::ranges::count(nodes_, node) > 0) return true;
    if (depth == 0 || !(node->is<op::Unary>() || node->is<op::Binary>()) || node->shape != source_->shape)
      return false;
    if (!std::ranges::all_of(node->inputs, [&](const Node* input) { return collect(input, depth - 1); }))
      return false;
    nodes_.push_back(node);
    return nodes_.size() <= kMostNodes;
  }

  const Node* source_;
  std::vector<const Node*> nodes_;
  bool isComplete_;
};

// What a node may be a formula of, nearest first. Every path leads through a source, so any path finds them
// all.
std::vector<Node*> possibleSources(const Node* node) {
  std::vector<Node*> sources;
  while ((node->is<op::Unary>() || node->is<op::Binary>()) && sources.size() < Formula::kMostNodes)
    node = sources.emplace_back(node->inputs[node->inputs[0]->isConstant() ? node->inputs.size() - 1 : 0]);
  return sources;
}

// Sums and products around one curve, or Mish's two, have no room for a bump between samples.
bool isSimple(const Formula& formula) {
  int curves = 0;
  for (const Node* node : formula.nodes()) {
    using enum Arithmetic;
    const bool isArithmetic = node->applies(Add) || node->applies(Subtract) || node->applies(Multiply) ||
                              (node->applies(Divide) && node->inputs[1]->isConstant());
    const bool isCurve =
        node->applies(Function::Clip) || node->applies(Function::Erf) || node->applies(Function::Tanh);
    curves += isCurve ? 1 : 0;
    if (!isArithmetic && !isCurve && !node->applies(Function::Softplus)) return false;
  }
  return curves == 1;
}

Samples samplePoints() {
  Samples points{-1e4F, -100, -20, 20, 100, 1e4F};
  for (int step = -64; step <= 64; ++step) points.push_back(static_cast<float>(step) / 8);
  return points;
}

// Whether nothing else reads the rounded values on the way, which would then be computed twice.
bool keepsRoundingsPrivate(const Sweep& sweep, const Formula& formula) {
  return std::all_of(formula.nodes().begin(), formula.nodes().end() - 1,
                     [&](const Node* node) { return !node->grid.exists() || sweep.isUsedOnce(node); });
}

}  // namespace

// x * sigmoid(x), also with a factor inside, and x * hardSigmoid(x).
Node* fuseSelfGate(Sweep& sweep, Node* node) {
  if (!node->applies(Arithmetic::Multiply)) return nullptr;
  for (int side = 0; side < 2; ++side) {
    const Node* gate = node->inputs[side];
    Node* x = node->inputs[1 - side];
    if (gate->applies(Function::HardSigmoid) && gate->inputs[0] == x) {
      const Activation& hard = gate->as<op::Unary>()->activation;
      return sweep.graph.unary({Function::HardSwish, hard.alpha, hard.beta}, x);
    }
    if (!gate->applies(Function::Sigmoid)) continue;
    const Scaling inner =
        gate->inputs[0] == x ? Scaling{x, 1} : scalingOf(gate->inputs[0]).value_or(Scaling{});
    if (inner.tensor == x) return sweep.graph.unary({Function::Swish, inner.factor}, x);
  }
  return nullptr;
}

Node* recognizeActivation(Sweep& sweep, Node* node) {
  // Constants that were rounded to float16 move a curve by less than this.
  constexpr float kTolerance = 4e-5F;
  if (!node->isFloat() || (!node->applies(Arithmetic::Multiply) && !node->applies(Arithmetic::Divide)))
    return nullptr;
  for (Node* source : possibleSources(node)) {
    const Formula formula(node, source);
    if (!formula.isComplete() || !isSimple(formula)) continue;
    const Samples points = samplePoints();
    const Samples values = formula(points);
    for (const Function function :
         {Function::HardSwish, Function::HardSigmoid, Function::Gelu, Function::GeluByTanh, Function::Mish}) {
      const Activation known{function, 1.F / 6, 0.5F};
      const auto agrees = [&](float x, float value) {
        return std::abs(evaluate(known, x) - value) <= kTolerance + 1e-6F * std::abs(value);
      };
      if (std::ranges::equal(points, values, agrees)) return sweep.graph.unary(known, source);
    }
  }
  return nullptr;
}

// A tensor of bytes has at most 256 values, so any formula of it is a table, with all its roundings.
Node* tabulate(Sweep& sweep, Node* node) {
  if (!node->applies(Function::Quantize)) return nullptr;
  const std::vector<Node*> sources = possibleSources(node);
  for (size_t i = sources.size(); i-- > 0;) {
    const Grid& grid = sources[i]->grid;
    if (!grid.fitsByte()) continue;
    const Formula formula(node, sources[i]);
    if (!formula.isComplete() || !keepsRoundingsPrivate(sweep, formula)) continue;
    Samples values;
    for (int code = grid.lowest; code <= grid.highest; ++code) values.push_back(grid.valueOf(code));
    return sweep.graph.unary({.kind = Function::Lookup, .grid = grid, .table = formula(values)}, sources[i]);
  }
  return nullptr;
}

Node* skipRoundingBeforeLookup(Sweep& sweep, Node* node) {
  if (!node->applies(Function::Lookup)) return nullptr;
  const Activation& lookup = node->as<op::Unary>()->activation;
  const Node* rounded = node->inputs[0];
  if (!rounded->applies(Function::Quantize) || !sweep.isUsedOnce(rounded) || rounded->grid != lookup.grid)
    return nullptr;
  return sweep.graph.unary(lookup, rounded->inputs[0]);
}

}  // namespace saccade::engine
