#include "model/tflite/tables.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/error.h"
#include "base/limits.h"

namespace saccade::tflite {

void failDamaged() {
  fail(ErrorKind::ModelLoad, "model-truncated",
       {"The TFLite file is cut short or damaged. Download or copy it again."});
}

const Model& verified(Bytes file) {
  flatbuffers::Verifier verifier(file.data(), file.size());
  if (!VerifyModelBuffer(verifier)) failDamaged();
  const Model& model = *GetModel(file.data());
  if (model.subgraphs()->size() == 0) failDamaged();
  limits::checkModel(model.subgraphs()->Get(0)->operators()->size(), limits::kGraphNodes, "nodes");
  for (const Buffer* buffer : *model.buffers()) {
    if (buffer->offset() > file.size() || buffer->size() > file.size() - buffer->offset()) failDamaged();
  }
  return model;
}

int32_t numberOf(const OperatorCode& code) { return std::max<int32_t>(code.small_code(), code.code()); }

DataType typeOf(const Tensor& tensor) {
  using enum DataType;
  constexpr std::array kTypes{Float32, Float16, Int32,   Uint8, Int64,  Unknown,
                              Bool,    Int16,   Unknown, Int8,  Float64};
  const auto index = static_cast<uint8_t>(tensor.type());
  return index < kTypes.size() ? kTypes[index] : Unknown;
}

Quantization channelQuantization(const QuantizationParameters& parameters, uint32_t channel) {
  int64_t zeroPoint = 0;
  if (const size_t count = flatbuffers::VectorLength(parameters.zero_point()); count > 0) {
    // Converters do not always align this vector, and may give one zero point for all channels.
    std::memcpy(&zeroPoint,
                parameters.zero_point()->Data() + (channel < count ? channel : 0) * sizeof zeroPoint,
                sizeof zeroPoint);
  }
  const float scale = parameters.scale()->Get(channel);
  if (!std::isfinite(scale) || scale < 0 || zeroPoint < INT16_MIN || zeroPoint > UINT16_MAX) failDamaged();
  return {scale, static_cast<int32_t>(zeroPoint)};
}

Bytes contentsOf(const Model& model, uint32_t buffer, Bytes file) {
  const Buffer& found = at(model.buffers(), buffer);
  if (found.offset() > 1) return file.subspan(found.offset(), found.size());
  return found.data() != nullptr ? Bytes(found.data()->data(), found.data()->size()) : Bytes();
}

}  // namespace saccade::tflite
