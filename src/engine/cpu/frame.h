#pragma once

#include "engine/kernels/kernels.h"
#include "engine/plan/plan.h"

namespace saccade::engine {

// What the steps of one run work with.
struct Frame {
  std::vector<float*> buffers;
  kernels::Workers workers;
  float scoreFloor = 0;  // 0 leaves all gates open
  std::vector<int> tileList;

  [[nodiscard]] kernels::Array array(const View& view) const { return {buffers[view.buffer], view.layout}; }

  // One image of a channels-last batch.
  [[nodiscard]] kernels::FeatureMap image(const View& view, int index) const {
    const Layout& layout = view.layout;
    return {buffers[view.buffer] + layout.offset + index * layout.strides[0], layout.sizes[2],
            layout.sizes[3], layout.sizes[1], layout.strides[layout.sizes[3] > 1 ? 3 : 2]};
  }
};

}  // namespace saccade::engine
