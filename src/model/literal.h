#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace saccade {

// A value as Python's str() or JSON spells it: exporters write metadata in both.
struct Literal {
  enum class Kind : uint8_t { None, Bool, Number, Text, List, Dict };

  Kind kind = Kind::None;
  double number = 0;           // 0 or 1 for a Bool; NaN for what is spelt as not finite
  std::string text;            // UTF-8; else its source, except for lists and dicts below the first level
  std::vector<Literal> items;  // of a list or tuple, or a dict's values
  std::vector<Literal> keys;   // a dict's, one per item

  [[nodiscard]] const Literal* find(std::string_view key) const;
};

// Empty unless all of `source` is one literal. Throws a ModelLoad error past the limits on metadata.
std::optional<Literal> parseLiteral(std::string_view source);

}  // namespace saccade
