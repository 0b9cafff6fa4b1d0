#include "engine/graph/graph.h"
#include "support/networks.h"
#include "support/random.h"

namespace saccade::engine {
namespace {

TEST(Constant, KeepsEachChannelsScaleThroughViews) {
  const std::array<uint8_t, 6> codes{1, 2, 3, 4, 5, 6};
  const Constant real =
      Constant{codes.data(), DataType::Uint8, Layout::rowMajor({2, 3})}.dequantized({{10, 1}, {0.5F, 2}}, 0);
  EXPECT_EQ(real.floats(), (std::vector<float>{0, 10, 20, 1, 1.5F, 2}));
  EXPECT_EQ(real.transposed({1, 0}).sliced(0, 1, 2).floats(), (std::vector<float>{10, 1.5F, 20, 2}));
  EXPECT_EQ(real.reshaped({2, 3, 1})->at(4), 1.5);
  EXPECT_FALSE(real.reshaped({6}));
}

TEST(Constant, StaysInTheFileThroughTransposingSlicingAndBroadcasting) {
  const std::vector<float> file(24);
  const Bytes bytes(reinterpret_cast<const uint8_t*>(file.data()), file.size() * sizeof(float));
  Graph graph;
  Node* weights =
      graph.transpose(graph.reshape(graph.stored({24}, DataType::Float32, bytes), {4, 6}), {1, 0});
  const Node* view = graph.expand(graph.slice(weights, 0, 2, 3), {1 << 20, 3, 4});
  EXPECT_EQ(view->constant().bytes, bytes.data());
  EXPECT_EQ(view->constant().distinct().layout.count(), 12);
}

TEST(Constant, CountsNoWeightsTowardsTheLimitOfFolding) {
  constexpr int kWidth = 512;
  ModelWriter w;
  const auto weights = w.constant({kWidth, kWidth}, std::vector<float>(kWidth * kWidth));
  std::string x =
      w.node("LayerNormalization", {w.transpose("x", {0, 2, 3, 1}), w.constant({1}, std::vector{1.F})});
  // 50 million weights in all.
  for (int layer = 0; layer < 200; ++layer) x = w.node("MatMul", {x, w.transpose(weights, {1, 0})});
  const onnx::Model model = w.finish({x});
  ThreadPool pool;
  EXPECT_TRUE(planned(model, {1, kWidth, 8, 8}, pool)->readsModel());
}

}  // namespace
}  // namespace saccade::engine
