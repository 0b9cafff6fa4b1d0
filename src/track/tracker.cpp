#include "track/tracker.h"

#include <algorithm>

#include "decode/box_index.h"
#include "decode/overlap.h"
#include "track/assignment.h"

namespace saccade {
namespace {

// Motion says little about where an object is after a longer gap than this.
constexpr double kLongestStepSeconds = 1;
// An object seen once may be a false alarm, so it is remembered for this share of the usual time.
constexpr double kUnconfirmedPatience = 0.25;
// The surprise of a plausible sighting: chi-squared with four degrees of freedom, at 99%.
constexpr double kGate = 13.28;

Box around(const Box& a, const Box& b) {
  return {std::min(a.x1, b.x1), std::min(a.y1, b.y1), std::max(a.x2, b.x2), std::max(a.y2, b.y2)};
}

// What it is worth to continue a track with a sighting; nothing rules the pair out.
double worthOf(const BoxFilter& filter, Box seen, bool confident, bool sameClass) {
  constexpr double kPerfectFit = 40;
  const double overlap = iou(filter.box(), seen);
  // Detectors waver between classes such as car and truck, so a close fit counts even with another class.
  if (!sameClass && overlap < 0.6) return 0;
  const double weight = sameClass ? 1 : 0.5;
  if (!confident) return overlap > 0.4 ? weight * overlap : 0;
  // The filter's likelihood ranks these rather than overlap: at a low frame rate, an object can move by more
  // than its own size.
  const double surprise = filter.surprise(seen);
  const bool plausible = overlap > 0.1 || surprise < kGate;
  if (!plausible) return 0;
  return weight * std::max(kPerfectFit - surprise - filter.vagueness(), 0.1);
}

}  // namespace

std::vector<int32_t> Tracker::update(const TrackedFrame& frame) {
  std::vector<Sighting> sightings(frame.sightings.begin(), frame.sightings.end());
  const auto width = static_cast<float>(frame.width);
  for (Sighting& seen : sightings) {
    seen.box = {seen.box.x1 / width, seen.box.y1 / width, seen.box.x2 / width, seen.box.y2 / width};
  }
  advanceTo(frame.seconds);

  std::vector<int32_t> ids(sightings.size(), kUnreported);
  for (const bool confident : {true, false}) match(confident, sightings, frame.confThreshold, ids);

  for (size_t i = 0; i < sightings.size(); ++i) {
    const Sighting& seen = sightings[i];
    if (!(seen.confidence > frame.confThreshold)) {
      ids[i] = kUnreported;
    } else if (ids[i] == kUnreported) {
      ids[i] = lastId_ = lastId_ % INT32_MAX + 1;
      tracks_.push_back({BoxFilter(seen.box), ids[i], seen.classId, now_});
    }
  }
  return ids;
}

void Tracker::advanceTo(double seconds) {
  if (seconds < now_) tracks_.clear();  // the video was rewound
  // Only a track that a frame has missed can expire, however far apart the frames are.
  std::erase_if(tracks_, [&](const Track& track) {
    return !track.matched &&
           seconds - track.lastSeen > maxLostSeconds_ * (track.confirmed ? 1 : kUnconfirmedPatience);
  });
  for (Track& track : tracks_) {
    track.filter.predict(std::min(seconds - now_, kLongestStepSeconds));
    track.matched = false;
  }
  now_ = seconds;
}

void Tracker::match(bool confident, std::span<const Sighting> sightings, float confThreshold,
                    std::span<int32_t> ids) {
  std::vector<Box> boxes;
  boxes.reserve(sightings.size());
  // A box with its corners swapped still has a centre.
  for (const Sighting& seen : sightings)
    boxes.push_back(around(seen.box, {seen.box.x2, seen.box.y2, seen.box.x1, seen.box.y1}));
  BoxIndex index(boxes);
  std::vector<std::vector<Pairing>> candidates(sightings.size());
  for (size_t column = 0; column < tracks_.size(); ++column) {
    const Track& track = tracks_[column];
    if (track.matched) continue;
    for (const uint32_t row : index.touching(around(track.filter.box(), track.filter.centresWithin(kGate)))) {
      const Sighting& seen = sightings[row];
      if (ids[row] != kUnreported || (seen.confidence > confThreshold) != confident) continue;
      const double worth = worthOf(track.filter, seen.box, confident, track.classId == seen.classId);
      if (worth > 0) candidates[row].push_back({static_cast<int>(column), worth});
    }
  }
  const std::vector<int> assigned = assignBest(candidates, static_cast<int>(tracks_.size()));
  for (size_t row = 0; row < sightings.size(); ++row) {
    if (assigned[row] == kUnassigned) continue;
    Track& track = tracks_[assigned[row]];
    track.filter.correct(sightings[row].box);
    if (confident) track.classId = sightings[row].classId;
    track.lastSeen = now_;
    track.confirmed = track.matched = true;
    ids[row] = track.id;
  }
}

}  // namespace saccade
