#include "pipeline/pipeline.h"

#include <algorithm>

#include "base/error.h"
#include "base/limits.h"
#include "decode/decode.h"
#include "pipeline/elements.h"

namespace saccade {

Pipeline::Pipeline(ModelFile& file, const SpecOptions& options)
    : Executor(file, Reader::Decoder),
      spec_(resolveSpec(file.header(), file.onnx() != nullptr ? &file.onnx()->graph : nullptr, options)),
      placements_(spec_.input.batch) {
  const InputSpec& image = spec_.input;
  expect(shapesFor(image.size, image.size), image.resize.trimToStride == 0 && !spec_.needsSourceImage);
}

// A fused pipeline that crops from the original takes that picture too, and where it lies on the canvas.
std::vector<engine::InputShape> Pipeline::shapesFor(Size canvas, Size image) const {
  std::vector shapes{shapeOf(spec_.input, canvas)};
  for (const TensorInfo& extra : std::span(file().header().inputs).subspan(1)) {
    if (extra.name != "source_image") {
      shapes.push_back({Shape{extra.name == "letterbox_pad" ? 2 : 1}});
      continue;
    }
    const int64_t mostPixels = limits::kTensorBytes / spec_.input.channels / int64_t{sizeof(float)};
    if (int64_t{image.width} * image.height > mostPixels) {
      fail(ErrorKind::ImageLoad, "image-too-large",
           {"This fused model crops from the whole image as one tensor, which limits it to ", mostPixels,
            " pixels. Shrink the image, or give DetectClassify the two models."});
    }
    shapes.push_back({{1, spec_.input.channels, image.height, image.width}});
  }
  return shapes;
}

void Pipeline::prepare(ImageView image, int slot) {
  const Placement& placement = placements_.at(slot) = place(image.size, spec_.input);
  reshape(shapesFor(placement.canvas, image.size));
  writePicture(image, placement, spec_.input, slot);
  if (spec_.needsSourceImage) feedSourceImage(image, placement);
}

void Pipeline::feedSourceImage(ImageView image, const Placement& placement) {
  const std::vector<TensorInfo>& inputs = file().header().inputs;
  for (size_t index = 1; index < inputs.size(); ++index) {
    const std::span<float> values = floatsOfBytes(input(index));
    if (inputs[index].name == "letterbox_scale") {
      values[0] = static_cast<float>(placement.gain);
    } else if (inputs[index].name == "letterbox_pad") {
      values[0] = static_cast<float>(placement.content.x);
      values[1] = static_cast<float>(placement.content.y);
    } else {
      const InputSpec whole{
          .size = image.size, .channels = spec_.input.channels, .resize = {.fit = Fit::Stretch}};
      preprocessor().run(image, place(image.size, whole), whole, input(index));
    }
  }
}

float Pipeline::scoreFloor(float confThreshold) const {
  return spec_.head.readsScoresFirst ? confThreshold : 0;
}

int Pipeline::scoreCount() const {
  return spec_.head.scoreFormat == ScoreFormat::ScoreAndClass ? 1 : spec_.head.classCount;
}

void Pipeline::runBuiltin(float confThreshold) { run(scoreFloor(confThreshold), scoreCount()); }

std::vector<engine::LayerTime> Pipeline::profileBuiltin(float confThreshold) {
  return profile(scoreFloor(confThreshold), scoreCount());
}

Prediction Pipeline::decode(int slot, const DecodeOptions& options) const {
  return saccade::decode(spec_, outputs(), slot, placements_.at(slot), options);
}

}  // namespace saccade
