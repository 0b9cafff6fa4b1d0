#include <algorithm>
#include <unordered_map>

#include "engine/import/onnx/call.h"

// Leaving out a DynamicQuantizeLinear changes its three outputs, and whatever is made from them, until its
// scale has been multiplied back in. So those values may go only this way:
//
//     integers, zero point -> ConvInteger or MatMulInteger -> Cast --.
//     scale -> Mul by the weights' scale ---------------------------> Mul
namespace saccade::engine::from_onnx {
namespace {

struct Changed {
  enum Role : uint8_t { None, Integers, Scale, ZeroPoint, Sums, FloatSums };

  Role role = None;
  const onnx::Node* origin = nullptr;

  bool operator==(const Changed&) const = default;
};

// What a node with these inputs gives, of which at least one is changed.
Changed resultOf(const onnx::Node& node, std::vector<Changed> inputs) {
  const onnx::Node* origin = std::ranges::max(inputs, {}, &Changed::role).origin;
  const auto are = [&](std::initializer_list<Changed::Role> roles) {
    return std::ranges::equal(inputs, roles, [&](const Changed& input, Changed::Role role) {
      return input.role == role && (role == Changed::None || input.origin == origin);
    });
  };
  if (node.op == "ConvInteger" || node.op == "MatMulInteger") {
    inputs.resize(std::max<size_t>(inputs.size(), 4));
    if (are({Changed::Integers, Changed::None, Changed::ZeroPoint, Changed::None}))
      return {Changed::Sums, origin};
  }
  const int64_t to = node.intOr("to", 0);
  const bool makesFloats =
      to == static_cast<int>(DataType::Float32) || to == static_cast<int>(DataType::Float16);
  if (node.op == "Cast" && makesFloats && are({Changed::Sums})) return {Changed::FloatSums, origin};
  if (node.op == "Mul" && inputs.size() == 2) {
    if (inputs[0].role > inputs[1].role) std::swap(inputs[0], inputs[1]);
    if (are({Changed::None, Changed::Scale})) return {Changed::Scale, origin};
    if (are({Changed::Scale, Changed::FloatSums})) return {};
  }
  refuse({"a ", node.op, " reads what is quantised dynamically"});
}

}  // namespace

void checkDynamicQuantization(const onnx::Graph& graph) {
  const auto quantizes = [](const onnx::Node& node) { return node.op == "DynamicQuantizeLinear"; };
  if (std::ranges::none_of(graph.nodes, quantizes)) return;
  std::unordered_map<std::string_view, int> numbers;  // from 1, of the entries in `changed`
  std::vector<Changed> changed(1);
  const auto note = [&](const std::string& value, Changed what) {
    if (what.role == Changed::None || value.empty()) return;
    require(numbers.emplace(value, changed.size()).second, "its nodes are out of order");
    changed.push_back(what);
  };
  const auto lookUp = [&](const std::string& value) { return changed[numbers[value]]; };
  for (const onnx::Node& node : graph.nodes) {
    std::vector<Changed> inputs(node.inputs.size());
    std::ranges::transform(node.inputs, inputs.begin(), lookUp);
    if (std::ranges::any_of(inputs, &Changed::origin)) {
      const Changed result = resultOf(node, inputs);
      for (const std::string& output : node.outputs) note(output, result);
    } else if (quantizes(node)) {
      for (size_t i = 0; i < std::min<size_t>(node.outputs.size(), 3); ++i)
        note(node.outputs[i], {static_cast<Changed::Role>(Changed::Integers + i), &node});
    }
  }
  for (const onnx::ValueInfo& output : graph.outputs)
    require(lookUp(output.name).role == Changed::None, "an output is quantised dynamically");
}

}  // namespace saccade::engine::from_onnx
