#include "model/literal.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdlib>

#include "base/limits.h"

namespace saccade {
namespace {

using Kind = Literal::Kind;

void appendUtf8(std::string& out, uint32_t code) {
  if (code > 0x10ffff || (code >= 0xd800 && code < 0xe000)) code = 0xfffd;
  const int tail =
      static_cast<int>(code >= 0x80) + static_cast<int>(code >= 0x800) + static_cast<int>(code >= 0x10000);
  constexpr std::array<uint32_t, 4> kLead{0, 0xc0, 0xe0, 0xf0};
  out += static_cast<char>(kLead[tail] | (code >> (6 * tail)));
  for (int i = tail - 1; i >= 0; --i) out += static_cast<char>(0x80 | ((code >> (6 * i)) & 0x3f));
}

class Parser {
 public:
  explicit Parser(std::string_view source) : rest_(source) {}

  bool parseAll(Literal& out) { return parse(out, 0) && (skipSpace(), rest_.empty()); }

 private:
  void skipSpace() { rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size())); }

  bool takeHere(std::string_view token) {
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  bool take(std::string_view token) {
    skipSpace();
    return takeHere(token);
  }

  bool parse(Literal& out, int depth) {
    limits::checkModel(depth, limits::kNesting, "levels of nested metadata");
    limits::checkModel(++values_, limits::kMetadataValues, "values in its metadata");
    skipSpace();
    if (rest_.empty()) return false;
    if (rest_[0] == '\'' || rest_[0] == '"') return parseText(out);
    const std::string_view start = rest_;
    bool parsed = false;
    if (take("{")) {
      parsed = parseItems(out, Kind::Dict, "}", depth);
    } else if (take("[")) {
      parsed = parseItems(out, Kind::List, "]", depth);
    } else if (take("(")) {
      parsed = parseItems(out, Kind::List, ")", depth);
    } else {
      parsed = parseScalar(out);
    }
    if (depth <= 1 || out.items.empty()) out.text = start.substr(0, start.size() - rest_.size());
    return parsed;
  }

  bool parseItems(Literal& out, Kind kind, std::string_view close, int depth) {
    out.kind = kind;
    while (!take(close)) {
      if (kind == Kind::Dict && !(parse(out.keys.emplace_back(), depth + 1) && take(":"))) return false;
      if (!parse(out.items.emplace_back(), depth + 1)) return false;
      if (!take(",")) return take(close);
    }
    return true;
  }

  bool parseScalar(Literal& out) {
    if (take("None") || take("null")) return true;
    out.kind = Kind::Bool;
    if (take("False") || take("false")) return true;
    out.number = 1;
    if (take("True") || take("true")) return true;
    out.kind = Kind::Number;
    // Python writes these into dicts and into JSON alike.
    out.number = NAN;
    for (const char* word : {"NaN", "nan", "Infinity", "-Infinity", "inf", "-inf"}) {
      if (take(word)) return true;
    }
    const std::string digits(rest_.substr(0, rest_.find_first_not_of("+-.0123456789eE")));
    char* end = nullptr;
    out.number = std::strtod(digits.c_str(), &end);
    rest_.remove_prefix(digits.size());
    return !digits.empty() && *end == '\0';
  }

  bool parseText(Literal& out) {
    out.kind = Kind::Text;
    const char quote = rest_[0];
    rest_.remove_prefix(1);
    while (!rest_.empty()) {
      const char next = rest_[0];
      rest_.remove_prefix(1);
      if (next == quote) return true;
      if (next != '\\') {
        out.text += next;
      } else if (!parseEscape(out.text)) {
        return false;
      }
    }
    return false;
  }

  bool parseEscape(std::string& out) {
    if (rest_.empty()) return false;
    const char letter = rest_[0];
    rest_.remove_prefix(1);
    const size_t simple = std::string_view("\\'\"/abfnrtv").find(letter);
    if (simple != std::string_view::npos) {
      out += "\\'\"/\a\b\f\n\r\t\v"[simple];
      return true;
    }
    const size_t numeric = std::string_view("xuU").find(letter);
    uint32_t code = 0;
    if (numeric == std::string_view::npos || !takeHex(size_t{2} << numeric, code)) return false;
    // JSON spells a character past U+FFFF as a pair of surrogates.
    const std::string_view afterFirst = rest_;
    uint32_t low = 0;
    if ((code >> 10) == 0x36 && takeHere("\\u") && takeHex(4, low) && (low >> 10) == 0x37) {
      code = 0x10000 + ((code & 0x3ff) << 10) + (low & 0x3ff);
    } else {
      rest_ = afterFirst;
    }
    appendUtf8(out, code);
    return true;
  }

  bool takeHex(size_t digits, uint32_t& code) {
    if (rest_.size() < digits) return false;
    const std::string_view hex = rest_.substr(0, digits);
    if (std::from_chars(hex.data(), hex.data() + hex.size(), code, 16).ptr != hex.data() + hex.size())
      return false;
    rest_.remove_prefix(digits);
    return true;
  }

  std::string_view rest_;
  int values_ = 0;
};

}  // namespace

const Literal* Literal::find(std::string_view key) const {
  const auto found = std::ranges::find(keys, key, &Literal::text);
  return found == keys.end() ? nullptr : &items[found - keys.begin()];
}

std::optional<Literal> parseLiteral(std::string_view source) {
  limits::checkModel(source.size(), limits::kMetadataBytes, "bytes of metadata");
  Literal literal;
  if (!Parser(source).parseAll(literal)) return std::nullopt;
  return literal;
}

}  // namespace saccade
