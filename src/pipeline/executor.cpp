#include "pipeline/executor.h"

#include <algorithm>

#include "base/error.h"
#include "pipeline/elements.h"
#include "pipeline/fused_network.h"

namespace saccade {

void Executor::expect(std::vector<engine::InputShape> shapes, bool areFinal) {
  shapes_ = std::move(shapes);
  isPlanned_ = true;
  shapesAreFinal_ = areFinal;
}

std::unique_ptr<engine::Network> Executor::open(engine::ThreadPool& pool, int threads) const {
  const ModelHeader& header = file_.header();
  for (const auto* tensors : {&header.inputs, &header.outputs}) {
    for (const TensorInfo& tensor : *tensors) {
      if (reader_ == Reader::Decoder || convertsToFloat(tensor.type)) continue;
      engine::refuse({"The builtin engine does not exchange ", typeName(tensor.type), " tensors."});
    }
  }
  if (file_.onnx() == nullptr) return engine::Network::open(file_.bytes(), pool, threads);
  if (const auto kind = header.metadata.find("ovs.kind");
      kind != header.metadata.end() && !kind->second.empty())
    return openFusedNetwork(*file_.onnx(), pool, threads, reader_ == Reader::User);
  return engine::Network::open(*file_.onnx(), pool, threads);
}

std::string Executor::useBuiltin(engine::ThreadPool& pool, int threads) {
  try {
    std::unique_ptr<engine::Network> network = open(pool, threads);
    if (isPlanned_) network->plan(shapes_);
    network_ = std::move(network);
  } catch (const engine::Unsupported& reason) {
    return reason.what();
  } catch (const Error& error) {
    // Quantised weights grow fourfold here, and stay as they are on the other engines.
    if (!file_.header().quantized || std::string_view(error.code) != "model-too-large") throw;
    return error.what();
  }
  outputs_.resize(file_.header().outputs.size());
  if (shapesAreFinal_ && !network_->readsModel()) file_.dropContents();
  return "";
}

void Executor::useExternal() {
  const ModelHeader& header = file_.header();
  feeds_.clear();
  for (const TensorInfo& input : header.inputs) feeds_.push_back({input.name, input.type});
  outputs_.resize(header.outputs.size());
  views_.resize(header.outputs.size());
  file_.dropContents();
}

void Executor::reshape(const std::vector<engine::InputShape>& shapes) {
  if (network_) return plan(shapes);
  for (size_t index = 0; index < feeds_.size(); ++index) {
    Feed& feed = feeds_[index];
    feed.shape = shapes.at(index).shape;
    feed.bytes.resize(elementCount(feed.shape) * typeSize(feed.type));
  }
}

void Executor::plan(const std::vector<engine::InputShape>& shapes) {
  if (isPlanned_ && shapes == shapes_) return;
  isPlanned_ = false;
  network_->plan(shapes);
  shapes_ = shapes;
  isPlanned_ = true;
}

std::span<uint8_t> Executor::input(size_t index) {
  return network_ ? bytesOfFloats(network_->input(index)) : feeds_.at(index).bytes;
}

void Executor::writePicture(ImageView image, const Placement& placement, InputSpec spec, int slot) {
  if (network_) spec.layout = AxisOrder::Nhwc;
  // The graph may have been widened since the spec was read.
  spec.type = file_.header().inputs[0].type;
  spec.writesFloats = network_ != nullptr;
  const std::span<uint8_t> batch = input(0);
  const size_t slotSize = batch.size() / spec.batch;
  // Slots that get no picture must not hold an earlier run's activations.
  if (slot == 0) std::ranges::fill(batch.subspan(slotSize), 0);
  preprocessor_.run(image, placement, spec, batch.subspan(slot * slotSize, slotSize));
}

engine::InputShape Executor::shapeOf(const InputSpec& spec, Size canvas) {
  if (spec.layout == AxisOrder::Nhwc) return {{spec.batch, canvas.height, canvas.width, spec.channels}};
  return {{spec.batch, spec.channels, canvas.height, canvas.width}, true};
}

void Executor::run(float scoreFloor, int scoreCount) {
  const std::span<const TensorView> given = network_->run(scoreFloor, scoreCount);
  views_.assign(given.begin(), given.end());
  // ONNX's integers carry no scale of their own, so the engine gives them as they are.
  if (file_.header().format != ModelFormat::Onnx) return;
  for (size_t index = 0; index < views_.size(); ++index) {
    const TensorInfo& declared = file_.header().outputs[index];
    if (!isQuantized(declared)) continue;
    std::vector<float>& values = outputs_[index].values;
    values.assign(views_[index].values.begin(), views_[index].values.end());
    const auto [scale, zeroPoint] = declared.quantization;
    for (float& value : values) value = (value - static_cast<float>(zeroPoint)) * scale;
    views_[index].values = values;
  }
}

std::vector<engine::LayerTime> Executor::profile(float scoreFloor, int scoreCount) {
  return network_->profile(scoreFloor, scoreCount);
}

std::span<uint8_t> Executor::outputBuffer(size_t index, const Shape& shape) {
  Output& output = outputs_.at(index);
  const TensorInfo& declared = file_.header().outputs[index];
  const size_t count = elementCount(shape);
  output.values.resize(reader_ == Reader::Decoder || isGivenAsFloat(declared) ? count : 0);
  views_[index] = {output.values, shape};
  if (declared.type == DataType::Float32) return bytesOfFloats(output.values);
  output.stored.resize(count * typeSize(declared.type));
  return output.stored;
}

void Executor::acceptOutputs() {
  for (size_t index = 0; index < outputs_.size(); ++index) {
    const TensorInfo& declared = file_.header().outputs[index];
    Output& output = outputs_[index];
    if (declared.type == DataType::Float32 || output.values.empty()) continue;
    widenToFloat(output.stored, declared.type, scaleOf(declared), output.values);
  }
}

}  // namespace saccade
