#include "base/text.h"

#include <array>
#include <cstdio>

namespace saccade {
namespace {

void append(std::string& out, std::string_view text) { out += text; }

void append(std::string& out, int64_t number) { out += std::to_string(number); }

void append(std::string& out, double number) {
  std::array<char, 32> digits{};
  out.append(digits.data(), std::snprintf(digits.data(), digits.size(), "%g", number));
}

void append(std::string& out, std::span<const int64_t> shape) {
  out += '[';
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (axis > 0) out += ',';
    out += shape[axis] < 0 ? "?" : std::to_string(shape[axis]);
  }
  out += ']';
}

}  // namespace

std::string concat(std::initializer_list<TextPart> parts) {
  std::string out;
  for (const TextPart& part : parts) std::visit([&](auto value) { append(out, value); }, part.value);
  return out;
}

bool isAmong(std::string_view word, std::string_view words) {
  for (;;) {
    const size_t end = words.find(' ');
    if (words.substr(0, end) == word) return true;
    if (end == std::string_view::npos) return false;
    words.remove_prefix(end + 1);
  }
}

std::string join(std::span<const std::string> items, std::string_view separator) {
  std::string out;
  for (size_t i = 0; i < items.size(); ++i) {
    if (i > 0) out += separator;
    out += items[i];
  }
  return out;
}

}  // namespace saccade
