#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace saccade {

// One piece of a message: text, a number, or a shape such as [1,3,640,640].
struct TextPart {
  // NOLINTBEGIN(google-explicit-constructor)
  TextPart(const char* text) : value(std::string_view(text)) {}
  TextPart(std::string_view text) : value(text) {}
  TextPart(const std::string& text) : value(std::string_view(text)) {}
  TextPart(std::integral auto number) : value(static_cast<int64_t>(number)) {}
  TextPart(std::floating_point auto number) : value(static_cast<double>(number)) {}
  TextPart(const std::vector<int64_t>& shape) : value(std::span<const int64_t>(shape)) {}
  // NOLINTEND(google-explicit-constructor)

  std::variant<std::string_view, int64_t, double, std::span<const int64_t>> value;
};

// Stands in for iostream and std::format, either of which would add tens of kilobytes to the download.
std::string concat(std::initializer_list<TextPart> parts);

// Whether `word` is one of those between the spaces of `words`.
bool isAmong(std::string_view word, std::string_view words);

std::string join(std::span<const std::string> items, std::string_view separator = ", ");

}  // namespace saccade
