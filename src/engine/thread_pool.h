#pragma once

#include <cstdint>

namespace saccade::engine {

// Shares loops between the calling thread and helper threads. The host starts the helpers, and each calls
// serve(). A helper that starts late or never costs only speed. The calling thread may be a page's main
// thread, so it does not block unless told that it may. Helpers run nothing but kernels: they must not
// allocate, throw or call into JavaScript.
class ThreadPool {
 public:
  static constexpr int kMaxThreads = 8;

  using Callback = void (*)(const void* context, int index, int thread);

  // Works as helper `index`, from 1 to kMaxThreads - 1, until stop(). Sleeps while there is no work.
  void serve(int index);
  void stop();
  // A helper calls this after it has trapped. Its task will never be done, so run() then traps too.
  void abandon();

  // The caller then gives up its core to a helper that was descheduled in the middle of a task.
  void letCallerBlock() { callerMayBlock_ = true; }

  // Calls `task` for each index below `count`, on the threads numbered below `threads`, of which the caller
  // is 0. Returns when all are done. One thread at a time may call this.
  void run(int count, int threads, Callback task, const void* context);

 private:
  bool work(int thread);

  // Tasks are numbered through all loops, so a helper that was held up cannot claim one of a finished loop.
  // Only thread_pool.cpp may use atomic instructions, so these are no std::atomic.
  alignas(64) uint32_t next_ = 0;
  uint32_t end_ = 0;
  uint32_t first_ = 0;
  int threads_ = 1;
  Callback task_ = nullptr;
  const void* context_ = nullptr;
  alignas(64) uint32_t done_ = 0;
  bool callerMayBlock_ = false;
  bool callerIsBlocked_ = false;
  bool abandoned_ = false;
  alignas(64) uint32_t alarm_ = 0;  // changes to wake the sleepers
  int sleepers_ = 0;
  bool stopped_ = false;
};

}  // namespace saccade::engine
