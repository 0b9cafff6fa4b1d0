#include "pipeline/fused_network.h"

#include <algorithm>

#include "pipeline/fused_stages.h"

namespace saccade {
namespace {

class FusedNetwork final : public engine::Network {
 public:
  FusedNetwork(FusedStages stages, engine::ThreadPool& pool, int threads, bool fillsPaddingRows)
      : stages_(std::move(stages)),
        detector_(open(stages_.detector, pool, threads)),
        classifier_(open(stages_.classifier, pool, threads)),
        fillsPaddingRows_(fillsPaddingRows) {}

  void plan(const std::vector<engine::InputShape>& inputs) override {
    const Shape& crop = stages_.classifier.graph.inputs[0].shape;
    requireOfFused(inputs.size() == stages_.detector.graph.inputs.size(), "it has another number of inputs");
    const engine::InputShape& picture = inputs[stages_.picture];
    const Shape& shape = picture.shape;
    requireOfFused(shape.size() == 4 && shape[0] == 1 && shape[1] == crop[1] && elementCount(shape) > 0,
                   "it crops from one picture with the classifier's channels");
    if (perCrop_.empty()) planClassifier(crop);
    std::vector<engine::InputShape> shapes = inputs;
    if (stages_.picture > 0) shapes[stages_.picture] = {{4}};
    if (shapes != planned_) detector_->plan(shapes);
    planned_ = std::move(shapes);
    picture_ = picture;
    inputs_.resize(inputs.size());
  }

  [[nodiscard]] bool readsModel() const override {
    return detector_->readsModel() || classifier_->readsModel();
  }

  // The detector overwrites its own inputs, and the picture is cropped after it has run.
  std::span<float> input(size_t index) override {
    inputs_[index].resize(elementCount((index == stages_.picture ? picture_ : planned_[index]).shape));
    return inputs_[index];
  }

  std::span<const TensorView> run(float /*scoreFloor*/, int /*scoreCount*/) override {
    const std::span<const TensorView> found = detect();
    const TensorView& regions = found.back();
    for (TensorView& rows : rowViews_) rows.shape[0] = regions.shape[0];
    for (size_t index = 0; index < perCrop_.size(); ++index) {
      perCrop_[index].assign(elementCount(rowViews_[index].shape), 0);
      rowViews_[index].values = perCrop_[index];
    }
    std::span<const TensorView> results;
    for (size_t row = 0, count = rowsToClassify(found); row < count; ++row) {
      // The rows of padding all have one region.
      if (row == 0 || !std::ranges::equal(regionAt(regions, row), regionAt(regions, row - 1))) {
        cropRegion(regions, row);
        results = classifier_->run();
      }
      for (size_t index = 0; index < perCrop_.size(); ++index) {
        const std::span<const float> values = results[index].values;
        requireOfFused(values.size() * regions.shape[0] == perCrop_[index].size(), kNoRow);
        std::ranges::copy(values, perCrop_[index].data() + row * values.size());
      }
    }
    outputs_.clear();
    size_t ofDetector = 0, ofClassifier = 0;
    for (const bool isPerCrop : stages_.isPerCrop)
      outputs_.push_back(isPerCrop ? rowViews_[ofClassifier++] : found[ofDetector++]);
    return outputs_;
  }

  // Each of the classifier's steps is summed over the objects.
  std::vector<engine::LayerTime> profile(float /*scoreFloor*/, int /*scoreCount*/) override {
    feedDetector();
    std::vector<engine::LayerTime> layers = detector_->profile();
    const std::span<const TensorView> found = detect();
    const size_t first = layers.size();
    for (size_t row = 0, count = rowsToClassify(found); row < count; ++row) {
      cropRegion(found.back(), row);
      size_t at = first;
      for (const engine::LayerTime& layer : classifier_->profile()) {
        if (at == layers.size()) layers.push_back({layer.name, layer.kernel});
        layers[at].flops += layer.flops;
        layers[at++].milliseconds += layer.milliseconds;
      }
    }
    return layers;
  }

 private:
  static constexpr const char* kNoRow = "its classifier does not give one row for each crop";

  static std::span<const float, 4> regionAt(const TensorView& regions, size_t row) {
    return regions.values.subspan(4 * row).first<4>();
  }

  // Only a run tells the shape of a row, which an output with no rows needs too.
  void planClassifier(const Shape& crop) {
    classifier_->plan({{crop, true}});
    std::ranges::fill(classifier_->input(0), 0);
    const std::span<const TensorView> results = classifier_->run();
    for (const TensorView& result : results)
      requireOfFused(!result.shape.empty() && result.shape[0] == 1, kNoRow);
    rowViews_.assign(results.begin(), results.end());
    perCrop_.resize(results.size());
  }

  void feedDetector() {
    for (size_t index = 0; index < inputs_.size(); ++index) {
      float* target = detector_->input(index).data();
      const std::span<const float> values = input(index);
      if (index > 0 && index == stages_.picture) {
        for (const int64_t size : picture_.shape) *target++ = static_cast<float>(size);
      } else {
        std::ranges::copy(values, target);
      }
    }
  }

  std::span<const TensorView> detect() {
    feedDetector();
    const std::span<const TensorView> found = detector_->run();
    const Shape& regions = found.back().shape;
    requireOfFused(regions.size() == 2 && regions[1] == 4 && found[stages_.count].values.size() == 1,
                   "its detector does not give regions and their number");
    return found;
  }

  [[nodiscard]] size_t rowsToClassify(std::span<const TensorView> found) const {
    const size_t rows = found.back().values.size() / 4;
    const float objects = found[stages_.count].values[0];
    const bool isPadded = objects >= 0 && objects < static_cast<float>(rows);
    return isPadded && !fillsPaddingRows_ ? static_cast<size_t>(objects) : rows;
  }

  void cropRegion(const TensorView& regions, size_t row) {
    stages_.roiAlign.run(inputs_[stages_.picture], picture_, regionAt(regions, row), classifier_->input(0));
  }

  FusedStages stages_;
  std::unique_ptr<Network> detector_, classifier_;
  bool fillsPaddingRows_;
  std::vector<engine::InputShape> planned_;  // the detector's
  engine::InputShape picture_;
  std::vector<std::vector<float>> inputs_;
  std::vector<std::vector<float>> perCrop_;  // the classifier's outputs, a row for each region
  std::vector<TensorView> rowViews_;         // of those
  std::vector<TensorView> outputs_;
};

}  // namespace

std::unique_ptr<engine::Network> openFusedNetwork(const onnx::Model& model, engine::ThreadPool& pool,
                                                  int threads, bool fillsPaddingRows) {
  return std::make_unique<FusedNetwork>(cutFusedModel(model), pool, threads, fillsPaddingRows);
}

}  // namespace saccade
