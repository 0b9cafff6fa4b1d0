#include "model/spec_input.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/limits.h"

namespace saccade {
namespace {

bool isChannelCount(int64_t size) { return size == 1 || size == 3; }

Size declaredSize(const Evidence& evidence) {
  const std::vector<int> widths = evidence.sizes("imgsz_w");
  const std::vector<int> heights = evidence.sizes("imgsz_h");
  if (!widths.empty() && !heights.empty()) return {widths[0], heights[0]};
  if (const auto sides = evidence.sizes("ovs.input_size"); !sides.empty()) return {sides[0], sides.back()};
  if (const auto sides = evidence.sizes("imgsz"); !sides.empty()) return {sides.back(), sides[0]};
  return {};
}

Size sizeOf(const Evidence& evidence, int64_t width, int64_t height) {
  const std::optional<Size>& given = evidence.options.inputSize;
  Size size = given ? *given : declaredSize(evidence);
  if (width != kDynamic) size.width = static_cast<int>(width);
  if (height != kDynamic) size.height = static_cast<int>(height);
  if (given && size != *given) {
    fail(ErrorKind::ModelLoad, "input-size-fixed",
         {"`inputSize` is ", given->width, "x", given->height, ", but the model was exported for ",
          size.width, "x", size.height,
          " only. Leave the option out, or export the model with that size or a dynamic one."});
  }
  return size;
}

}  // namespace

InputSpec readInput(const Evidence& evidence) {
  const TensorInfo& tensor = evidence.header.inputs[0];
  const Shape& shape = tensor.shape;
  const bool hasFourAxes = shape.size() == 4;
  const bool channelsLast = hasFourAxes && !isChannelCount(shape[1]) && isChannelCount(shape[3]);
  if (!hasFourAxes || (!channelsLast && !isChannelCount(shape[1]) && shape[1] != kDynamic)) {
    fail(ErrorKind::ModelLoad, "model-unsupported",
         {"The model's input \"", tensor.name, "\" has the shape ", shape,
          ". Only images of one or three channels are supported, as [batch, channels, height, width] or "
          "[batch, height, width, channels]. `Network` takes any input as a tensor."});
  }
  const bool isByte = tensor.type == DataType::Uint8 || tensor.type == DataType::Int8;
  const bool isFloat = tensor.type == DataType::Float32 || tensor.type == DataType::Float16;
  const bool isScaled = std::isfinite(tensor.quantization.scale) && tensor.quantization.scale > 0;
  if (!isFloat && !(isByte && isScaled) && tensor.type != DataType::Uint8) {
    fail(ErrorKind::ModelLoad, "model-unsupported",
         {"The model's input is ", typeName(tensor.type), isByte ? " with no scale" : "",
          ". Export it with a float32, float16 or quantised 8-bit input. `Network` takes any input as a "
          "tensor."});
  }
  const int64_t channels = shape[channelsLast ? 3 : 1];
  const int declaredChannels = evidence.number("channels") == 1 ? 1 : 3;
  return {.size = sizeOf(evidence, shape[channelsLast ? 2 : 3], shape[channelsLast ? 1 : 2]),
          .channels = channels == kDynamic ? declaredChannels : static_cast<int>(channels),
          .batch = shape[0] == kDynamic ? 1 : static_cast<int>(shape[0]),
          .layout = channelsLast ? AxisOrder::Nhwc : AxisOrder::Nchw,
          .type = tensor.type,
          .quantization = !isByte    ? Quantization()
                          : isScaled ? tensor.quantization
                                     : Quantization{1, 0}};
}

void checkInputSize(const InputSpec& input) {
  if (input.size.width < 1 || input.size.height < 1) {
    fail(ErrorKind::ModelLoad, "input-size-needed",
         {"The model's input size is dynamic, and the file does not name one. Pass `inputSize`."});
  }
  const double bytes = 4.0 * input.batch * input.channels * input.size.width * input.size.height;
  if (bytes > limits::kTensorBytes) {
    fail(ErrorKind::ModelLoad, "model-too-large",
         {"An input of ", input.batch, " times ", input.size.width, "x", input.size.height,
          " pixels is past the limit of ", limits::kTensorBytes, " bytes."});
  }
}

}  // namespace saccade
