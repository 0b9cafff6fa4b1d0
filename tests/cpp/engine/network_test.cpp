#include "base/error.h"
#include "support/networks.h"
#include "support/random.h"

namespace saccade::engine {
namespace {

const Shape kSmall{1, 3, 12, 16};

std::string refusalOf(const onnx::Model& model, const Shape& shape = kSmall) {
  ThreadPool pool;
  try {
    planned(model, shape, pool);
  } catch (const std::runtime_error& error) {
    return error.what();
  }
  return "";
}

void expectRefusal(const onnx::Model& model, const char* words) {
  EXPECT_NE(refusalOf(model).find(words), std::string::npos) << refusalOf(model);
}

onnx::Model oneNode(const char* op, std::vector<Attribute> attributes = {}) {
  ModelWriter w;
  return w.finish({w.node(op, {"x"}, std::move(attributes))});
}

TEST(Network, SaysWhatItDoesNotUnderstand) {
  expectRefusal(oneNode("Det"), "no operator Det");
  expectRefusal(oneNode("Relu", {Attribute::ofInt("novel", 1)}), "attribute novel");
  expectRefusal(oneNode("Softmax", {Attribute::ofFloat("axis", 1)}), "attribute axis has an unexpected type");
  expectRefusal(oneNode("Cast", {Attribute::ofInt("to", 2)}), "integer may be out of range");
  onnx::Model model = oneNode("Relu");
  model.graph.nodes[0].domain = "com.example";
  expectRefusal(model, "com.example.Relu");
  model = oneNode("Relu");
  model.opsets[0].version = 99;
  expectRefusal(model, "not 99");
  model = oneNode("Relu");
  model.opsets.push_back({"", 11});
  expectRefusal(model, "two opsets");
  // Runtimes differ on whether 2 is true.
  expectRefusal(oneNode("ReduceMax", {Attribute::ofInt("keepdims", 2)}), "neither 0 nor 1");
  model = oneNode("Relu");
  model.graph.inputs[0].type = DataType::Uint64;
  expectRefusal(model, "input is uint64");
}

TEST(Network, RefusesTensorsAndArenasPastTheLimit) {
  ThreadPool pool;
  EXPECT_THROW(planned(oneNode("Relu"), {1, 3, 100'000, 100'000}, pool), Error);
  EXPECT_NE(refusalOf(oneNode("Relu"), {1, 3, 8000, 8000}).find("working memory"), std::string::npos);
}

TEST(Network, CountsEachCopyOfAConstantTowardsTheLimitBeforeMakingAny) {
  ModelWriter w;
  const auto weights = w.constant({512, 512, 1, 1}, std::vector<float>(512 * 512));
  std::string x = "x";
  // 800 MiB of filters and 300 MiB of tensors: each would fit alone.
  for (int layer = 0; layer < 800; ++layer) x = w.node("Conv", {x, weights});
  EXPECT_NE(refusalOf(w.finish({x}), {1, 512, 256, 200}).find("weights and working memory"),
            std::string::npos);
}

TEST(Network, LeavesAGraphThatIsCostlyToPlanToAnotherEngine) {
  ModelWriter wide;
  expectRefusal(wide.finish({wide.concat(std::vector<std::string>(400'000, "x"), 1)}), "too many nodes");
  ModelWriter filled;
  const auto zeros = filled.node("ConstantOfShape", {filled.ints({1 << 13, 1 << 13})});
  expectRefusal(filled.finish({filled.node("Sigmoid", {zeros})}), "too many constants");
}

TEST(Network, GivesTheSameAfterResizingAsWhenCompiledForThatSize) {
  const onnx::Model model = Head().model();
  ThreadPool pool;
  const auto resized = planned(model, kSmall, pool);
  for (const Shape& shape : {Shape{1, 3, 40, 52}, Shape{2, 3, 9, 7}, Shape{1, 3, 48, 36}}) {
    resized->plan({{shape, true}});
    EXPECT_EQ(runOnNoise(*resized, 1), runOnNoise(*planned(model, shape, pool), 1));
  }
  const std::vector<float> before = runOnNoise(*resized, 2);
  EXPECT_THROW(resized->plan({{{1, 5, 8, 8}, true}}), Unsupported);
  EXPECT_EQ(runOnNoise(*resized, 2), before);
}

TEST(Network, ComputesPartsOfAConcatInPlaceAndFusesEpilogues) {
  ModelWriter w;
  const auto halves = w.split(w.silu(w.conv("x", 3, 8, 1)), 1, {4, 4});
  const auto residual = w.node("Add", {halves[1], w.silu(w.conv(halves[1], 4, 4, 3))});
  const onnx::Model model =
      w.finish({w.transpose(w.conv(w.concat({halves[0], halves[1], residual}, 1), 12, 8, 1), {0, 2, 3, 1})});
  ThreadPool pool;
  const auto network = planned(model, kSmall, pool);
  runOnNoise(*network, 1);
  const std::vector<LayerTime> steps = network->profile(0);
  ASSERT_EQ(steps.size(), 3U);
  EXPECT_EQ(steps[2].flops, 2 * 12 * 8 * 12 * 16);
}

TEST(Network, TakesNodesInAnyOrderButNoCycle) {
  const onnx::Model sorted = Head().model();
  onnx::Model model = sorted;
  std::ranges::reverse(model.graph.nodes);
  ThreadPool pool;
  EXPECT_EQ(runOnNoise(*planned(model, kSmall, pool), 1), runOnNoise(*planned(sorted, kSmall, pool), 1));
  model.graph.nodes.back().inputs[0] = model.graph.outputs[0].name;
  expectRefusal(model, "nothing computes");
}

TEST(Network, LeavesEmptySlicesOutOfAConcat) {
  ModelWriter w;
  const auto parts = w.split(w.transpose("x", {0, 2, 3, 1}), 3, {3, 0});
  const onnx::Model model = w.finish({w.concat({parts[0], w.node("Sigmoid", {parts[1]})}, 3)});
  ThreadPool pool;
  const auto network = planned(model, kSmall, pool);
  EXPECT_EQ(runOnNoise(*network, 1), Random(1).reals(network->input(0).size()));
}

}  // namespace
}  // namespace saccade::engine
