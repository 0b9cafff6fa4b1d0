#include <emscripten/bind.h>

#include "tiling/lfm2_patches.h"
#include "values.h"

namespace saccade::js {
namespace {

Lfm2Tiling toTiling(const val& config) {
  return {.patchSize = config["encoder_patch_size"].as<int>(),
          .downsampleFactor = config["downsample_factor"].as<int>(),
          .tileSize = config["tile_size"].as<int>(),
          .splits = config["do_image_splitting"].isTrue(),
          .minTiles = config["min_tiles"].as<int>(),
          .maxTiles = config["max_tiles"].as<int>(),
          .hasThumbnail = config["use_thumbnail"].isTrue(),
          .minTokens = config["min_image_tokens"].as<int>(),
          .maxTokens = config["max_image_tokens"].as<int>(),
          .pixelsTolerance = config["max_pixels_tolerance"].as<double>(),
          .hasMarkerTokens = config["use_image_special_tokens"].isTrue()};
}

std::array<float, 3> toTriple(const val& value) {
  const auto at = [&](int index) { return (value.isNumber() ? value : value[index]).as<float>(); };
  return {at(0), at(1), at(2)};
}

Lfm2Pixels toPixels(const val& config) {
  constexpr int kPillowBicubic = 3;
  return {.kernel =
              config["resample"].as<int>() == kPillowBicubic ? FilterKernel::Bicubic : FilterKernel::Bilinear,
          .rescales = config["do_rescale"].isTrue(),
          .rescaleFactor = config["rescale_factor"].as<double>(),
          .normalizes = config["do_normalize"].isTrue(),
          .mean = toTriple(config["image_mean"]),
          .std = toTriple(config["image_std"])};
}

val fromLayout(const Lfm2Planner& planner, double width, double height) {
  const Lfm2Layout layout = planner.layout(width, height);
  return object(
      {{"columns", val(layout.grid.columns)},
       {"rows", val(layout.grid.rows)},
       {"preview", object({{"width", val(layout.previewWidth)}, {"height", val(layout.previewHeight)}})},
       {"tokens", val(planner.countTokens(layout))}});
}

Lfm2Layout toLayout(const val& layout) {
  return {.grid = {layout["columns"].as<int>(), layout["rows"].as<int>()},
          .previewWidth = layout["preview"]["width"].as<double>(),
          .previewHeight = layout["preview"]["height"].as<double>()};
}

val fromView(const Lfm2View& view) {
  return object({{"resized", fromSize(view.resized)}, {"window", fromRect(view.window)}});
}

void writePatches(Lfm2Patcher& patcher, const val& tensor) {
  size_t offset = 0;
  for (auto row = patcher.nextPatchRow(); !row.empty(); row = patcher.nextPatchRow()) {
    tensor.call<void>("set", view(row), offset);
    offset += row.size();
  }
}

}  // namespace

// clang-format off
EMSCRIPTEN_BINDINGS(lfm2) {
  using emscripten::class_;

  class_<Lfm2Planner>("Lfm2Planner")
      .constructor(+[](const val& config) { return std::make_unique<Lfm2Planner>(toTiling(config)); })
      .function("layout", &fromLayout)
      .function("promptText", +[](const Lfm2Planner& planner, const val& layout) { return val(planner.promptText(toLayout(layout))); })
      .function("views", +[](const Lfm2Planner& planner, const val& size) { return array(planner.views(toSize(size)), fromView); })
      .function("patchBudget", &Lfm2Planner::patchBudget);

  class_<Lfm2Patcher>("Lfm2Patcher")
      .constructor(+[](const val& config) { return std::make_unique<Lfm2Patcher>(toTiling(config).patchSize, toPixels(config)); })
      .function("start", +[](Lfm2Patcher& patcher, const Image& image, const val& view) {
        patcher.start(image.view(), {toSize(view["resized"]), toRect(view["window"])});
      })
      .function("writePatches", &writePatches)
      .function("picture", +[](Lfm2Patcher& patcher) { return copy(patcher.picture()); });
}
// clang-format on

}  // namespace saccade::js
