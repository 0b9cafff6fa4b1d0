#include "model/tflite/tflite.h"

#include <gtest/gtest.h>
#include <tflite_generated.h>

#include <array>

#include "base/error.h"

namespace saccade {
namespace {

using tflite::TensorType;
using Ints = std::vector<int32_t>;

constexpr size_t kWeightsAt = 1024;
constexpr std::string_view kWeights = "weights!";

// input -> SOFTMAX -> int8 -> DEQUANTIZE -> float32, with one buffer that lies after the FlatBuffer.
std::vector<uint8_t> smallModel(TensorType inputType = TensorType::Int8,
                                const Ints& signature = {-1, 1, 4, 3}) {
  flatbuffers::FlatBufferBuilder builder;
  const Ints shape{1, 1, 4, 3};
  const auto tensor = [&](const char* name, TensorType type, float scale, int64_t zeroPoint) {
    const std::vector scales{scale};
    const std::vector zeroPoints{zeroPoint};
    const auto parameters = tflite::CreateQuantizationParametersDirect(builder, &scales, &zeroPoints);
    return tflite::CreateTensorDirect(builder, &shape, type, 0, name, parameters, false, 0, &signature);
  };
  const std::vector tensors{tensor("in", inputType, 0.5F, -3),
                            tensor("scores", TensorType::Int8, 0.25F, -128),
                            tensor("out", TensorType::Float32, 0, 0)};
  const std::array<Ints, 3> only{Ints{0}, Ints{1}, Ints{2}};
  const std::vector operators{tflite::CreateOperatorDirect(builder, 0, &only.at(0), &only.at(1)),
                              tflite::CreateOperatorDirect(builder, 1, &only.at(1), &only.at(2))};
  const Ints outputs{2, 1};
  const std::vector graphs{
      tflite::CreateSubGraphDirect(builder, &tensors, &only.at(0), &outputs, &operators)};
  const std::vector codes{tflite::CreateOperatorCode(builder, 25), tflite::CreateOperatorCode(builder, 6)};
  const std::vector buffers{tflite::CreateBuffer(builder),
                            tflite::CreateBuffer(builder, 0, kWeightsAt, kWeights.size())};
  tflite::FinishModelBuffer(builder, tflite::CreateModelDirect(builder, 3, &codes, &graphs, &buffers));
  std::vector<uint8_t> file(builder.GetBufferPointer(), builder.GetBufferPointer() + builder.GetSize());
  file.resize(kWeightsAt);
  file.insert(file.end(), kWeights.begin(), kWeights.end());
  return file;
}

std::string failureOf(const std::vector<uint8_t>& file) {
  try {
    withRunnableBoundary(file);
  } catch (const Error& error) {
    return error.code;
  }
  return "";
}

TEST(Tflite, ReadsTheBoundary) {
  const ModelHeader header = readTfliteHeader(smallModel());
  ASSERT_EQ(header.inputs.size(), 1U);
  EXPECT_EQ(header.inputs[0].name, "in");
  EXPECT_EQ(header.inputs[0].type, DataType::Int8);
  EXPECT_EQ(header.inputs[0].shape, (Shape{1, 1, 4, 3}));
  EXPECT_EQ(header.inputs[0].quantization.scale, 0.5F);
  EXPECT_EQ(header.inputs[0].quantization.zeroPoint, -3);
  ASSERT_EQ(header.outputs.size(), 2U);
  EXPECT_EQ(header.outputs[0].type, DataType::Float32);
  EXPECT_EQ(header.outputs[0].quantization.scale, 0.25F);
  EXPECT_TRUE(header.quantized);
  EXPECT_TRUE(header.endsInSoftmax);
}

TEST(Tflite, WrapsOnlyInt8TensorsAndKeepsTheirOrder) {
  const std::vector<uint8_t> file = withRunnableBoundary(smallModel());
  const ModelHeader header = readTfliteHeader(file);
  EXPECT_EQ(header.inputs[0].type, DataType::Uint8);
  EXPECT_EQ(header.inputs[0].shape, (Shape{1, 1, 4, 3}));
  EXPECT_EQ(header.outputs[0].name, "out");
  EXPECT_EQ(header.outputs[1].type, DataType::Uint8);

  const tflite::Model& model = *tflite::GetModel(file.data());
  std::vector<Ints> steps;
  for (const tflite::Operator* step : *model.subgraphs()->Get(0)->operators()) {
    steps.push_back(
        {static_cast<int32_t>(step->opcode_index()), step->inputs()->Get(0), step->outputs()->Get(0)});
  }
  EXPECT_EQ(steps, (std::vector<Ints>{{2, 3, 0}, {0, 0, 1}, {1, 1, 2}, {2, 1, 4}}));
}

TEST(Tflite, WeightsAfterTheFlatBufferAreStillFoundAndAligned) {
  const std::vector<uint8_t> file = withRunnableBoundary(smallModel());
  const auto offset = static_cast<size_t>(tflite::GetModel(file.data())->buffers()->Get(1)->offset());
  EXPECT_EQ(offset % 64, 0U);
  EXPECT_EQ(std::string_view(reinterpret_cast<const char*>(&file.at(offset)), kWeights.size()), kWeights);
}

TEST(Tflite, RefusesWhatLitertJsCannotExchange) {
  EXPECT_EQ(failureOf(smallModel(TensorType::Int16)), "model-unsupported");
  EXPECT_EQ(failureOf(smallModel(TensorType::Float32, {1, -1, 4, 3})), "model-unsupported");
}

TEST(Tflite, RefusesAFileCutAnywhere) {
  const std::vector<uint8_t> file = smallModel();
  for (auto end = file.begin(); end != file.end(); ++end)
    ASSERT_EQ(failureOf({file.begin(), end}), "model-truncated");
}

TEST(Tflite, MetadataReadsTheSameFromJsonAndPython) {
  const Metadata expected{{"imgsz", "[32, 64]"}, {"task", "detect"}};
  EXPECT_EQ(parseMetadata("{\r\n\"task\": \"detect\", \"imgsz\": [32, 64], \"size\": null}\r\n"), expected);
  EXPECT_EQ(parseMetadata("{'task': 'detect', 'imgsz': [32, 64], 'size': None}"), expected);
  for (const char* other : {"", "[1]", "{'task': 'detect'", "<html>"})
    EXPECT_FALSE(parseMetadata(other)) << other;
}

}  // namespace
}  // namespace saccade
