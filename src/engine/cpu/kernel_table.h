#pragma once

#include "engine/cpu/frame.h"

namespace saccade::engine {

// How the CPU runs the steps of one operation.
struct Kernel {
  size_t operation;
  const char* name;
  void (*run)(const Step& step, const Frame& frame);
  uint64_t (*scratch)(const Step& step) = nullptr;  // floats for each thread
  double (*flops)(const Step& step) = nullptr;
};

// For any step but a Conv, whose kernels are the methods of convolution.h.
const Kernel& kernelFor(const Step& step);

}  // namespace saccade::engine
