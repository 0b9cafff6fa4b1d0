#pragma once

#include <span>
#include <vector>

#include "track/box_filter.h"

namespace saccade {

struct Sighting {
  Box box;
  float confidence = 0;
  int32_t classId = 0;
};

struct TrackedFrame {
  std::span<const Sighting> sightings;
  int width = 1;  // boxes are taken relative to it, so that ids survive a change of resolution
  double seconds = 0;
  float confThreshold = 0.25F;
};

// ByteTrack (Zhang et al., 2022): confident sightings are assigned to tracks first, and doubtful ones then
// keep the remaining tracks alive.
class Tracker {
 public:
  static constexpr int32_t kUnreported = 0;

  explicit Tracker(double maxLostSeconds) : maxLostSeconds_(maxLostSeconds) {}

  // An id from 1 up for each sighting above the threshold, and kUnreported for the others.
  std::vector<int32_t> update(const TrackedFrame& frame);

 private:
  struct Track {
    BoxFilter filter;
    int32_t id = 0;
    int32_t classId = 0;
    double lastSeen = 0;
    bool confirmed = false;  // seen in more than one frame
    bool matched = true;     // in the newest frame
  };

  void advanceTo(double seconds);
  // Assigns the confident sightings, or the doubtful ones, to the tracks that are still free.
  void match(bool confident, std::span<const Sighting> sightings, float confThreshold,
             std::span<int32_t> ids);

  double maxLostSeconds_;
  double now_ = 0;
  int32_t lastId_ = 0;
  std::vector<Track> tracks_;
};

}  // namespace saccade
