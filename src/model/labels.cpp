#include "model/labels.h"

#include <algorithm>
#include <charconv>

#include "base/error.h"
#include "base/limits.h"
#include "model/literal.h"

namespace saccade {
namespace {

using Kind = Literal::Kind;

std::optional<Labels> labelsOf(const std::optional<Literal>& names) {
  if (!names || (names->kind != Kind::List && names->kind != Kind::Dict)) return {};
  Labels labels;
  for (size_t i = 0; i < names->items.size(); ++i) {
    const Literal& name = names->items[i];
    if (name.kind == Kind::List || name.kind == Kind::Dict) return {};
    auto id = static_cast<int>(i);
    if (names->kind == Kind::Dict) {
      const std::string& key = names->keys[i].text;
      const char* end = key.data() + key.size();
      id = -1;
      if (std::from_chars(key.data(), end, id).ptr != end || id < 0) return {};
    }
    labels[id] = name.text;
  }
  return labels;
}

bool isPlaceholder(const std::string& name) {
  return name.empty() ||
         isAmong(name, "??? background __background__ _background_ Background BACKGROUND N/A n/a");
}

Labels renumbered(const Labels& labels, const auto& keeps) {
  Labels kept;
  for (const auto& [id, name] : labels) {
    if (keeps(id, name)) kept.emplace(static_cast<int>(kept.size()), name);
  }
  return kept;
}

// Either may shift every later name by one, or not, and no count of classes shows which.
void refuseShiftingLines(const GivenLabels& given) {
  for (const auto& [id, name] : given.names) {
    if (!name.empty() && (id > 0 || !isPlaceholder(name))) continue;
    fail(ErrorKind::LabelMap, "labels-ambiguous",
         {given.origin, ": Line ", id + 1, name.empty() ? " is blank" : concat({" is \"", name, "\""}),
          ", and the model does not say how many classes it has, so that may be class ", id,
          " or no class at all. If it is no class, delete it. If it is one, give it a name of its own, or "
          "start "
          "each line with its id."});
  }
}

}  // namespace

Labels parseLabels(std::string_view source) {
  std::optional<Labels> labels = labelsOf(parseLiteral(source));
  if (!labels) {
    fail(ErrorKind::LabelMap, "labels-invalid",
         {"The model's class names are neither a list of names nor a map from ids to names. Pass `labels` "
          "instead."});
  }
  return std::move(*labels);
}

GivenLabels parseGivenLabels(std::string_view source, std::string origin) {
  const std::optional<Literal> literal = parseLiteral(source);
  std::optional<Labels> labels = labelsOf(literal);
  if (!literal || !labels || labels->empty()) {
    fail(ErrorKind::LabelMap, "labels-invalid",
         {origin, " must be a whole array of names, or a map from class ids to names."});
  }
  return {std::move(*labels), literal->kind == Kind::List, std::move(origin)};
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
  // Ids with gaps do not tell how many classes there are.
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

Labels completeLabels(const GivenLabels& given, int classCount) {
  Labels labels = given.names;
  if (given.isList && classCount == 0) refuseShiftingLines(given);
  if (given.isList && classCount > 0 && std::ssize(labels) > classCount) {
    const auto isFilled = [](int /*id*/, const std::string& name) { return !name.empty(); };
    const auto isClass = [](int id, const std::string& name) { return id > 0 || !isPlaceholder(name); };
    for (const Labels& fewer : {renumbered(labels, isFilled), renumbered(labels, isClass)}) {
      if (std::ssize(fewer) == classCount) labels = fewer;
    }
  }
  return completeLabels(std::move(labels), classCount, given.origin);
}

}  // namespace saccade
