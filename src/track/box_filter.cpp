#include "track/box_filter.h"

#include <algorithm>
#include <cmath>

namespace saccade {
namespace {

// Standard deviations for the centre and for the sides, in box lengths.
constexpr std::array<double, 2> kJitter{0.05, 0.10};     // of a detection
constexpr std::array<double, 2> kFirstSpeed{2.5, 0.2};   // per second, before any motion is seen
constexpr std::array<double, 2> kSpeedChange{0.6, 0.1};  // per second, over one second

constexpr double kSmallestSide = 1e-6;

double squared(double value) { return value * value; }

std::array<double, 4> measure(Box box) {
  return {(double{box.x1} + box.x2) / 2, (double{box.y1} + box.y2) / 2,
          std::max(double{box.x2} - box.x1, kSmallestSide), std::max(double{box.y2} - box.y1, kSmallestSide)};
}

}  // namespace

BoxFilter::BoxFilter(Box seen) {
  const std::array<double, 4> values = measure(seen);
  sides_ = {values[2], values[3]};
  for (size_t i = 0; i < axes_.size(); ++i) {
    axes_[i] = {.value = values[i],
                .valueVariance = measurementVariance(i),
                .rateVariance = squared(kFirstSpeed[i / 2] * length())};
  }
}

void BoxFilter::predict(double seconds) {
  for (size_t i = 0; i < axes_.size(); ++i) {
    Axis& axis = axes_[i];
    // White-noise acceleration, integrated over the step: two short steps equal one long one.
    const double noise = squared(kSpeedChange[i / 2] * length()) * seconds;
    axis.value += axis.rate * seconds;
    axis.valueVariance += seconds * (2 * axis.covariance + seconds * (axis.rateVariance + noise / 3));
    axis.covariance += seconds * (axis.rateVariance + noise / 2);
    axis.rateVariance += noise;
  }
}

void BoxFilter::correct(Box seen) {
  const std::array<double, 4> values = measure(seen);
  sides_ = {values[2], values[3]};
  for (size_t i = 0; i < axes_.size(); ++i) {
    Axis& axis = axes_[i];
    const double variance = axis.valueVariance + measurementVariance(i);
    const double valueGain = axis.valueVariance / variance;
    const double rateGain = axis.covariance / variance;
    const double error = values[i] - axis.value;
    axis.value += valueGain * error;
    axis.rate += rateGain * error;
    axis.rateVariance -= rateGain * axis.covariance;
    axis.covariance *= 1 - valueGain;
    axis.valueVariance *= 1 - valueGain;
  }
}

Box BoxFilter::box() const {
  // An object that was shrinking when it was last seen must not shrink to nothing.
  const double halfWidth = std::max(axes_[2].value, sides_[0] / 2) / 2;
  const double halfHeight = std::max(axes_[3].value, sides_[1] / 2) / 2;
  return {static_cast<float>(axes_[0].value - halfWidth), static_cast<float>(axes_[1].value - halfHeight),
          static_cast<float>(axes_[0].value + halfWidth), static_cast<float>(axes_[1].value + halfHeight)};
}

double BoxFilter::surprise(Box seen) const {
  const std::array<double, 4> values = measure(seen);
  double sum = 0;
  for (size_t i = 0; i < axes_.size(); ++i) {
    sum += squared(values[i] - axes_[i].value) / (axes_[i].valueVariance + measurementVariance(i));
  }
  return sum;
}

Box BoxFilter::centresWithin(double surprise) const {
  const auto edge = [&](size_t i, double direction) {
    return static_cast<float>(
        axes_[i].value + direction * std::sqrt(surprise * (axes_[i].valueVariance + measurementVariance(i))));
  };
  return {edge(0, -1), edge(1, -1), edge(0, 1), edge(1, 1)};
}

double BoxFilter::vagueness() const {
  double ratio = 1;
  for (size_t i = 0; i < axes_.size(); ++i) ratio *= 1 + axes_[i].valueVariance / measurementVariance(i);
  return std::log(ratio);
}

double BoxFilter::measurementVariance(size_t axis) const {
  return squared(kJitter[axis / 2] * sides_[axis % 2]);
}

double BoxFilter::length() const { return std::sqrt(sides_[0] * sides_[1]); }

}  // namespace saccade
