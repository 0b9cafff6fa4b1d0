#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "engine/graph/graph.h"

namespace saccade::engine {

constexpr int kCacheLineFloats = 16;

// Uninitialised floats that start on a cache line.
class AlignedFloats {
 public:
  AlignedFloats() = default;
  explicit AlignedFloats(size_t count)
      : storage_(std::make_unique_for_overwrite<float[]>(count + kCacheLineFloats)) {}

  [[nodiscard]] float* data() const {
    return storage_.get() + -(reinterpret_cast<uintptr_t>(storage_.get()) / sizeof(float)) % kCacheLineFloats;
  }

 private:
  std::unique_ptr<float[]> storage_;
};

// A tensor as the steps see it: some elements of one of the plan's buffers.
struct View {
  int buffer = -1;
  Layout layout;

  [[nodiscard]] bool exists() const { return buffer >= 0; }
};

struct Buffer {
  int size = 0;
  bool isConstant = false;  // all others lie in the arena
  std::vector<float> constant;
  int firstStep = -1;  // -1 if no step uses it
  int lastStep = -1;
  int arenaOffset = 0;
};

// What the steps of one run work with.
struct Frame {
  std::vector<float*> buffers;
  kernels::Workers workers;
  float scoreFloor = 0;  // 0 leaves all gates open
  std::vector<int> tileList;

  [[nodiscard]] kernels::Array array(const View& view) const { return {buffers[view.buffer], view.layout}; }
  // One image of a channels-last batch.
  [[nodiscard]] kernels::FeatureMap image(const View& view, int index) const;
};

struct Step {
  std::string name;
  std::string kernel;
  double flops = 0;
  std::function<void(Frame&)> run;
};

// One convolution's filters in the form that its method reads, and all that they were made from.
struct PackedFilters {
  struct Source {
    std::string tensor;  // empty for computed weights, which may depend on the input's size
    Shape shape;
    const kernels::Method* method = nullptr;
    int stride = 1;
    int groups = 1;
    int firstInput = 0;
    int inputs = 0;
    std::vector<float> scale;

    bool operator==(const Source&) const = default;
  };

  Source source;
  size_t groupSize = 0;
  AlignedFloats values;
};

// Everything needed to run a graph at one input size. Once filled, it refers to neither the graph nor the
// model.
struct Plan {
  std::vector<Step> steps;
  std::vector<Buffer> buffers;
  std::vector<std::shared_ptr<PackedFilters>> filters;
  uint64_t filterFloats = 0;
  uint64_t constantFloats = 0;
  // What makes the filters and constants. It waits until the whole plan is known to fit, and reads the graph.
  std::vector<std::function<void(Plan&)>> pending;
  View input;
  std::vector<View> outputs;
  size_t scratchSize = 0;  // of each thread
  size_t arenaSize = 0;
  int mostGatedPixels = 0;

  View allocate(const Shape& shape, int innermost);
  // Keeps the buffer of `view` alive through the step that is added next.
  void touch(const View& view);
  void needScratch(uint64_t floats);
  void fill();
};

// Takes over the packed filters of `previous` where they fit.
Plan lower(Graph& graph, const Plan& previous);

struct ConvViews {
  View in;
  View out;
  View addend;
  View gate;
};
Step convolutionStep(const Node& node, const ConvViews& views, const Plan& previous, Plan& plan);

// Lays the buffers into one arena, so that those that are in use at the same time do not overlap.
void planArena(Plan& plan);

}  // namespace saccade::engine
