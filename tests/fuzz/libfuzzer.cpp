// libFuzzer's entry points. scripts/fuzz.mjs names the target, and the folder that its seeds go to.
#include <cstdlib>
#include <fstream>

#include "targets.h"

namespace {
const saccade::fuzz::Target* target = nullptr;
}

extern "C" int LLVMFuzzerInitialize(int* /*count*/, char*** /*arguments*/) {
  using namespace saccade;
  const char* name = std::getenv("SACCADE_FUZZ_TARGET");
  for (const fuzz::Target* each : fuzz::kTargets) {
    if (name != nullptr && each->name == name) target = each;
  }
  fuzz::check(target != nullptr, "SACCADE_FUZZ_TARGET names a target");
  if (const char* folder = std::getenv("SACCADE_FUZZ_CORPUS")) {
    int index = 0;
    for (const std::string& seed : target->seeds())
      std::ofstream(concat({folder, "/seed-", index++}), std::ios::binary) << seed;
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static_cast<void>(target->accepts({data, size}));
  return 0;
}
