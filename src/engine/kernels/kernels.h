#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "engine/graph/operations.h"
#include "engine/thread_pool.h"

// The arithmetic of the builtin engine. Kernels allocate nothing and check nothing: the planner has done
// both. Sizes, strides and scratch space are counted in floats.
namespace saccade::engine::kernels {

// The threads that a kernel may use, each with scratch space of its own.
struct Workers {
  ThreadPool* pool = nullptr;
  int threads = 1;
  float* scratch = nullptr;
  size_t scratchEach = 0;

  // Calls body(index, scratch) for each index below `count`.
  template <class Body>
  void forEach(int count, const Body& body) const {
    const auto call = [&](int index, int thread) { body(index, scratch + thread * scratchEach); };
    const auto task = [](const void* context, int index, int thread) {
      (*static_cast<decltype(&call)>(context))(index, thread);
    };
    pool->run(count, threads, task, &call);
  }
};

// ---- Any layout

struct Array {
  float* base = nullptr;
  Layout layout;
};

// All operands have the same sizes. Without an activation, map() copies.
void map(const op::Unary& how, const Array& in, const Array& out, const Workers& workers);
void combine(const op::Binary& how, const Array& a, const Array& b, const Array& out, const Workers& workers);

// The operands differ in size only along the axis. Which must be contiguous is as plan.h has it.
void softmax(const op::Softmax& how, const Array& in, const Array& out, const Workers& workers);
void normalize(const op::Normalize& how, const Array& in, const Array& out, const Workers& workers);
void reduce(const op::Reduce& how, const Array& in, const Array& out, const Workers& workers);
void topIndices(const op::TopIndices& how, const Array& in, const Array& out, const Workers& workers);
constexpr uint64_t topIndicesScratch(int count) { return uint64_t{2} * count; }
// Indices out of range are clamped.
void gather(const op::Gather& how, const Array& in, const Array& indices, const Array& out,
            const Workers& workers);
// `out` is one contiguous row.
void scatterLargest(const op::ScatterLargest& how, const Array& indices, const Array& values,
                    const Array& out, const Workers& workers);

// Both work on the matrices in the last two axes.
void matMul(const op::MatMul& how, const Array& a, const Array& b, const Array& out, const Workers& workers);
uint64_t matMulScratch(int depth);
void attention(const op::Attention& how, std::span<const Array> inputs, const Array& out,
               const Workers& workers);
uint64_t attentionScratch(int keyLength, int keys, int valueLength);

// ---- Channels-last images

struct FeatureMap {
  float* data = nullptr;
  int height = 0;
  int width = 0;
  int channels = 0;
  int pitch = 0;  // from one pixel to the next: more than `channels` in a slice of a wider tensor

  [[nodiscard]] float* at(int y, int x) const { return data + (y * width + x) * pitch; }
};

// The output pixels that anyone will read: those within `radius` of one whose score exceeds `floor`.
struct Wanted {
  const float* scores = nullptr;  // one for each output pixel; null if all are wanted
  float floor = 0;
  int radius = 0;
  int* tileList = nullptr;  // room for one entry for each output pixel
};

using UnalignedFloat [[gnu::aligned(1)]] = float;

// A layer's weights in any order, as they may lie in its file.
struct Filters {
  const UnalignedFloat* values = nullptr;
  int outputs = 0;
  int inputs = 0;
  int outputStride = 0;
  int inputStride = 0;
  int tapStride = 0;
  Window window;
  const float* scale = nullptr;  // of each output's weights; null for 1

  [[nodiscard]] Filters some(int firstOutput, int count) const {
    Filters part = *this;
    part.values += firstOutput * outputStride;
    part.outputs = count;
    if (scale != nullptr) part.scale += firstOutput;
    return part;
  }
};

struct Convolution {
  FeatureMap in;
  FeatureMap out;
  Window window;
  const float* weights = nullptr;  // as the method's pack() left them
  Filters unpacked;                // which kDirect can take in their place
  const float* bias = nullptr;     // readable up to a multiple of 16
  std::span<const op::Binary> epilogue;
  std::array<FeatureMap, op::Layer::kMostStages> operands;  // of the epilogue, and of the output's size
  Grid inputGrid;  // for the integer methods, which without one round the input by its range
  Wanted wanted;   // other pixels get their value or 0
};

// One way to convolve. scratch() reads only the sizes.
struct Method {
  const char* name;
  uint64_t (*packedSize)(const Filters& filters);
  void (*pack)(const Filters& filters, float* packed);
  uint64_t (*scratch)(const Convolution& convolution);
  void (*run)(const Convolution& convolution, const Workers& workers);
};

extern const Method kDirect;     // any window
extern const Method kWinograd;   // where fitsWinograd()
extern const Method kDepthwise;  // one filter for each channel, with one input

// These two take bytes less a zero point as weights, where fitsIntegers().
extern const Method kShorts;
extern const Method kBytes;  // where multipliesBytes()

bool fitsWinograd(const Window& window, int inputs);
bool fitsIntegers(const Window& window, int inputs);
// Whether this processor has an instruction for exact dot products of bytes.
bool multipliesBytes();

void pool(const op::Pool& how, const FeatureMap& in, const FeatureMap& out, const Workers& workers);
void resize(const op::Resize& how, const FeatureMap& in, const FeatureMap& out, const Workers& workers);
constexpr uint64_t resizeScratch(int inputWidth, int channels) { return uint64_t{1} * inputWidth * channels; }
// The grid is [1, height, width, 2].
void gridSample(const op::GridSample& how, const FeatureMap& in, const Array& grid, const FeatureMap& out,
                const Workers& workers);

// Runs multiply-adds in registers, and returns how many floating-point operations they were.
double spinMultiplyAdds(int rounds);

}  // namespace saccade::engine::kernels
