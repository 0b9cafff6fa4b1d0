#pragma once

#include "engine/cpu/aligned_floats.h"
#include "engine/cpu/frame.h"
#include "engine/cpu/method_choice.h"
#include "engine/network.h"

namespace saccade::engine {

// A Conv step's method, and its filters in the form that the method reads.
class ConvolutionRunner {
 public:
  // It takes over the filters of `previous`, which may be null, if they fit.
  ConvolutionRunner(const Step& step, const ConvolutionRunner* previous, const MethodChoice& choice);

  [[nodiscard]] uint64_t filterFloats() const { return packed_ ? groupSize_ * groups_ : 0; }
  [[nodiscard]] uint64_t scratchFloats(const Step& step) const;
  [[nodiscard]] bool readsModel() const { return !packed_; }

  // Packs the filters. That reads the model, and waits until the whole plan is known to fit.
  void fill(const Step& step);
  void run(const Step& step, Frame& frame) const;
  [[nodiscard]] LayerTime describe(const Step& step) const;

 private:
  [[nodiscard]] kernels::Convolution sized(const Step& step) const;

  const kernels::Method* method_;
  int groups_;
  uint64_t groupSize_ = 0;
  std::shared_ptr<AlignedFloats> packed_;  // null where the weights stay in the file
  std::vector<float> bias_;
  // What the filters were made from.
  Constant weights_;
  std::vector<float> scale_;
  int stride_;
};

}  // namespace saccade::engine
