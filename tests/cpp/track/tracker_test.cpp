#include "track/tracker.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>

namespace saccade {
namespace {

using Ids = std::vector<int32_t>;

Sighting at(double x, float confidence = 0.9F, int32_t classId = 0) {
  const auto left = static_cast<float>(x);
  return {{left, 100, left + 40, 180}, confidence, classId};
}

Ids see(Tracker& tracker, double seconds, const std::vector<Sighting>& sightings) {
  return tracker.update({sightings, 640, seconds});
}

TEST(BoxFilter, TwoShortStepsEqualOneLongOne) {
  BoxFilter once(at(0).box);
  once.predict(0.1);
  once.correct(at(10).box);
  BoxFilter twice = once;
  once.predict(0.5);
  twice.predict(0.2);
  twice.predict(0.3);
  EXPECT_NEAR(once.box().x1, twice.box().x1, 1e-4);
  EXPECT_NEAR(once.surprise(at(90).box), twice.surprise(at(90).box), 1e-9);
}

TEST(BoxFilter, NoBoxOutsideItsCentresIsLessSurprising) {
  BoxFilter filter(at(0).box);
  filter.predict(0.2);
  const Box centres = filter.centresWithin(9);
  for (const float x : {centres.x1, centres.x2}) EXPECT_NEAR(filter.surprise(at(x - 20).box), 9, 1e-3);
  for (const float y : {centres.y1, centres.y2})
    EXPECT_NEAR(filter.surprise({0, y - 40, 40, y + 40}), 9, 1e-3);
}

TEST(Tracker, KeepsEveryIdInAShuffledCrowd) {
  std::mt19937 random(2);
  Tracker tracker(1);
  Ids order(400);
  for (int id = 1; id <= 400; ++id) order[id - 1] = id;
  for (int frame = 0; frame < 6; ++frame) {
    std::vector<Sighting> sightings;
    for (const int id : order) {
      const int row = id / 20;
      const auto x = static_cast<float>(id % 20 * 30 + frame * (row % 5)), y = static_cast<float>(row * 30);
      sightings.push_back({{x, y, x + 20, y + 20}, 0.9F});
    }
    ASSERT_EQ(see(tracker, frame / 30.0, sightings), order);
    std::ranges::shuffle(order, random);
  }
}

TEST(Tracker, KeepsIdsThroughACrossingAtUnevenTimes) {
  Tracker tracker(1);
  double now = 0;
  for (int frame = 0; frame < 30; ++frame) {
    ASSERT_EQ(see(tracker, now, {at(100 * now), at(300 - 100 * now)}), (Ids{1, 2})) << now;
    now += frame % 3 == 2 ? 0.3 : 0.02;
  }
}

TEST(Tracker, DoubtfulSightingsKeepATrackAliveUnreportedAndStartNone) {
  Tracker tracker(0.2);
  for (int frame = 0; frame < 40; ++frame) {
    const bool dim = frame > 3 && frame < 39;
    ASSERT_EQ(see(tracker, frame / 30.0, {at(frame, dim ? 0.15F : 0.9F), at(400, 0.15F)}),
              (Ids{dim ? 0 : 1, 0}));
  }
}

TEST(Tracker, RemembersAHiddenObjectOnlyForTheGivenTime) {
  for (const auto& [hiddenFrames, id] : {std::pair{20, 1}, {40, 2}}) {
    Tracker tracker(1);
    int frame = 0;
    for (; frame < 10; ++frame) see(tracker, frame / 30.0, {at(5 * frame)});
    for (; frame < 10 + hiddenFrames; ++frame) see(tracker, frame / 30.0, {});
    EXPECT_EQ(see(tracker, frame / 30.0, {at(5 * frame)}), Ids{id});
  }
}

TEST(Tracker, FollowsAnObjectThatMovesFurtherThanItsWidthEachFrame) {
  Tracker tracker(1);
  for (int frame = 0; frame < 8; ++frame) ASSERT_EQ(see(tracker, frame / 4.0, {at(50 * frame)}), Ids{1});
}

TEST(Tracker, SurvivesAPauseAndAChangeOfResolution) {
  Tracker tracker(1);
  see(tracker, 0, {at(100), at(300)});
  const std::vector<Sighting> doubled{{{600, 200, 680, 360}, 0.9F}, {{200, 200, 280, 360}, 0.9F}};
  EXPECT_EQ(tracker.update({doubled, 1280, 600}), (Ids{2, 1}));
}

TEST(Tracker, EndsItsTracksWhenTimeGoesBack) {
  Tracker tracker(1);
  see(tracker, 5, {at(100)});
  EXPECT_EQ(see(tracker, 0, {at(100)}), Ids{2});
}

TEST(Tracker, AcceptsAnotherClassOnlyInTheSamePlace) {
  Tracker tracker(1);
  see(tracker, 0, {at(100)});
  EXPECT_EQ(see(tracker, 0.03, {at(101, 0.9F, 7)}), Ids{1});
  EXPECT_EQ(see(tracker, 0.06, {at(122, 0.9F, 3)}), Ids{2});
}

TEST(Tracker, IsNotDisturbedByEmptyOrUndefinedBoxes) {
  Tracker tracker(1);
  for (int frame = 0; frame < 5; ++frame) {
    const Ids ids =
        see(tracker, frame / 30.0, {at(100), {{5, 5, 5, 5}, 0.9F}, at(NAN), at(INFINITY), at(300, NAN)});
    EXPECT_EQ(ids[0], 1);
    EXPECT_EQ(ids[4], Tracker::kUnreported);
  }
}

}  // namespace
}  // namespace saccade
