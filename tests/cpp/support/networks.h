#pragma once

#include <algorithm>
#include <cmath>

#include "engine/network.h"
#include "support/seeded.h"

namespace saccade::engine {

using onnx::Attribute;

// Writes small ONNX models with seeded weights. The input is "x", of any size.
class ModelWriter {
 public:
  ModelWriter() {
    model_.opsets = {{"", 17}};
    model_.graph.inputs = {{"x", DataType::Float32, Shape(4, kDynamic)}};
  }

  template <class Element>
  std::string constant(const Shape& shape, const std::vector<Element>& values) {
    return model_.graph.initializers.emplace_back(onnx::Tensor::of(newName(), shape, values)).name;
  }

  std::string ints(const Shape& values) { return constant({std::ssize(values)}, values); }

  std::vector<std::string> several(int count, const char* op, std::vector<std::string> inputs,
                                   std::vector<Attribute> attributes = {}) {
    std::vector<std::string> outputs(count);
    for (std::string& output : outputs) output = newName();
    model_.graph.nodes.push_back({op, std::move(inputs), outputs, std::move(attributes)});
    return outputs;
  }

  std::string node(const char* op, std::vector<std::string> inputs, std::vector<Attribute> attributes = {}) {
    return several(1, op, std::move(inputs), std::move(attributes))[0];
  }

  std::string concat(std::vector<std::string> parts, int axis) {
    return node("Concat", std::move(parts), {Attribute::ofInt("axis", axis)});
  }
  std::string reshape(const std::string& x, const Shape& shape) { return node("Reshape", {x, ints(shape)}); }
  std::string transpose(const std::string& x, const Shape& order) {
    return node("Transpose", {x}, {Attribute::ofInts("perm", order)});
  }
  std::string silu(const std::string& x) { return node("Mul", {x, node("Sigmoid", {x})}); }

  std::vector<std::string> split(const std::string& x, int axis, const Shape& sizes) {
    return several(static_cast<int>(sizes.size()), "Split", {x, ints(sizes)},
                   {Attribute::ofInt("axis", axis)});
  }

  std::string conv(const std::string& x, int inputs, int outputs, int size, int stride = 1) {
    const int depth = inputs * size * size;
    const auto weights = constant({outputs, inputs, size, size},
                                  random_.reals(outputs * depth, 3 / std::sqrt(static_cast<float>(depth))));
    return node(
        "Conv", {x, weights, constant({outputs}, random_.reals(outputs, 0.1F))},
        {Attribute::ofInts("strides", {stride, stride}), Attribute::ofInts("pads", Shape(4, size / 2))});
  }

  onnx::Model finish(const std::vector<std::string>& outputs) {
    for (const std::string& output : outputs) model_.graph.outputs.push_back({output});
    return model_;
  }

 private:
  std::string newName() { return std::to_string(names_++); }

  onnx::Model model_;
  Random random_{1};
  int names_ = 0;
};

// A detector of two levels in the manner of YOLOv8, with some ways in which heads differ.
struct Head {
  static constexpr int kClasses = 3;

  bool joinsEachLevelFirst = false;  // as older exporters do
  bool mixesAnchors = false;         // a box depends on the boxes of all anchors
  int rows = 0;                      // of an end-to-end head
  float threshold = 0;               // of a head that ends in the boxes whose best score is above it

  [[nodiscard]] onnx::Model model() const {
    constexpr int kWidth = 16;
    constexpr int kBins = 2;
    ModelWriter w;
    std::vector<std::string> boxes;
    std::vector<std::string> scores;
    std::vector<std::string> both;
    std::string level = "x";
    for (const int inputs : {3, kWidth}) {
      level = w.silu(w.conv(level, inputs, kWidth, 3, 2));
      const auto hidden = w.silu(w.conv(w.silu(w.conv(level, kWidth, kWidth, 3)), kWidth, kWidth, 3));
      const auto box = w.conv(hidden, kWidth, 4 * kBins, 1);
      const auto score = w.conv(level, kWidth, kClasses, 1);
      boxes.push_back(w.reshape(box, {0, 0, -1}));
      scores.push_back(w.reshape(score, {0, 0, -1}));
      both.push_back(w.reshape(w.concat({box, score}, 1), {0, 0, -1}));
    }
    const auto parts = joinsEachLevelFirst ? w.split(w.concat(both, 2), 1, {4 * kBins, kClasses})
                                           : std::vector{w.concat(boxes, 2), w.concat(scores, 2)};
    const auto bins = w.transpose(w.reshape(parts[0], {0, 4, kBins, -1}), {0, 2, 1, 3});
    const auto shares = w.node("Softmax", {bins}, {Attribute::ofInt("axis", mixesAnchors ? 3 : 1)});
    const auto sides = w.split(w.reshape(w.conv(shares, kBins, 1, 1), {0, 4, -1}), 1, {2, 2});
    const auto grid =
        w.concat({w.node("Sub", sides), w.node("Add", sides), w.node("Sigmoid", {parts[1]})}, 1);
    if (threshold > 0) return w.finish({passingBoxes(w, grid)});
    return w.finish({rows == 0 ? grid : bestRows(w, grid)});
  }

 private:
  std::string passingBoxes(ModelWriter& w, const std::string& grid) const {
    const auto parts = w.split(w.transpose(grid, {0, 2, 1}), 2, {4, kClasses});
    const auto best = w.reshape(w.node("ReduceMax", {parts[1]}, {Attribute::ofInts("axes", {2})}), {-1});
    const auto passing =
        w.node("NonZero", {w.node("Greater", {best, w.constant({}, std::vector{threshold})})});
    return w.node("GatherND", {w.reshape(parts[0], {-1, 4}), w.transpose(passing, {1, 0})});
  }

  std::string bestRows(ModelWriter& w, const std::string& grid) const {
    const auto parts = w.split(w.transpose(grid, {0, 2, 1}), 2, {4, kClasses});
    const auto best = w.node("ReduceMax", {parts[1]}, {Attribute::ofInts("axes", {2})});
    const auto top = w.several(2, "TopK", {best, w.ints({rows})}, {Attribute::ofInt("axis", 1)});
    const auto picked = w.node("GatherElements", {parts[0], w.node("Tile", {top[1], w.ints({1, 1, 4})})},
                               {Attribute::ofInt("axis", 1)});
    return w.concat({picked, top[0], w.node("Cast", {top[1]}, {Attribute::ofInt("to", 1)})}, 2);
  }
};

// Planned for one image of this shape, which is written channels-last. The model must outlive it.
inline std::unique_ptr<Network> planned(const onnx::Model& model, const Shape& shape, ThreadPool& pool,
                                        int threads = 1) {
  auto network = Network::open(model, pool, threads);
  network->plan({{shape, true}});
  return network;
}

// Runs on seeded noise, and returns the first output.
inline std::vector<float> runOnNoise(Network& network, int seed, float scoreFloor = 0, int scoreCount = 0) {
  std::ranges::copy(Random(seed).reals(network.input(0).size()), network.input(0).begin());
  const std::span<const float> values = network.run(scoreFloor, scoreCount)[0].values;
  return {values.begin(), values.end()};
}

}  // namespace saccade::engine
