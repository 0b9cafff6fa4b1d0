#pragma once

#include <array>

#include "decode/prediction.h"

namespace saccade {

// A Kalman filter over a box's centre and sides, each with its rate of change per second. The four are
// independent, and all noise is in proportion to the box, so the unit of length does not matter.
class BoxFilter {
 public:
  explicit BoxFilter(Box seen);

  void predict(double seconds);
  void correct(Box seen);

  [[nodiscard]] Box box() const;
  // The squared Mahalanobis distance of a box from the expected one.
  [[nodiscard]] double surprise(Box seen) const;
  // Holds the centre of every box whose surprise is below this.
  [[nodiscard]] Box centresWithin(double surprise) const;
  // The log-determinant of the expected box's covariance, over that of a detection alone.
  [[nodiscard]] double vagueness() const;

 private:
  struct Axis {
    double value = 0;
    double rate = 0;
    double valueVariance = 0;
    double covariance = 0;
    double rateVariance = 0;
  };

  [[nodiscard]] double measurementVariance(size_t axis) const;
  [[nodiscard]] double length() const;

  std::array<Axis, 4> axes_;     // centre x, centre y, width, height
  std::array<double, 2> sides_;  // as last seen
};

}  // namespace saccade
