#include "model/onnx/onnx.h"

#include <gtest/gtest.h>

#include <protozero/pbf_writer.hpp>

#include "base/error.h"
#include "model/header.h"

namespace saccade {
namespace {

using onnx::Attribute;

Bytes bytesOf(const std::string& text) {
  return {reinterpret_cast<const uint8_t*>(text.data()), text.size()};
}

std::string codeOf(const std::string& file) {
  try {
    detectFormat(bytesOf(file));
    const onnx::Model model = onnx::read(bytesOf(file));
    headerOf(model);
    onnx::write(model);
  } catch (const Error& error) {
    return error.code;
  }
  return "";
}

onnx::Model halfModel() {
  onnx::Model model{.irVersion = 8, .opsets = {{"", 17}}};
  model.graph.inputs = {{"images", DataType::Float16, {kDynamic, 3, kDynamic, 8}, {"batch", "", "", ""}}};
  model.graph.outputs = {{"out", DataType::Float16, {}}};
  model.graph.initializers = {{"half", DataType::Float16, {2}, {}, {0x00, 0x38, 0x00, 0xc0}}};
  model.graph.nodes = {
      {"Mul", {"images", "half"}, {"scaled"}},
      {"Softmax", {"scaled"}, {"soft"}, {Attribute::ofInt("axis", -1), Attribute::ofFloat("f", 2)}},
      {"Cast", {"soft"}, {"out"}, {Attribute::ofInt("to", 10), Attribute::ofInts("list", {0, 5})}}};
  return model;
}

TEST(Onnx, ReadsWhatItWrote) {
  onnx::Model original = halfModel();
  original.metadata = {{"names", "{0: 'a'}"}};
  const std::string file = onnx::write(original);
  const onnx::Model model = onnx::read(bytesOf(file));
  const ModelHeader header = headerOf(model);
  EXPECT_EQ(header.inputs.at(0).shape, (Shape{kDynamic, 3, kDynamic, 8}));
  EXPECT_EQ(header.metadata.at("names"), "{0: 'a'}");
  EXPECT_TRUE(header.halfWeights);
  EXPECT_TRUE(header.endsInSoftmax);
  EXPECT_EQ(model.graph.nodes.at(1).intOr("axis", 0), -1);
  EXPECT_EQ(model.graph.nodes.at(1).floatOr("f", 0), 2);
  EXPECT_EQ(model.graph.nodes.at(2).intsOr("list"), (Shape{0, 5}));
  EXPECT_EQ(onnx::write(model), file);
}

TEST(Onnx, KeepsFieldsThatItDoesNotRead) {
  std::string file = onnx::write(halfModel());
  protozero::pbf_writer(file).add_string(6, "a doc string");
  EXPECT_NE(onnx::write(onnx::read(bytesOf(file))).find("a doc string"), std::string::npos);
}

TEST(Onnx, InitializersAreNoInputs) {
  onnx::Model model = halfModel();
  model.graph.inputs.insert(model.graph.inputs.begin(), {"half", DataType::Float16, {2}});
  const std::string file = onnx::write(model);
  const ModelHeader header = headerOf(onnx::read(bytesOf(file)));
  ASSERT_EQ(header.inputs.size(), 1U);
  EXPECT_EQ(header.inputs[0].name, "images");
}

TEST(Onnx, WidensWeightsValuesAndCasts) {
  onnx::Model model = halfModel();
  EXPECT_TRUE(onnx::widenHalf(model));
  EXPECT_EQ(model.graph.initializers[0].type, DataType::Float32);
  EXPECT_EQ(model.graph.initializers[0].floats(), (std::vector<float>{0.5, -2}));
  EXPECT_EQ(model.graph.inputs[0].type, DataType::Float32);
  EXPECT_EQ(model.graph.nodes[2].intOr("to", 0), 1);
  EXPECT_FALSE(onnx::widenHalf(model));
}

TEST(Onnx, AttachesWeightsOnlyFromInsideTheirFile) {
  const std::string weights("xx\x00\x38\x00\xc0", 6);
  const auto attach = [&](const char* offset) {
    onnx::Model model = halfModel();
    model.graph.initializers[0].owned.clear();
    model.graph.initializers[0].external = {{"location", "w.data"}, {"offset", offset}};
    onnx::attachData(*onnx::externalTensors(model).at("w.data").at(0), bytesOf(weights));
    return model.graph.initializers[0].floats();
  };
  EXPECT_EQ(attach("2"), (std::vector<float>{0.5, -2}));
  for (const char* offset : {"3", "-1", "4294967298", "18446744073709551615", "x", "2x"})
    EXPECT_THROW(attach(offset), Error);
}

TEST(Onnx, EveryPrefixIsCutShort) {
  const std::string file = onnx::write(halfModel());
  for (size_t size = 1; size < file.size(); ++size)
    ASSERT_EQ(codeOf(file.substr(0, size)), "model-truncated") << size;
}

TEST(Onnx, NamesWhatElseAFileIs) {
  EXPECT_EQ(codeOf(""), "model-empty");
  EXPECT_EQ(codeOf("\xef\xbb\xbf\r\n<!DOCTYPE html>"), "model-is-html");
  EXPECT_EQ(codeOf("version https://git-lfs.github.com/spec/v1\n"), "model-is-lfs-pointer");
  EXPECT_EQ(codeOf("PK\3\4archive/data.pkl"), "model-is-checkpoint");
  EXPECT_EQ(codeOf("\x1f\x8b\x08"), "model-is-compressed");
  EXPECT_EQ(codeOf("\xff\xd8\xff\xe0"), "model-format-unknown");
}

TEST(Onnx, RefusesDeepNesting) {
  onnx::Model model = halfModel();
  for (int depth = 0; depth < 40; ++depth) {
    onnx::Graph inner = model.graph;
    model.graph.nodes = {
        {"If", {"c"}, {"out"}, {{.name = "then", .kind = Attribute::Kind::Graph, .graphs = {inner}}}}};
  }
  EXPECT_EQ(codeOf(onnx::write(model)), "model-too-large");
}

}  // namespace
}  // namespace saccade
