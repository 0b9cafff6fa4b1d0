// Metadata values and lists of class names.
#include "model/labels.h"
#include "model/literal.h"
#include "targets.h"

namespace saccade::fuzz {
namespace {

void runLiteral(Bytes bytes) {
  if (const std::optional<Literal> literal = parseLiteral(textOf(bytes))) {
    check(literal->kind != Literal::Kind::Dict || literal->keys.size() == literal->items.size(),
          "each key has a value");
  }
  const Labels labels = parseLabels(textOf(bytes));
  const std::optional<Literal> written = parseLiteral(formatLabels(labels));
  check(written && parseLabels(written->text) == labels, "names come back as they were written");
  if (labels.empty() || labels.rbegin()->first < 1000 || labels.rbegin()->first > 1'000'000)
    completeLabels(labels, 0, "The list");
}

Seeds literalSeeds() {
  return {R"({0: 'person', 1: "it's", 7: 'a\'b"c, d: e', 8: '\x41\u732b\U0001f600\n'})",
          R"(["cat", "\ud83d\ude00", "\/", 3, -1.5e3, true, null,])", R"({"0": "a", "2": "b"})", "('a',)",
          "{'batch': 1, 'half': False, 'imgsz': (640, 480), 'nms': None, 'x': [[{}], []]}"};
}

}  // namespace

const Target kLiteral{"literal", runLiteral, literalSeeds};

}  // namespace saccade::fuzz
