// Small files that declare large things, and sizes that wrap around in wasm's 32 bits.
#include "base/limits.h"

#include <gtest/gtest.h>

#include <cmath>
#include <protozero/buffer_string.hpp>
#include <protozero/varint.hpp>

#include "compose/stage.h"
#include "fuzz/models.h"
#include "fuzz/tflite_file.h"
#include "model/literal.h"
#include "model/spec.h"

namespace saccade {
namespace {

using fuzz::bytesOf;
using testing::IsSubstring;

// "code: message", or nothing.
std::string refusalOf(auto work) {
  try {
    work();
  } catch (const Error& error) {
    return concat({error.code, ": ", error.what()});
  }
  return "";
}

std::string refusalOfFile(const std::string& bytes) {
  return refusalOf([&] {
    ModelFile file;
    fuzz::addFile(file, bytesOf(bytes));
    file.parse();
    resolveSpec(file.header(), nullptr, {});
  });
}

std::string refusalOfModel(const onnx::Model& model) { return refusalOfFile(onnx::write(model)); }

std::string fieldOfLength(char key, uint64_t length) {
  std::string field(1, key);
  protozero::add_varint_to_buffer(&field, length);
  return field;
}

TEST(Limits, AFieldLengthThatWrapsAroundIsCutShort) {
  const std::string file = onnx::write(fuzz::smallClassifier(0));
  ASSERT_EQ(refusalOfFile(file), "");
  // Going back by the field's own six bytes would read it for ever.
  for (const uint64_t length : {0xffff'fffaULL, 0xffff'ffffULL, 0x1'0000'0000ULL, ~0ULL}) {
    for (const char key : {'\x12', '\x32', '\x3a'})
      EXPECT_PRED_FORMAT2(IsSubstring, "model-truncated", refusalOfFile(file + fieldOfLength(key, length)));
    onnx::Model fused;
    EXPECT_THROW(compose::mergeDefinitions(fused, {.functions = {fieldOfLength('\x22', length)}}), Error);
  }
}

TEST(Limits, NoTensorsBytesOverflow) {
  EXPECT_EQ(elementCount({1 << 14, 1 << 14}) * typeSize(DataType::Int64), size_t{1} << 31);
  for (const Shape& shape : {Shape{1 << 15, 1 << 15}, {1 << 16, 1 << 16}, {int64_t{1} << 32}, {INT64_MAX, 2}})
    EXPECT_PRED_FORMAT2(IsSubstring, "limit of 1073741824 bytes", refusalOf([&] { elementCount(shape); }));
  EXPECT_PRED_FORMAT2(IsSubstring, "model-invalid", refusalOf([] { elementCount({-2, -2}); }));
}

TEST(Limits, AnOutputPastTheLimitIsRefusedFromTheHeader) {
  onnx::Model model = fuzz::smallClassifier(0);
  model.graph.outputs[0].shape = {kDynamic, 3, 1 << 14, 1 << 14};
  EXPECT_PRED_FORMAT2(IsSubstring, "limit of 1073741824 bytes", refusalOfModel(model));
}

TEST(Limits, NamesTheOneThatAnOnnxFileIsPast) {
  const auto refusalAfter = [](auto change) {
    onnx::Model model = fuzz::smallClassifier(0);
    change(model);
    return refusalOfModel(model);
  };
  using onnx::Model;
  EXPECT_PRED_FORMAT2(IsSubstring, "64 axes",
                      refusalAfter([](Model& m) { m.graph.inputs[0].shape.resize(65, 1); }));
  EXPECT_PRED_FORMAT2(IsSubstring, "64 axes",
                      refusalAfter([](Model& m) { m.graph.initializers[0].shape.resize(65); }));
  EXPECT_PRED_FORMAT2(IsSubstring, "1024 inputs",
                      refusalAfter([](Model& m) { m.graph.outputs.resize(1025); }));
  EXPECT_PRED_FORMAT2(IsSubstring, "operator sets", refusalAfter([](Model& m) { m.opsets.resize(1025); }));
  EXPECT_PRED_FORMAT2(IsSubstring, "4096 weight files", refusalAfter([](Model& m) {
                        for (int i = 0; i <= limits::kWeightFiles; ++i)
                          m.graph.initializers.push_back({.external = {{"location", std::to_string(i)}}});
                      }));
}

TEST(Limits, NamesTheOneThatATfliteFileIsPast) {
  const TensorInfo picture{"in", DataType::Float32, {1, 8, 8, 3}};
  const auto refusalWith = [&](const std::vector<TensorInfo>& outputs) {
    return refusalOfFile(fuzz::tfliteFile({picture}, outputs, true));
  };
  EXPECT_PRED_FORMAT2(IsSubstring, "64 axes", refusalWith({{"out", DataType::Float32, Shape(65, 1)}}));
  EXPECT_PRED_FORMAT2(IsSubstring, "1024 inputs or outputs", refusalWith(std::vector(1025, picture)));
}

TEST(Limits, WeightsThatShareTheirBytesCountEachTime) {
  constexpr int kMebibyte = 1 << 20;
  onnx::Model model = fuzz::smallClassifier(0);
  model.graph.initializers.resize(
      1100, {.type = DataType::Uint8, .shape = {kMebibyte}, .external = {{"location", "w"}}});
  ModelFile file;
  fuzz::addFile(file, bytesOf(onnx::write(model)));
  file.parse();
  file.addFile(kMebibyte);
  EXPECT_PRED_FORMAT2(IsSubstring, "limit of 1073741824 bytes", refusalOf([&] { file.attachWeights("w"); }));
}

TEST(Limits, AStrideThatWouldWrapAroundIsRefused) {
  onnx::Model model = fuzz::smallClassifier(0);
  model.graph.nodes[0].attributes = {onnx::Attribute::ofInts("strides", {INT64_MIN, 1}),
                                     onnx::Attribute::ofText("auto_pad", "SAME_UPPER")};
  engine::ThreadPool pool;
  EXPECT_THROW(engine::Network::open(model, pool, 1)->plan({{{1, 3, 32, 32}}}), engine::Unsupported);
}

TEST(Limits, NestedMetadataIsNotCopiedAtEachLevel) {
  const std::optional<Literal> outer = parseLiteral("[[['a'], 2]]");
  EXPECT_EQ(outer->items[0].text, "[['a'], 2]");
  EXPECT_EQ(outer->items[0].items[0].text, "");
  EXPECT_PRED_FORMAT2(IsSubstring, "32 levels", refusalOf([] { parseLiteral(std::string(40, '[')); }));
}

TEST(Limits, NumbersThatAreNotFiniteCountOnlyWhereTheyAreRead) {
  const std::optional<Metadata> entries =
      parseMetadata(R"({"loss": NaN, "best": -Infinity, 'a': [inf, nan]})");
  EXPECT_EQ(entries.value().at("best"), "-Infinity");

  onnx::Model model = fuzz::smallClassifier(0);
  model.metadata = {{"model_family", "resnet"}, {"crop_pct", "NaN"}};
  EXPECT_PRED_FORMAT2(IsSubstring, "metadata-mismatch", refusalOfModel(model));

  model.graph.initializers.push_back(onnx::Tensor::of("nan", {}, std::vector{NAN}));
  model.graph.nodes.back() = {"DequantizeLinear", {"x", "nan", "nan"}, model.graph.nodes.back().outputs};
  EXPECT_PRED_FORMAT2(IsSubstring, "model-invalid", refusalOfModel(model));
}

TEST(Limits, AFusedFilesSideInputsAreFloatsAndItsThresholdsFractions) {
  onnx::Model model{.opsets = {{"", 17}},
                    .metadata = {{"ovs.kind", "detect_classify"}, {"ovs.crop_source", "original"}}};
  for (const char* name : {"images", "source_image", "letterbox_scale", "letterbox_pad"})
    model.graph.inputs.push_back({name, DataType::Float32, {1, 3, 8, 8}});
  for (const char* name : {"boxes", "scores", "classes", "num_detections", "probs"})
    model.graph.outputs.push_back({name});
  ASSERT_EQ(refusalOfModel(model), "");
  model.metadata.emplace_back("ovs.conf_threshold", "nan");
  EXPECT_PRED_FORMAT2(IsSubstring, "metadata-invalid", refusalOfModel(model));
  model.graph.inputs[1].type = DataType::Uint8;
  EXPECT_PRED_FORMAT2(IsSubstring, "head-unsupported", refusalOfModel(model));
}

}  // namespace
}  // namespace saccade
