#include <emscripten/bind.h>

#include "model/family.h"
#include "model/tflite.h"
#include "tiling/restore_tiles.h"
#include "values.h"

namespace saccade::js {
namespace {

val fromSupport(const Support& support) {
  return object({{"checked", val(support.checked)},
                 {"reason", support.reason != nullptr ? val(support.reason) : val::undefined()}});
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

// clang-format off
EMSCRIPTEN_BINDINGS(formats) {
  emscripten::function("families", &toolkitFamilies);
  emscripten::function("parseMetadata", &metadataEntries);

  emscripten::class_<RestoreTiles>("RestoreTiles")
      .constructor(+[](const val& image, const val& canvas, int upscale) { return std::make_unique<RestoreTiles>(toSize(image), toSize(canvas), upscale); })
      .function("areas", +[](const RestoreTiles& tiles) { return array(tiles.areas(), fromRect); })
      .function("add", &RestoreTiles::add)
      .function("takeAlphaOf", +[](RestoreTiles& tiles, const Image& image) { tiles.takeAlphaOf(image.view()); })
      .function("finish", &RestoreTiles::finish);
}
// clang-format on

}  // namespace saccade::js
