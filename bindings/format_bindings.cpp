#include <emscripten/bind.h>

#include "model/families/family.h"
#include "model/tflite/tflite.h"
#include "values.h"

namespace saccade::js {
namespace {

val fromSupport(const Support& support) {
  val out = object({{"checked", val(support.checkedBy != CheckedBy::Nothing)}});
  if (support.checkedBy == CheckedBy::Ci) out.set("checkedBy", val("ci"));
  if (support.checkedBy == CheckedBy::LibreYoloScript) {
    out.set("checkedBy", val("script"));
    out.set("toolkit", val(kCheckedLibreYolo));
  }
  if (support.reason != nullptr) out.set("reason", val(support.reason));
  return out;
}

val fromFamily(const Family* row) {
  return object({{"family", val(row->name)},
                 {"task", val(taskName(row->task))},
                 {"onnx", fromSupport(row->onnx)},
                 {"tflite", fromSupport(row->tflite)}});
}

val metadataEntries(const val& source) {
  const std::optional<Metadata> metadata = parseMetadata(source.as<std::string>());
  if (!metadata) return val::undefined();
  return array(*metadata, [](const auto& entry) {
    return array(std::array{entry.first, entry.second}, std::identity());
  });
}

// The rows that stand for the caller's own options are no toolkit's.
val toolkitFamilies() {
  std::vector<const Family*> rows = families();
  std::erase_if(rows, [](const Family* row) { return std::string_view(row->name) == kCustomFamily; });
  return array(rows, fromFamily);
}

}  // namespace

EMSCRIPTEN_BINDINGS(formats) {
  emscripten::function("families", &toolkitFamilies);
  emscripten::function("parseMetadata", &metadataEntries);
}

}  // namespace saccade::js
