#include "pipeline/pipeline.h"

#include <algorithm>
#include <cstring>

#include "base/error.h"
#include "base/limits.h"
#include "decode/decode.h"

namespace saccade {
namespace {

Shape tensorShape(const InputSpec& input, Size canvas) {
  if (input.layout == AxisOrder::Nhwc) return {input.batch, canvas.height, canvas.width, input.channels};
  return {input.batch, input.channels, canvas.height, canvas.width};
}

std::span<uint8_t> reshape(Feed& feed, Shape shape) {
  feed.bytes.resize(elementCount(shape) * typeSize(feed.type));
  feed.shape = std::move(shape);
  return feed.bytes;
}

void setFloats(Feed& feed, std::initializer_list<float> values) {
  const std::span<uint8_t> bytes = reshape(feed, {static_cast<int64_t>(values.size())});
  std::memcpy(bytes.data(), values.begin(), bytes.size());
}

std::span<uint8_t> asBytes(std::span<float> values) {
  return {reinterpret_cast<uint8_t*>(values.data()), values.size_bytes()};
}

}  // namespace

Pipeline::Pipeline(ModelFile& file, const SpecOptions& options)
    : file_(file),
      spec_(resolveSpec(file.header(), file.onnx() != nullptr ? &file.onnx()->graph : nullptr, options)),
      fed_(spec_.input),
      placements_(spec_.input.batch) {}

engine::InputShape Pipeline::shapeFor(Size canvas) const {
  return {fed_.batch, fed_.channels, canvas.height, canvas.width};
}

std::string Pipeline::useBuiltin(engine::ThreadPool& pool, int threads) {
  if (file_.onnx() == nullptr) return "The builtin engine runs only ONNX models.";
  if (file_.header().quantized) return "The builtin engine does not run quantised models.";
  if (spec_.input.layout != AxisOrder::Nchw) return "The builtin engine takes only channels-first inputs.";
  try {
    network_ = engine::Network::compile(*file_.onnx(), shapeFor(fed_.size), pool, threads);
  } catch (const engine::Unsupported& reason) {
    return reason.what();
  }
  plannedCanvas_ = fed_.size;
  fed_.layout = AxisOrder::Nhwc;
  fed_.type = DataType::Float32;
  if (fed_.resize.trimToStride == 0) file_.dropContents();
  return "";
}

void Pipeline::useExternal() {
  const ModelHeader& header = file_.header();
  feeds_.clear();
  for (const TensorInfo& input : header.inputs) feeds_.push_back({input.name, input.type});
  fed_.type = header.inputs[0].type;
  fed_.quantization = header.inputs[0].quantization;
  outputs_.resize(header.outputs.size());
  views_.resize(header.outputs.size());
  file_.dropContents();
}

std::span<uint8_t> Pipeline::inputFor(Size canvas) {
  if (!network_) return reshape(feeds_.at(0), tensorShape(fed_, canvas));
  if (canvas != plannedCanvas_) {
    plannedCanvas_ = {};
    try {
      network_->resize(*file_.onnx(), shapeFor(canvas));
    } catch (const engine::Unsupported& reason) {
      fail(ErrorKind::Inference, "inference-failed",
           {"The model cannot run at ", canvas.width, "x", canvas.height, ". ", reason.what()});
    }
    plannedCanvas_ = canvas;
  }
  return asBytes(network_->input());
}

void Pipeline::prepare(ImageView image, int slot) {
  const Placement& placement = placements_.at(slot) = place(image.size, fed_);
  const std::span<uint8_t> batch = inputFor(placement.canvas);
  const size_t slotSize = batch.size() / fed_.batch;
  // Slots that get no picture must not hold an earlier run's activations.
  if (slot == 0) std::ranges::fill(batch.subspan(slotSize), 0);
  preprocessor_.run(image, placement, fed_, batch.subspan(slot * slotSize, slotSize));
  if (spec_.needsSourceImage) feedSourceImage(image, placement);
}

// A fused pipeline that crops from the original takes that picture too, and where it lies on the canvas.
void Pipeline::feedSourceImage(ImageView image, const Placement& placement) {
  const int64_t mostPixels = limits::kTensorBytes / fed_.channels / int64_t{sizeof(float)};
  if (int64_t{image.size.width} * image.size.height > mostPixels) {
    fail(ErrorKind::ImageLoad, "image-too-large",
         {"This fused model crops from the whole image as one tensor, which limits it to ", mostPixels,
          " pixels. Shrink the image, or give DetectClassify the two models."});
  }
  for (Feed& feed : feeds_) {
    if (feed.name == "letterbox_scale") setFloats(feed, {static_cast<float>(placement.gain)});
    if (feed.name == "letterbox_pad") {
      setFloats(feed, {static_cast<float>(placement.content.x), static_cast<float>(placement.content.y)});
    }
    if (feed.name != "source_image") continue;
    const InputSpec whole{.size = image.size, .channels = fed_.channels, .resize = {.fit = Fit::Stretch}};
    preprocessor_.run(image, place(image.size, whole), whole, reshape(feed, tensorShape(whole, image.size)));
  }
}

float Pipeline::scoreFloor(float confThreshold) const {
  return spec_.head.readsScoresFirst ? confThreshold : 0;
}

int Pipeline::scoreCount() const {
  return spec_.head.scoreFormat == ScoreFormat::ScoreAndClass ? 1 : spec_.head.classCount;
}

void Pipeline::runBuiltin(float confThreshold) {
  const std::span<const TensorView> outputs = network_->run(scoreFloor(confThreshold), scoreCount());
  views_.assign(outputs.begin(), outputs.end());
}

std::vector<engine::LayerTime> Pipeline::profileBuiltin(float confThreshold) {
  return network_ ? network_->profile(scoreFloor(confThreshold), scoreCount())
                  : std::vector<engine::LayerTime>();
}

std::span<uint8_t> Pipeline::outputBuffer(size_t index, const Shape& shape) {
  Output& output = outputs_.at(index);
  output.values.resize(elementCount(shape));
  views_[index] = {output.values, shape};
  const DataType type = file_.header().outputs[index].type;
  if (type == DataType::Float32) return asBytes(output.values);
  output.stored.resize(output.values.size() * typeSize(type));
  return output.stored;
}

void Pipeline::acceptOutputs() {
  for (size_t index = 0; index < outputs_.size(); ++index) {
    const TensorInfo& declared = file_.header().outputs[index];
    if (declared.type == DataType::Float32) continue;
    widenToFloat(outputs_[index].stored, declared.type, declared.quantization, outputs_[index].values);
  }
}

Prediction Pipeline::decode(int slot, const DecodeOptions& options) const {
  return saccade::decode(spec_, views_, slot, placements_.at(slot), options);
}

}  // namespace saccade
