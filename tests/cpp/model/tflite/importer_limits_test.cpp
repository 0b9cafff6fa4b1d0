// Small TFLite files that ask the engine for large things.
#include <gtest/gtest.h>

#include "base/limits.h"
#include "fuzz/networks.h"
#include "fuzz/tflite_file.h"

namespace saccade::fuzz {
namespace {

constexpr int kConcatenation = 2, kConv = 3, kDequantize = 6, kMaxPool = 17, kRelu = 19, kResize = 23,
              kPad = 34;
constexpr int kTransposeConv = 67, kTile = 69, kRange = 96, kNonMaxSuppression = 120;

// A chain of operators from one input.
class TfliteLimits : public testing::Test {
 protected:
  TfliteLimits() { model.outputs = model.inputs = {model.add({.shape = {1, 4, 4, 4}})}; }

  [[nodiscard]] int last() const { return model.outputs[0]; }
  int ints(const TfliteModel::Ints& values, const Shape& shape) {
    return model.constant(DataType::Int32, shape, values);
  }
  int reals(const Shape& shape) {
    return model.constant(DataType::Float32, shape, std::vector<float>(elementCount(shape), 1));
  }

  void append(int code, TfliteModel::Ints inputs, uint8_t optionsType = 0,
              std::vector<TfliteModel::Option> options = {}) {
    model.outputs = {model.add({})};
    model.operators.push_back({code, std::move(inputs), model.outputs, optionsType, std::move(options)});
  }

  // Whether planning is refused with these words.
  testing::AssertionResult isRefused(const char* words) {
    const std::string file = model.write();
    engine::ThreadPool pool;
    std::vector<engine::InputShape> inputs;
    for (const int index : model.inputs) inputs.push_back({model.tensors[index].shape});
    try {
      engine::Network::open(bytesOf(file), pool, 1)->plan(inputs);
    } catch (const std::exception& error) {
      return testing::IsSubstring("", "", words, error.what());
    }
    return testing::AssertionFailure() << "it is planned";
  }

  TfliteModel model;
};

TEST_F(TfliteLimits, AnInputPastTheLimit) {
  append(kRelu, {last()});
  ASSERT_FALSE(isRefused(""));
  for (const Shape& shape :
       {Shape{1, 1 << 15, 1 << 15, 4}, {1 << 16, 1 << 16}, {INT32_MAX, INT32_MAX, INT32_MAX}}) {
    model.tensors[0].shape = shape;
    EXPECT_TRUE(isRefused("limit of 1073741824 bytes"));
  }
}

TEST_F(TfliteLimits, OperatorsThatEnlarge) {
  const TfliteModel start = model;
  for (const int32_t size : {1 << 14, 1 << 30, INT32_MAX}) {
    SCOPED_TRACE(size);
    const auto refuses = [&] { return isRefused("") << std::exchange(model, start).operators[0].code; };
    append(kResize, {last(), ints({size, size}, {2})});
    EXPECT_TRUE(refuses());
    append(kTile, {last(), ints({1, size, size, 1}, {4})});
    EXPECT_TRUE(refuses());
    append(kPad, {last(), ints({0, 0, size, size, size, size, 0, 0}, {4, 2})});
    EXPECT_TRUE(refuses());
    append(kTransposeConv, {ints({1, size, size, 4}, {4}), reals({4, 1, 1, 4}), last()}, 49,
           {int8_t{0}, size / 4, size / 4});
    EXPECT_TRUE(refuses());
  }
}

TEST_F(TfliteLimits, WindowsPastTheirImage) {
  append(kMaxPool, {last()}, 5, {int8_t{0}, 1, 1, INT32_MAX, INT32_MAX});
  EXPECT_TRUE(isRefused("MAX_POOL_2D"));
  append(kConv, {0, reals({4, 3, 3, 4}), reals({4})}, 1, {int8_t{0}, 1, 1, int8_t{0}, INT32_MAX, INT32_MAX});
  EXPECT_TRUE(isRefused("CONV_2D"));
}

TEST_F(TfliteLimits, WeightsWithFewerBytesThanTheirShape) {
  const int weights = reals({4, 1, 1, 4});
  append(kConv, {last(), weights, reals({4})}, 1, {int8_t{0}, 1, 1});
  ASSERT_FALSE(isRefused(""));
  model.tensors[weights].shape[1] = 1 << 20;
  EXPECT_TRUE(isRefused("CONV_2D"));
}

TEST_F(TfliteLimits, ConstantsThatAreComputedAtLoad) {
  append(kRange, {ints({0}, {}), ints({INT32_MAX}, {}), ints({1}, {})});
  EXPECT_TRUE(isRefused("RANGE"));
}

TEST_F(TfliteLimits, RoomForTooManyDetections) {
  model.tensors[0].shape = {4};
  append(kNonMaxSuppression, {reals({4, 4}), last(), ints({INT32_MAX}, {}), reals({}), reals({})});
  model.operators[0].outputs.push_back(model.add({.type = DataType::Int32}));
  EXPECT_TRUE(isRefused("its count does not fit"));
}

TEST_F(TfliteLimits, OperatorsThatShareOneLongListOfInputs) {
  for (int i = 0; i < 250; ++i) append(kConcatenation, TfliteModel::Ints(10'000), 10, {0});
  EXPECT_TRUE(isRefused("2400000 parts"));
}

TEST_F(TfliteLimits, WeightsThatShareOneLongListOfScales) {
  constexpr int kChannels = 1 << 14;
  const int stored =
      model.constant({"", DataType::Int8, {kChannels}, std::vector<float>(kChannels, 1), Shape(kChannels)},
                     std::vector<uint8_t>(kChannels));
  TfliteModel::Ints parts;
  while (std::ssize(parts) * kChannels <= 1 << 25) {
    append(kDequantize, {model.add(model.tensors[stored])});
    parts.push_back(last());
  }
  append(kConcatenation, parts, 10, {0});
  EXPECT_TRUE(isRefused("DEQUANTIZE"));
}

TEST_F(TfliteLimits, TooManyOperators) {
  append(kRelu, {last()});
  model.operators.resize(limits::kGraphNodes + 1, model.operators[0]);
  EXPECT_TRUE(isRefused("200000"));
}

}  // namespace
}  // namespace saccade::fuzz
