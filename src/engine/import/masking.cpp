#include <algorithm>

#include "engine/import/import.h"

namespace saccade::engine {

std::optional<Masking> maskingIn(const Source& source, const Tail& tail) {
  const auto isOneOf = [&](size_t index, std::string_view kinds) {
    return isAmong(source.operators[index].kind, kinds);
  };
  if (tail.operators.empty() || !isOneOf(tail.operators[0], "NonZero WHERE")) return std::nullopt;
  const Source::Operator& listing = source.operators[tail.operators[0]];
  enum Use : uint8_t { Unseen, Positions, OtherwiseRead };
  std::vector<Use> uses(source.names.size());
  uses[listing.outputs[0]] = Positions;
  const auto read = [&](int value) {
    if (value != Source::kOmitted && uses[value] == Unseen) uses[value] = OtherwiseRead;
  };
  for (const size_t index : tail.operators) {
    const auto& [inputs, outputs, kind, selects] = source.operators[index];
    if (isOneOf(index, "Transpose") && uses[inputs[0]] == Positions) uses[outputs[0]] = Positions;
    if (!isOneOf(index, "GatherND GATHER_ND") || uses[inputs[1]] != Positions)
      std::ranges::for_each(inputs, read);
  }
  std::ranges::for_each(source.outputs, read);
  Masking masking;
  size_t output = 0;
  for (const auto& [value, type, constant] : tail.operands) {
    if (value == listing.inputs[0]) {
      if (type != DataType::Bool) return std::nullopt;
      masking.mask = output;
    }
    if (constant) continue;
    if (uses[value] == Unseen) masking.maskedOutputs.push_back(output);
    ++output;
  }
  return masking;
}

}  // namespace saccade::engine
