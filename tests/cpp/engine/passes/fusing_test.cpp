// Which steps a graph becomes. That they compute the right values is checked against onnxruntime.
#include "support/networks.h"
#include "support/random.h"

namespace saccade::engine {
namespace {

using Kernels = std::vector<std::string>;

class Fusing : public testing::Test {
 protected:
  static constexpr int kWidth = 16;

  std::string number(float value) { return w.constant({}, std::vector{value}); }
  std::string weights(const Shape& shape) { return w.constant(shape, random_.reals(elementCount(shape))); }
  std::string tokens() { return w.reshape(w.transpose("x", {0, 2, 3, 1}), {1, -1, kWidth}); }

  std::string dense(const std::string& x) {
    return w.node("Add", {weights({kWidth}), w.node("MatMul", {x, weights({kWidth, kWidth})})});
  }

  std::string gelu(const std::string& x, float divisor) {
    const auto curve = w.node("Add", {w.node("Erf", {w.node("Div", {x, number(divisor)})}), number(1)});
    return w.node("Mul", {w.node("Mul", {x, curve}), number(0.5F)});
  }

  std::string rounded(const std::string& x, float scale) {
    const auto step = number(scale);
    return w.node("DequantizeLinear", {w.node("QuantizeLinear", {x, step}), step});
  }

  // The first word of each step's kernel.
  Kernels kernelsOf(const std::string& output) {
    const onnx::Model model = w.finish({output});
    ThreadPool pool;
    const auto network = planned(model, {1, kWidth, 4, 6}, pool);
    runOnNoise(*network, 1);
    Kernels kernels;
    for (const LayerTime& step : network->profile())
      kernels.push_back(step.kernel.substr(0, step.kernel.find(' ')));
    return kernels;
  }

  ModelWriter w;

 private:
  Random random_{2};
};

TEST_F(Fusing, ADenseLayerTakesItsBiasActivationAndResidual) {
  const auto x = tokens();
  EXPECT_EQ(kernelsOf(w.node("Add", {x, gelu(dense(x), 1.4142135F)})), Kernels{"direct"});
}

TEST_F(Fusing, ACurveThatIsNearlyAGeluStaysAsItIs) {
  EXPECT_EQ(kernelsOf(gelu(tokens(), 1.42F)), Kernels(4, "combine"));
}

TEST_F(Fusing, ASliceThatTurnsOutConstantIsNoActivationsInput) {
  const auto joined = w.concat({weights({1, kWidth, 4, 6}), "x"}, 1);
  const auto part = w.split(joined, 1, {kWidth, kWidth})[0];
  EXPECT_FALSE(kernelsOf(gelu(part, 1.42F)).empty());
}

TEST_F(Fusing, ALayerNormalizationThatIsSpelledOutIsOneStep) {
  const auto mean = [&](const std::string& x) {
    return w.node("ReduceMean", {x}, {Attribute::ofInts("axes", {-1})});
  };
  const auto x = tokens();
  const auto centred = w.node("Sub", {x, mean(x)});
  const auto deviation =
      w.node("Sqrt", {w.node("Add", {mean(w.node("Pow", {centred, number(2)})), number(1e-5F)})});
  const auto scaled = w.node("Mul", {w.node("Div", {centred, deviation}), weights({kWidth})});
  EXPECT_EQ(kernelsOf(w.node("Add", {scaled, weights({kWidth})})), Kernels{"normalize"});
}

TEST_F(Fusing, AttentionIsOneStepAndItsHeadsAreNeverCopied) {
  const auto heads = w.reshape(tokens(), {1, -1, 2, kWidth / 2});
  const auto queries = w.node("Mul", {w.transpose(heads, {0, 2, 1, 3}), number(0.5F)});
  const auto scores =
      w.node("Add", {w.node("MatMul", {queries, w.transpose(heads, {0, 2, 3, 1})}), weights({2, 24, 24})});
  const auto mixed = w.node("MatMul", {w.node("Softmax", {scores}), w.transpose(heads, {0, 2, 1, 3})});
  EXPECT_EQ(kernelsOf(dense(w.reshape(w.transpose(mixed, {0, 2, 1, 3}), {1, -1, kWidth}))),
            (Kernels{"attention", "direct"}));
}

TEST_F(Fusing, ALayerTakesAQuantisedActivationWithAllItsRoundings) {
  const auto sums = rounded(w.conv("x", kWidth, kWidth, 1), 0.1F);
  const auto activated = rounded(w.node("Mul", {sums, rounded(w.node("Sigmoid", {sums}), 1.F / 256)}), 0.05F);
  EXPECT_EQ(kernelsOf(w.transpose(activated, {0, 2, 3, 1})), Kernels{"direct"});
}

TEST_F(Fusing, TransposesAndPadsAroundLayersCostNothing) {
  const auto channelsLast = [&](const std::string& x) { return w.transpose(x, {0, 2, 3, 1}); };
  const auto first = w.silu(channelsLast(w.conv("x", kWidth, kWidth, 1)));
  const auto padded = w.node("Pad", {w.transpose(first, {0, 3, 1, 2}), w.ints({0, 0, 1, 0, 0, 0, 0, 2})});
  EXPECT_EQ(kernelsOf(w.node("Relu", {channelsLast(w.conv(padded, kWidth, kWidth, 1))})),
            Kernels(2, "direct"));
}

}  // namespace
}  // namespace saccade::engine
