#pragma once

#include "engine/cpu/convolution.h"

namespace saccade::engine {

// Runs a plan on the CPU.
class Program {
 public:
  Program(ThreadPool& pool, int threads);

  // Takes the place of the plan before it, and keeps those packed filters that still fit. If it throws, that
  // plan still holds.
  void load(Plan plan);
  // Whether run() reads weights from the model's file.
  [[nodiscard]] bool readsModel() const;

  std::span<float> input(size_t index);
  // A `scoreFloor` of 0 leaves all gates open. Each step's time is added to `times`, unless that is null.
  std::span<const TensorView> run(float scoreFloor, std::vector<LayerTime>* times);

 private:
  void bindMemory();
  [[nodiscard]] std::span<float> elementsOf(const View& view) const;

  Plan plan_;
  std::vector<ConvolutionRunner> convolutions_;  // in the order of their steps
  std::vector<std::vector<float>> constants_;    // by buffer
  Frame frame_;
  AlignedFloats arena_;
  size_t capacity_ = 0;
  std::vector<TensorView> outputs_;  // empty until the plan has its memory
};

double millisecondsNow();

}  // namespace saccade::engine
