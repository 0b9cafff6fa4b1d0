// The wasm build of these tests has no threads.
#ifndef __wasm__

#include <atomic>
#include <chrono>
#include <thread>

#include "support/networks.h"
#include "support/random.h"

namespace saccade::engine {
namespace {

class ThreadPoolTest : public testing::Test {
 protected:
  static constexpr int kThreads = 4;

  ThreadPoolTest() {
    for (int index = 1; index < kThreads; ++index)
      helpers_.emplace_back([this, index] { pool.serve(index); });
  }
  ~ThreadPoolTest() override { pool.stop(); }

  template <class Body>
  void run(int count, int threads, const Body& body) {
    pool.run(
        count, threads,
        [](const void* context, int index, int thread) {
          (*static_cast<const Body*>(context))(index, thread);
        },
        &body);
  }

  ThreadPool pool;

 private:
  std::vector<std::jthread> helpers_;
};

TEST_F(ThreadPoolTest, RunsEachTaskOnceOnAnAllowedThread) {
  forSeeds(500, [&](Random& random) {
    const int threads = random.between(1, kThreads);
    std::vector<int> runs(random.between(0, 40));
    run(static_cast<int>(runs.size()), threads,
        [&](int index, int thread) { runs[index] += thread < threads ? 1 : 100; });
    EXPECT_EQ(runs, std::vector<int>(runs.size(), 1));
  });
}

TEST_F(ThreadPoolTest, WakesSleepingHelpers) {
  for (int round = 0; round < 3; ++round) {
    std::this_thread::sleep_for(std::chrono::milliseconds(30));
    // No task ends before all have begun, so each needs a thread of its own.
    std::atomic<int> begun = 0;
    std::atomic<int> threadsSeen = 0;
    run(kThreads, kThreads, [&](int /*index*/, int thread) {
      threadsSeen |= 1 << thread;
      for (++begun; begun < kThreads;) std::this_thread::yield();
    });
    EXPECT_EQ(threadsSeen, (1 << kThreads) - 1);
  }
}

TEST_F(ThreadPoolTest, WakesACallerThatBlockedOnASlowHelper) {
  pool.letCallerBlock();
  std::atomic<int> begun = 0;
  std::atomic<int> ended = 0;
  run(kThreads, kThreads, [&](int /*index*/, int thread) {
    for (++begun; begun < kThreads;) std::this_thread::yield();
    std::this_thread::sleep_for(std::chrono::milliseconds(30 * thread));
    ++ended;
  });
  EXPECT_EQ(ended, kThreads);
}

TEST_F(ThreadPoolTest, ChangesNoBitOfANetworksOutput) {
  const onnx::Model model = Head().model();
  const Shape shape{1, 3, 64, 72};
  const auto alone = planned(model, shape, pool, 1);
  const auto shared = planned(model, shape, pool, kThreads);
  EXPECT_EQ(runOnNoise(*shared, 1), runOnNoise(*alone, 1));
}

}  // namespace
}  // namespace saccade::engine

#endif
