#include "engine/thread_pool.h"

#if defined(SACCADE_THREADS) && !defined(__wasm__)
#include <atomic>
#endif

namespace saccade::engine {

#ifdef SACCADE_THREADS

namespace {

// A fraction of a millisecond: longer than most waits within a frame, and far shorter than a time slice.
constexpr int kSpinsBeforeSleep = 150'000;

template <class T>
T load(const T& shared) {
  return __atomic_load_n(&shared, __ATOMIC_SEQ_CST);
}

template <class T>
void store(T& shared, T value) {
  __atomic_store_n(&shared, value, __ATOMIC_SEQ_CST);
}

template <class T>
void add(T& shared, int amount) {
  __atomic_fetch_add(&shared, amount, __ATOMIC_SEQ_CST);
}

void sleepWhileEqual(uint32_t& shared, uint32_t value) {
#ifdef __wasm__
  __builtin_wasm_memory_atomic_wait32(reinterpret_cast<int32_t*>(&shared), static_cast<int32_t>(value), -1);
#else
  std::atomic_ref(shared).wait(value);
#endif
}

void wakeSleepers(uint32_t& shared) {
#ifdef __wasm__
  __builtin_wasm_memory_atomic_notify(reinterpret_cast<int32_t*>(&shared), ThreadPool::kMaxThreads);
#else
  std::atomic_ref(shared).notify_all();
#endif
}

void ring(uint32_t& alarm) {
  add(alarm, 1);
  wakeSleepers(alarm);
}

}  // namespace

// Runs one task, if there is one for this thread.
bool ThreadPool::work(int thread) {
  for (;;) {
    uint32_t ticket = load(next_);
    if (ticket == load(end_) || thread >= load(threads_)) return false;
    if (!__atomic_compare_exchange_n(&next_, &ticket, ticket + 1, false, __ATOMIC_SEQ_CST,
                                     __ATOMIC_SEQ_CST)) {
      continue;
    }
    task_(context_, static_cast<int>(ticket - first_), thread);
    add(done_, 1);
    if (load(callerIsBlocked_)) wakeSleepers(done_);
    return true;
  }
}

void ThreadPool::serve(int index) {
  for (;;) {
    for (int spins = 0; spins < kSpinsBeforeSleep; ++spins) {
      if (work(index)) spins = 0;
    }
    const uint32_t alarm = load(alarm_);
    if (load(stopped_)) return;
    add(sleepers_, 1);
    if (load(next_) == load(end_) || index >= load(threads_)) sleepWhileEqual(alarm_, alarm);
    add(sleepers_, -1);
  }
}

void ThreadPool::stop() {
  store(stopped_, true);
  ring(alarm_);
}

void ThreadPool::abandon() {
  store(abandoned_, true);
  add(done_, 1);  // so that a caller on its way to sleep does not
  wakeSleepers(done_);
}

void ThreadPool::run(int count, int threads, Callback task, const void* context) {
  if (count <= 1 || threads <= 1) {
    for (int index = 0; index < count; ++index) task(context, index, 0);
    return;
  }
  task_ = task;
  context_ = context;
  first_ = load(end_);
  const uint32_t end = first_ + count;
  store(threads_, threads);
  store(end_, end);
  if (load(sleepers_) > 0) ring(alarm_);
  while (work(0)) {
  }
  for (uint32_t spins = 0, done = 0; (done = load(done_)) != end && !load(abandoned_); ++spins) {
    if (spins < kSpinsBeforeSleep || !callerMayBlock_) continue;
    store(callerIsBlocked_, true);
    sleepWhileEqual(done_, done);
    store(callerIsBlocked_, false);
  }
  if (load(abandoned_)) __builtin_trap();
}

#else

void ThreadPool::serve(int /*index*/) {}
void ThreadPool::stop() {}
void ThreadPool::abandon() {}

void ThreadPool::run(int count, int /*threads*/, Callback task, const void* context) {
  for (int index = 0; index < count; ++index) task(context, index, 0);
}

#endif

}  // namespace saccade::engine
