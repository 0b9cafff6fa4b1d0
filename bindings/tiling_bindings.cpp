#include <emscripten/bind.h>

#include "model_values.h"
#include "tiling/restore_tiles.h"
#include "tiling/slice_grid.h"
#include "tiling/slice_merger.h"

namespace saccade::js {

// clang-format off
EMSCRIPTEN_BINDINGS(tiling) {
  emscripten::function("sliceViews", +[](const val& image, const val& tile, double overlap) {
    return array(sliceViews(toSize(image), toSize(tile), overlap), fromRect);
  });

  emscripten::class_<SliceMerger>("SliceMerger")
      .constructor(+[](const val& image) { return std::make_unique<SliceMerger>(toSize(image)); })
      .function("add", +[](SliceMerger& merger, Prediction& found, const val& view) { merger.add(std::move(found.detections), toRect(view)); })
      .function("merge", +[](const SliceMerger& merger, bool agnostic, size_t limit, Prediction& into) { into = {merger.merge(agnostic, limit)}; });

  emscripten::class_<RestoreTiles>("RestoreTiles")
      .constructor(+[](const val& image, const val& canvas, int upscale) { return std::make_unique<RestoreTiles>(toSize(image), toSize(canvas), upscale); })
      .function("areas", +[](const RestoreTiles& tiles) { return array(tiles.areas(), fromRect); })
      .function("add", &RestoreTiles::add)
      .function("takeAlphaOf", +[](RestoreTiles& tiles, const Image& image) { tiles.takeAlphaOf(image.view()); })
      .function("finish", &RestoreTiles::finish);
}
// clang-format on

}  // namespace saccade::js
