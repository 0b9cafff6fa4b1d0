#include <algorithm>
#include <cstring>
#include <random>

#include "model/families/family.h"
#include "models.h"
#include "pipeline/pipeline.h"

namespace saccade::fuzz {
namespace {

constexpr double kMostElements = 40'000;

Task anyTask(Choices& choices) {
  return static_cast<Task>(choices.below(static_cast<int>(Task::Restore) + 1));
}

SpecOptions someOptions(Choices& choices) {
  SpecOptions options;
  const auto size = [&] { return static_cast<int>(choices.mostly(32)); };
  if (!choices.rarely()) options.pixels.bgr = false;  // a bare classifier needs one such option
  const auto rows = families();
  for (int count = choices.pick({0, 0, 1, 2}); count > 0; --count) {
    switch (choices.below(10)) {
      case 0: options.wanted = anyTask(choices); break;
      case 1: options.task = anyTask(choices); break;
      case 2: options.family = choices.among(rows)->name; break;
      case 3:
        options.labels = GivenLabels{
            {{0, choices.coin() ? "a" : ""}, {static_cast<int>(choices.mostly(1)), "b"}}, choices.coin()};
        break;
      case 4: options.labels = GivenLabels{cocoLabels()}; break;
      case 5: options.inputSize = {size(), size()}; break;
      case 6: options.kptShape = {{static_cast<int>(choices.mostly(2)), choices.between(2, 3)}}; break;
      case 7: options.pixels.std = {{choices.real(), choices.real(), choices.real()}}; break;
      case 8: options.pixels.resize = static_cast<Resize>(choices.below(4)); break;
      default: options.applySoftmax = choices.coin();
    }
  }
  return options;
}

// What an engine gives need not have the shape that the file declares.
bool giveOutput(Pipeline& pipeline, size_t index, const TensorInfo& declared, Choices& choices) {
  Shape shape = declared.shape;
  double count = 1;
  for (int64_t& size : shape) {
    if (size == kDynamic || choices.rarely()) size = choices.pick({1, 0, 4, 6, 7, 8, 21, 32});
    count *= static_cast<double>(std::max<int64_t>(size, 1));
  }
  if (count > kMostElements) return false;
  const std::span<uint8_t> bytes = pipeline.outputBuffer(index, shape);
  std::vector<float> palette(choices.between(1, 12));
  for (float& value : palette) value = choices.coin() ? choices.real() / 4 : choices.real() * 8;
  std::minstd_rand bits(choices.between(1, 256));
  for (size_t at = 0; at < bytes.size(); at += sizeof(float)) {
    const float value = palette[bits() % palette.size()];
    const auto whole = static_cast<uint32_t>(at % 8 == 0 ? bits() % 3 : 0);
    const void* source = declared.type == DataType::Int64 ? static_cast<const void*>(&whole) : &value;
    std::memcpy(&bytes[at], source, std::min(sizeof(float), bytes.size() - at));
  }
  return true;
}

}  // namespace

void predict(ModelFile& file, Choices& choices) {
  Pipeline pipeline(file, someOptions(choices));
  const ModelSpec& spec = pipeline.spec();
  const InputSpec& input = spec.input;
  if (3.0 * input.batch * input.size.width * input.size.height > kMostElements) return;

  pipeline.useExternal();
  Image picture;
  std::ranges::fill(picture.reset({choices.pick({24, 1, 3, 70}), choices.pick({16, 1, 90})}, 3), 100);
  pipeline.prepare(picture.view(), 0);
  for (size_t index = 0; index < file.header().outputs.size(); ++index) {
    if (!giveOutput(pipeline, index, file.header().outputs[index], choices)) return;
  }
  pipeline.acceptOutputs();
  DecodeOptions options = spec.defaults;
  if (choices.coin()) options.confThreshold = static_cast<float>(choices.below(5)) / 4;
  options.agnostic = choices.coin();
  if (choices.rarely()) options.classes = {{0, 2}};
  static_cast<void>(pipeline.decode(0, options));
}

}  // namespace saccade::fuzz
