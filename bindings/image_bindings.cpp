#include <emscripten/bind.h>

#include "image/codec/webp.h"
#include "model_values.h"
#include "pipeline/crop.h"

namespace saccade::js {
namespace {

// Bytes on their way into the core.
using Scratch = std::vector<uint8_t>;

Box toBox(const val& box) {
  return {box["x1"].as<float>(), box["y1"].as<float>(), box["x2"].as<float>(), box["y2"].as<float>()};
}

void assign(Image& image, const val& size, int channels, const val& data) {
  image.assign(toSize(size), channels, [&](size_t offset, std::span<uint8_t> part) {
    view(part).call<void>("set", data.call<val>("subarray", offset, offset + part.size()));
  });
}

val opaquePixels(const Image& image, const val& box) {
  const ImageView whole = image.view();
  const ImageView area = box.isUndefined() ? whole : whole.crop(cropArea(toBox(box), whole.size));
  Image opaque;
  copyOpaque(area, opaque);
  val out = fromSize(area.size);
  const ImageView pixels = opaque.view();
  out.set("data", view(std::span(pixels.pixels, pixels.stride * area.size.height)).call<val>("slice"));
  return out;
}

}  // namespace

// clang-format off
EMSCRIPTEN_BINDINGS(image) {
  using emscripten::class_;

  class_<Scratch>("Scratch")
      .constructor(+[](size_t size) { return std::make_unique<Scratch>(size); })
      .function("bytes", +[](Scratch& scratch) { return view(std::span(scratch)); })
      .function("address", +[](Scratch& scratch) { return reinterpret_cast<uintptr_t>(scratch.data()); });

  class_<Image>("Image")
      .constructor<>()
      .function("reset", +[](Image& image, const val& size, int channels) { return view(image.reset(toSize(size), channels)); })
      .function("assign", &assign)
      .function("decode", +[](Image& image, const Scratch& file) { image.decode(file); })
      .function("swapRedAndBlue", &Image::swapRedAndBlue)
      .function("ignoreAlpha", &Image::ignoreAlpha)
      .function("isOpaque", &Image::isOpaque)
      .function("mayBePremultiplied", &Image::mayBePremultiplied)
      .function("blendOntoWhite", &Image::blendOntoWhite)
      .function("bleedColours", &Image::bleedColours)
      .function("size", +[](const Image& image) { return fromSize(image.view().size); })
      .function("opaquePixels", &opaquePixels);
  emscripten::function("imageFormat", +[](const Scratch& file) { return val(readImageHeader(file).format); });
  emscripten::function("bareWebp", +[](const Scratch& file) { return copy(bareWebp(file)); });
  emscripten::function("turnUpright", +[](Image& image, const Scratch& file) { image.turnUpright(readImageHeader(file).orientation); });
}
// clang-format on

}  // namespace saccade::js
