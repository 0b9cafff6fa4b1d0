#include "model/labels.h"

#include <algorithm>
#include <charconv>

#include "base/error.h"
#include "base/limits.h"
#include "model/literal.h"

namespace saccade {
namespace {

using Kind = Literal::Kind;

[[noreturn]] void failLabels() {
  fail(ErrorKind::LabelMap, "labels-invalid",
       {"The model's class names are neither a list of names nor a map from ids to names. Pass `labels` "
        "instead."});
}

int idOf(const Literal& key) {
  int id = -1;
  const char* end = key.text.data() + key.text.size();
  if (std::from_chars(key.text.data(), end, id).ptr != end || id < 0) failLabels();
  return id;
}

}  // namespace

Labels parseLabels(std::string_view source) {
  const std::optional<Literal> names = parseLiteral(source);
  if (!names || (names->kind != Kind::List && names->kind != Kind::Dict)) failLabels();
  Labels labels;
  for (size_t i = 0; i < names->items.size(); ++i) {
    const Literal& name = names->items[i];
    if (name.kind == Kind::List || name.kind == Kind::Dict) failLabels();
    labels[names->kind == Kind::Dict ? idOf(names->keys[i]) : static_cast<int>(i)] = name.text;
  }
  return labels;
}

std::string formatLabels(const Labels& labels) {
  std::vector<std::string> entries;
  for (const auto& [id, name] : labels) {
    std::string entry = concat({id, ": '"});
    for (const char letter : name) {
      if (static_cast<uint8_t>(letter) < 0x20) {
        entry += {'\\', 'x', "01"[letter >> 4], "0123456789abcdef"[letter & 15]};
        continue;
      }
      if (letter == '\'' || letter == '\\') entry += '\\';
      entry += letter;
    }
    entries.push_back(entry + '\'');
  }
  return '{' + join(entries) + '}';
}

Labels cocoLabels() {
  std::string_view names =
      "person,bicycle,car,motorcycle,airplane,bus,train,truck,boat,traffic light,fire hydrant,stop sign,"
      "parking meter,bench,bird,cat,dog,horse,sheep,cow,elephant,bear,zebra,giraffe,backpack,umbrella,"
      "handbag,tie,suitcase,frisbee,skis,snowboard,sports ball,kite,baseball bat,baseball glove,skateboard,"
      "surfboard,tennis racket,bottle,wine glass,cup,fork,knife,spoon,bowl,banana,apple,sandwich,orange,"
      "broccoli,carrot,hot dog,pizza,donut,cake,chair,couch,potted plant,bed,dining table,toilet,tv,laptop,"
      "mouse,remote,keyboard,cell phone,microwave,oven,toaster,sink,refrigerator,book,clock,vase,scissors,"
      "teddy bear,hair drier,toothbrush,";
  Labels labels;
  for (int id = 0; !names.empty(); ++id) {
    const size_t end = names.find(',');
    labels[id] = names.substr(0, end);
    names.remove_prefix(end + 1);
  }
  return labels;
}

Labels labelsIn(std::string_view source) { return source.empty() ? Labels() : parseLabels(source); }

Labels completeLabels(Labels labels, int classCount, std::string_view origin) {
  const int64_t span = labels.empty() ? 0 : std::max<int64_t>(labels.rbegin()->first, 0) + 1;
  const int64_t count = classCount == 0 ? span : classCount;
  limits::checkModel(count, limits::kClasses, "classes");
  // Ids with gaps make no claim about the count.
  const bool hasGaps = static_cast<int64_t>(labels.size()) < span;
  if (span > count || (span > 0 && span < count && !hasGaps) || (span > 0 && labels.begin()->first < 0)) {
    fail(ErrorKind::LabelMap, "label-count-mismatch",
         {origin, " has ", labels.size(), " names, with ids up to ", span - 1, ", but the model has ", count,
          " classes. Give one name for each class, with ids from 0."});
  }
  for (int id = 0; id < count; ++id) {
    if (!labels.contains(id)) labels[id] = concat({"class_", id});
  }
  return labels;
}

}  // namespace saccade
