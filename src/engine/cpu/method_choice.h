#pragma once

#include "engine/kernels/kernels.h"
#include "engine/plan/plan.h"

namespace saccade::engine {

// Chooses the quickest method for each Conv step of a plan, within the memory that its filters may take.
class MethodChoice {
 public:
  explicit MethodChoice(const Plan& plan);

  [[nodiscard]] const kernels::Method& methodFor(const Step& step) const;
  // Whether the step's weights stay in the model's file, and are packed piece by piece in each run.
  [[nodiscard]] bool leavesInFile(const Step& step) const;

 private:
  [[nodiscard]] bool affordsWinograd(const Step& step) const;

  bool leavesWeightsInFile_ = false;
  int mostPixelsWithoutWinograd_ = 0;
};

inline const op::Conv& convOf(const Step& step) { return *std::get_if<op::Conv>(&step.operation); }

// Whether kernels can read these filters where they lie.
bool isPlainInFile(const Constant& weights);

// Whether a byte can hold each code, and that of 0 for the padding.
bool hasByteCodes(const Grid& grid);

}  // namespace saccade::engine
