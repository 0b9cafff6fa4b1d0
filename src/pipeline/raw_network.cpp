#include "pipeline/raw_network.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "pipeline/elements.h"

namespace saccade {
namespace {

bool holdsLargeIntegers(DataType type, std::span<const float> values) {
  const auto isSmall = [](float value) { return std::abs(value) <= engine::kLargestInputInteger; };
  return (type == DataType::Int32 || type == DataType::Int64) && !std::ranges::all_of(values, isSmall);
}

void interleave(std::span<const float> planes, const Shape& shape, std::span<float> out) {
  const auto channels = static_cast<size_t>(shape[1]);
  const auto pixels = static_cast<size_t>(shape[2] * shape[3]);
  for (size_t start = 0; start < out.size(); start += channels * pixels) {
    for (size_t channel = 0; channel < channels; ++channel) {
      for (size_t pixel = 0; pixel < pixels; ++pixel)
        out[start + pixel * channels + channel] = planes[start + channel * pixels + pixel];
    }
  }
}

}  // namespace

RawNetwork::RawNetwork(ModelFile& file, const SpecOptions& options) : Executor(file, Reader::User) {
  const ModelHeader& header = file.header();
  refuseCustomOperator(header);
  for (const auto* tensors : {&header.inputs, &header.outputs}) {
    for (const TensorInfo& tensor : *tensors) {
      if (typeSize(tensor.type) > 0) continue;
      fail(ErrorKind::ModelLoad, "model-unsupported",
           {"The model's \"", tensor.name, "\" is no tensor of numbers. Export the model without it."});
    }
  }
  if (options.pixels.givesAny()) picture_ = resolvePicture(header, options);

  bool areFixed = true;
  for (size_t index = 0; index < header.inputs.size(); ++index) {
    const Shape& shape = header.inputs[index].shape;
    hasShape_.push_back(file.onnx() == nullptr || file.onnx()->graph.inputs[index].hasShape);
    areFixed &= hasShape_[index] && std::ranges::count(shape, kDynamic) == 0;
    given_.push_back({shape});
  }
  if (picture_) given_ = {shapeOf(*picture_, picture_->size)};
  if (!areFixed && !picture_) return;
  for (const engine::InputShape& input : given_) elementCount(input.shape);  // refuses one past the limit
  expect(given_, areFixed);
}

void RawNetwork::setShapes(const std::vector<Shape>& shapes) {
  for (size_t index = 0; index < given_.size(); ++index) {
    const TensorInfo& declared = file().header().inputs[index];
    const auto fits = [](int64_t size, int64_t wanted) { return wanted == kDynamic || size == wanted; };
    if (hasShape_[index] && !std::ranges::equal(shapes.at(index), declared.shape, fits)) {
      fail(ErrorKind::Argument, "tensor-invalid",
           {"The `dims` of \"", declared.name, "\" are ", shapes[index], ", but the model takes ",
            declared.shape,
            std::ranges::count(declared.shape, kDynamic) > 0 ? ", where ? is any size." : "."});
    }
    elementCount(shapes.at(index));
    given_[index].shape = shapes[index];
  }
  reshape(given_);
}

// One plan serves pictures and tensors, and it is laid out for pictures.
bool RawNetwork::isChannelsLast(size_t index) const { return isBuiltin() && given_[index].isChannelsLast; }

bool RawNetwork::takesAsItIs(size_t index, bool asFloat) const {
  const DataType type = file().header().inputs.at(index).type;
  if (!isBuiltin()) return !asFloat || type == DataType::Float32;
  return asFloat && (type == DataType::Float32 || type == DataType::Float16) && !isChannelsLast(index);
}

std::span<uint8_t> RawNetwork::inputBuffer(size_t index, bool asFloat) {
  if (takesAsItIs(index, asFloat)) return input(index);
  staged_.resize(elementCount(given_[index].shape) *
                 (asFloat ? sizeof(float) : typeSize(file().header().inputs[index].type)));
  return staged_;
}

void RawNetwork::acceptInput(size_t index, bool asFloat) {
  const TensorInfo& declared = file().header().inputs.at(index);
  if (declared.type == DataType::Bool) {
    for (uint8_t& flag : inputBuffer(index, asFloat)) flag = flag != 0 ? 1 : 0;
  }
  if (takesAsItIs(index, asFloat)) return;
  if (!isBuiltin())
    return narrowFromFloat(floatsOfBytes(staged_), declared.type, scaleOf(declared), input(index));
  const std::span<float> out = floatsOfBytes(input(index));
  if (!isChannelsLast(index)) return writeFloats(declared, asFloat, out);
  planes_.resize(out.size());
  writeFloats(declared, asFloat, planes_);
  interleave(planes_, given_[index].shape, out);
}

void RawNetwork::writeFloats(const TensorInfo& declared, bool asFloat, std::span<float> out) {
  if (asFloat && isQuantized(declared)) {
    integers_.resize(out.size() * typeSize(declared.type));
    narrowFromFloat(floatsOfBytes(staged_), declared.type, declared.quantization, integers_);
    return widenToFloat(integers_, declared.type, declared.quantization, out);
  }
  widenToFloat(staged_, asFloat ? DataType::Float32 : declared.type, scaleOf(declared), out);
  if (holdsLargeIntegers(declared.type, out)) {
    engine::refuse({"The builtin engine takes whole numbers only up to ", engine::kLargestInputInteger,
                    ", and \"", declared.name, "\" holds a larger one."});
  }
}

void RawNetwork::prepare(ImageView image) {
  if (!picture_) failWithoutPixelOptions(file().header());
  const Placement placement = place(image.size, *picture_);
  reshape({shapeOf(*picture_, placement.canvas)});
  writePicture(image, placement, *picture_, 0);
}

RawOutput RawNetwork::output(size_t index) {
  const TensorInfo& declared = file().header().outputs.at(index);
  const auto& [values, shape] = outputs()[index];
  if (isGivenAsFloat(declared))
    return {DataType::Float32, shape, {reinterpret_cast<const uint8_t*>(values.data()), values.size_bytes()}};
  if (!isBuiltin()) return {declared.type, shape, externalOutput(index)};
  staged_.resize(values.size() * typeSize(declared.type));
  narrowFromFloat(values, declared.type, {}, staged_);
  return {declared.type, shape, staged_};
}

}  // namespace saccade
