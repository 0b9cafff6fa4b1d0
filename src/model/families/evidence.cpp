#include "model/families/evidence.h"

#include <algorithm>

#include "base/text.h"
#include "model/literal.h"

namespace saccade {
namespace {

// Each family asks again, so long text is not parsed: it is no number or short list anyway.
std::string_view ifShort(std::string_view text) { return text.size() <= 1024 ? text : "?"; }

}  // namespace

std::string_view Evidence::text(std::string_view key) const {
  const auto found = header.metadata.find(key);
  return found == header.metadata.end() ? std::string_view() : found->second;
}

std::optional<double> Evidence::number(std::string_view key) const {
  const std::optional<Literal> value = parseLiteral(ifShort(text(key)));
  if (!value || (value->kind != Literal::Kind::Number && value->kind != Literal::Kind::Bool)) return {};
  return value->number;
}

std::vector<int> Evidence::sizes(std::string_view key) const {
  const std::string_view source = ifShort(text(key));
  std::optional<Literal> list = parseLiteral(source);
  if (!list || list->kind != Literal::Kind::List) list = parseLiteral(concat({"[", source, "]"}));
  if (!list) return {};
  std::vector<int> values;
  for (const Literal& item : list->items) {
    const bool isSize = item.kind == Literal::Kind::Number && item.number >= 1 && item.number <= kLargestAxis;
    if (!isSize) return {};
    values.push_back(static_cast<int>(item.number));
  }
  return values;
}

int Evidence::labelSpan() const {
  return labels.empty() ? 0 : std::clamp(labels.rbegin()->first, 0, kLargestAxis) + 1;
}

int Evidence::outputOfRank(size_t rank) const {
  int found = -1;
  for (size_t i = 0; i < header.outputs.size(); ++i) {
    if (header.outputs[i].shape.size() != rank) continue;
    if (found >= 0) return -1;
    found = static_cast<int>(i);
  }
  return found;
}

int64_t cellCount(Size canvas, int finest, int coarsest) {
  int64_t count = 0;
  for (int stride = finest; stride <= coarsest; stride *= 2) {
    count += int64_t{(canvas.width + stride - 1) / stride} * ((canvas.height + stride - 1) / stride);
  }
  return count;
}

bool isCellCount(int64_t count, Size canvas) {
  return count == cellCount(canvas) || count == cellCount(canvas, 4, 32) ||
         count == cellCount(canvas, 8, 64) || count == cellCount(canvas, 16, 32);
}

}  // namespace saccade
