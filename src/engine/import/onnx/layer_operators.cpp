#include <algorithm>
#include <cmath>

#include "engine/import/onnx/call.h"

// Matrix products, attention and the normalising layers.
namespace saccade::engine::from_onnx {
namespace {

Node* scaled(Graph& graph, Node* x, float factor) {
  return factor == 1 ? x : graph.binary(Arithmetic::Multiply, x, factor);
}

// The operand may not enlarge x.
Node* applyTo(Graph& graph, Node* x, Arithmetic arithmetic, Node* operand) {
  if (operand == nullptr) return x;
  require(broadcastShapes(x->shape, operand->shape) == x->shape, "an input does not fit");
  return graph.binary(arithmetic, x, operand);
}

Node* gemm(Call& call) {
  Node* sums = product(call, call.floatInput(0), call.floatInput(1));
  const float beta = call.real("beta", 1);
  Node* addend = call.optionalInput(2);
  return applyTo(call.graph, sums, Arithmetic::Add,
                 addend != nullptr ? scaled(call.graph, addend, beta) : nullptr);
}

// An operand of an Einsum, with a letter for each axis.
struct Term {
  Node* node;
  std::string letters;

  [[nodiscard]] bool has(char letter) const { return letters.find(letter) != std::string::npos; }

  // With its axes in this order, and summed over those that are not in it.
  Node* arranged(Graph& graph, const std::string& order) const {
    Shape permutation;
    Shape summed;
    for (const char letter : order)
      permutation.push_back(has(letter) ? static_cast<int64_t>(letters.find(letter)) : -1);
    for (int axis = 0; axis < std::ssize(letters); ++axis) {
      if (order.find(letters[axis]) != std::string::npos) continue;
      summed.push_back(std::ssize(permutation));
      permutation.push_back(axis);
    }
    return summarize(graph, Summary::Sum, graph.transpose(node, permutation), summed, false);
  }
};

Term contract(Graph& graph, const Term& a, const Term& b, const Term& result) {
  std::string batch, rows, shared, columns;
  for (const char letter : a.letters) {
    if (result.has(letter) || b.has(letter))
      (!b.has(letter) ? rows : result.has(letter) ? batch : shared) += letter;
  }
  for (const char letter : b.letters) {
    if (result.has(letter) && !a.has(letter)) columns += letter;
  }
  Node* left = a.arranged(graph, batch + rows + shared);
  Node* right = b.arranged(graph, batch + shared + columns);
  const auto batchEnd = static_cast<int>(batch.size());
  const auto rowsEnd = static_cast<int>(batchEnd + rows.size());
  const auto sharedEnd = static_cast<int>(batchEnd + shared.size());
  Shape common(left->shape.begin(), left->shape.begin() + batchEnd);
  common.insert(common.end(), left->shape.begin() + rowsEnd, left->shape.end());
  require(std::equal(common.begin(), common.end(), right->shape.begin()), "the matrices do not fit");
  Shape shape(left->shape.begin(), left->shape.begin() + rowsEnd);
  shape.insert(shape.end(), right->shape.begin() + sharedEnd, right->shape.end());
  const auto asMatrices = [&](Node* x, int split) {
    return graph.reshape(
        x, {x->countOf(0, batchEnd), x->countOf(batchEnd, split), x->countOf(split, x->rank())});
  };
  return {graph.reshape(matrixProduct(graph, asMatrices(left, rowsEnd), asMatrices(right, sharedEnd)), shape),
          batch + rows + columns};
}

Node* einsum(Call& call) {
  std::string equation(call.text("equation", ""));
  std::erase(equation, ' ');
  const size_t arrow = equation.find("->");
  require(arrow != std::string::npos && call.inputCount() <= 2, "its equation has an unknown form");
  const auto term = [&](Node* node, size_t from, size_t to) {
    const Term found{node, equation.substr(from, to - from)};
    const auto isAxis = [&](char letter) {
      return letter >= 'A' && std::ranges::count(found.letters, letter) == 1;
    };
    require(found.letters.size() <= kMaxRank && std::ranges::all_of(found.letters, isAxis) &&
                (node == nullptr || std::ssize(found.letters) == node->rank()),
            "its equation has an unknown form");
    return found;
  };
  const Term result = term(nullptr, arrow + 2, equation.size());
  const size_t comma = std::min(equation.find(','), arrow);
  Term all = term(call.floatInput(0), 0, comma);
  if (comma < arrow) all = contract(call.graph, all, term(call.floatInput(1), comma + 1, arrow), result);
  return all.arranged(call.graph, result.letters);
}

Node* attention(Call& call) {
  Graph& graph = call.graph;
  call.expect("is_causal", 0);
  call.expect("qk_matmul_output_mode", 0);
  call.integer("softmax_precision", 0);
  require(call.real("softcap", 0) == 0, "it caps its scores");
  const bool joinsHeads = call.input(0)->rank() == 3;
  const auto byHead = [&](size_t index, std::string_view countName) {
    Node* x = call.floatInput(index);
    const int64_t heads = call.integer(countName, 0);
    require(x->rank() == (joinsHeads ? 3 : 4), "the matrices do not fit");
    return joinsHeads
               ? graph.transpose(reshapeOpen(graph, x, {x->shape[0], x->shape[1], heads, -1}), {0, 2, 1, 3})
               : x;
  };
  Node* queries = byHead(0, "q_num_heads");
  Node* scores = graph.matMul(queries, graph.transpose(byHead(1, "kv_num_heads"), matrixTranspose(4)));
  scores = scaled(graph, scores, call.real("scale", 1 / std::sqrt(static_cast<float>(queries->size(3)))));
  Node* mask = call.optionalInput(3);
  require(mask == nullptr || (mask->rank() > 0 && mask->shape.back() == scores->shape.back()),
          "its mask does not fit");
  if (mask != nullptr && mask->type == DataType::Bool)
    mask = where(graph, mask, graph.scalar(0), graph.scalar(-kInfinity));
  Node* shares = graph.softmax(applyTo(graph, scores, Arithmetic::Add, mask), 3);
  // A row that is all masked gives zeros.
  if (mask != nullptr) shares = where(graph, isNaN(graph, shares), graph.scalar(0), shares);
  Node* result = graph.matMul(shares, byHead(2, "kv_num_heads"));
  if (!joinsHeads) return result;
  return reshapeOpen(graph, graph.transpose(result, {0, 2, 1, 3}), {result->shape[0], result->shape[2], -1});
}

Node* channelInput(Call& call) {
  require(call.floatInput(0)->rank() >= 2, "its input has no channels");
  return call.input(0);
}

Node* scaleChannels(Graph& graph, Node* x, Node* gain, Node* bias) {
  require(gain->count() == x->size(1) && bias->count() == x->size(1), "its statistics do not fit");
  x = graph.binary(Arithmetic::Multiply, x, alongAxis(graph, gain, 1, x->rank()));
  return graph.binary(Arithmetic::Add, x, alongAxis(graph, bias, 1, x->rank()));
}

Node* batchNorm(Call& call) {
  Graph& graph = call.graph;
  call.expect("training_mode", 0);
  call.expect("spatial", 1);
  call.real("momentum", 0);  // applies only in training
  Node* variance = graph.binary(Arithmetic::Add, call.floatInput(4), call.real("epsilon", 1e-5F));
  Node* gain =
      graph.binary(Arithmetic::Divide, call.input(1), graph.unary({Activation::Kind::Sqrt}, variance));
  Node* bias = graph.binary(Arithmetic::Subtract, call.input(2),
                            graph.binary(Arithmetic::Multiply, call.input(3), gain));
  return scaleChannels(graph, channelInput(call), gain, bias);
}

// Normalises the elements of each of `lines` runs together.
Node* normalizeRuns(Call& call, int64_t lines, bool subtractsMean) {
  Node* x = call.floatInput(0);
  call.integer("stash_type", 1);
  const float epsilon = call.real("epsilon", 1e-5F);
  require(x->count() > 0, "a tensor is empty");
  if (lines == x->countOf(0, x->rank() - 1))
    return call.graph.normalize(x, x->rank() - 1, epsilon, subtractsMean);
  return call.graph.reshape(
      call.graph.normalize(reshapeOpen(call.graph, x, {lines, -1}), 1, epsilon, subtractsMean), x->shape);
}

Node* layerNorm(Call& call, bool subtractsMean) {
  Node* x =
      normalizeRuns(call, call.input(0)->countOf(0, call.axis(-1, call.input(0)->rank())), subtractsMean);
  x = applyTo(call.graph, x, Arithmetic::Multiply, call.input(1));
  return subtractsMean ? applyTo(call.graph, x, Arithmetic::Add, call.optionalInput(2)) : x;
}

Node* groupNorm(Call& call, int64_t groups) {
  const Node* x = channelInput(call);
  require(groups > 0 && x->size(1) % groups == 0, "its groups do not fit");
  return scaleChannels(call.graph, normalizeRuns(call, x->size(0) * groups, true), call.input(1),
                       call.input(2));
}

Node* unitLength(Call& call) {
  Graph& graph = call.graph;
  Node* x = call.floatInput(0);
  const int64_t order = call.integer("p", 2);
  require(order == 1 || order == 2, "its norm is unknown");
  Node* terms =
      order == 1 ? graph.unary({Activation::Kind::Abs}, x) : graph.binary(Arithmetic::Multiply, x, x);
  Node* length = graph.reduce(Reduction::Sum, terms, call.axis(-1, x->rank()));
  if (order == 2) length = graph.unary({Activation::Kind::Sqrt}, length);
  return graph.binary(Arithmetic::KeepIf, graph.binary(Arithmetic::Divide, x, length), length);
}

// clang-format off
constexpr auto kLayerOperators = std::to_array<Operator>({
    {"Attention", attention},
    {"BatchNormalization", batchNorm},
    {"Einsum", einsum},
    {"Gemm", gemm},
    {"GroupNormalization", [](Call& call) { return groupNorm(call, call.integer("num_groups", 0)); }},
    {"InstanceNormalization", [](Call& call) { return groupNorm(call, channelInput(call)->size(1)); }},
    {"LayerNormalization", [](Call& call) { return layerNorm(call, true); }},
    {"LpNormalization", unitLength},
    {"MatMul", [](Call& call) { return matrixProduct(call.graph, call.input(0), call.input(1)); }},
    {"RMSNormalization", [](Call& call) { return layerNorm(call, false); }},
});
// clang-format on

}  // namespace

Node* product(Call& call, Node* a, Node* b) {
  Graph& graph = call.graph;
  require(a->rank() == 2 && b->rank() == 2, "the matrices do not fit");
  if (call.flag("transA")) a = graph.transpose(a, {1, 0});
  if (call.flag("transB")) b = graph.transpose(b, {1, 0});
  return scaled(graph, matrixProduct(graph, a, b), call.real("alpha", 1));
}

std::span<const Operator> layerOperators() { return kLayerOperators; }

}  // namespace saccade::engine::from_onnx
