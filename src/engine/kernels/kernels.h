#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "engine/layout.h"
#include "engine/thread_pool.h"

// The arithmetic of the builtin engine. Kernels allocate nothing and check nothing: the planner has done
// both. Sizes, strides and scratch space are counted in floats.
namespace saccade::engine::kernels {

constexpr int ceilDiv(int value, int divisor) { return (value + divisor - 1) / divisor; }
constexpr int roundUp(int value, int multiple) { return ceilDiv(value, multiple) * multiple; }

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

struct Activation {
  enum class Kind : uint8_t { None, Clip, LeakyRelu, Sigmoid, Silu, HardSigmoid, HardSwish, Scalar };

  Kind kind = Kind::None;
  float alpha = 0;  // Clip's lower bound, or a slope
  float beta = 0;   // Clip's upper bound, or the hard sigmoid's offset
  float (*scalar)(float) = nullptr;
};

// Quotient and Remainder are of whole numbers, and round towards zero.
enum class Arithmetic : uint8_t { Add, Subtract, Multiply, Divide, Max, Min, Power, Quotient, Remainder };
enum class Reduction : uint8_t { Max, Sum, Mean };

// All operands have the same sizes. Without an activation, map() copies.
void map(const Activation& activation, const Array& in, const Array& out, const Workers& workers);
void combine(Arithmetic arithmetic, const Array& a, const Array& b, const Array& out, const Workers& workers);

// The operands differ in size only along `axis`. The first three need `in` contiguous along it, and softmax()
// `out` too. Its inputs are multiplied by `scale`, which is positive.
void softmax(int axis, float scale, const Array& in, const Array& out, const Workers& workers);
void reduce(Reduction reduction, int axis, const Array& in, const Array& out, const Workers& workers);
// The indices of the largest values, largest first, and the first of equals first.
void topIndices(int axis, const Array& in, const Array& out, const Workers& workers);
constexpr size_t topIndicesScratch(int count) { return size_t{2} * count; }
// Indices out of range are clamped.
void gather(int axis, const Array& in, const Array& indices, const Array& out, const Workers& workers);
// out[i] is the largest of the `values` whose index is i, or -infinity. `out` is one contiguous row.
void scatterLargest(const Array& indices, const Array& values, const Array& out);

// Multiplies the matrices in the last two axes. `a` and `out` are contiguous along the last.
void matMul(const Array& a, const Array& b, const Array& out, const Workers& workers);
uint64_t matMulScratch(int depth);

// ---- Channels-last images

struct FeatureMap {
  float* data = nullptr;
  int height = 0;
  int width = 0;
  int channels = 0;
  int pitch = 0;  // from one pixel to the next: more than `channels` in a slice of a wider tensor

  [[nodiscard]] float* at(int y, int x) const { return data + (y * width + x) * pitch; }
};

struct Window {
  struct Axis {
    int size = 1;
    int stride = 1;
    int dilation = 1;
    int padding = 0;  // before the first pixel; the output's size gives the rest

    bool operator==(const Axis&) const = default;
  };
  Axis y;
  Axis x;

  [[nodiscard]] int taps() const { return y.size * x.size; }
  bool operator==(const Window&) const = default;
};

// The output pixels that anyone will read: those within `radius` of one whose score exceeds `floor`.
struct Wanted {
  const float* scores = nullptr;  // one for each output pixel; null if all are wanted
  float floor = 0;
  int radius = 0;
  int* tileList = nullptr;  // room for one entry for each output pixel
};

struct Convolution {
  FeatureMap in;
  FeatureMap out;
  Window window;
  const float* weights = nullptr;  // as the method's pack() left them
  const float* bias = nullptr;     // readable up to a multiple of 8
  Activation activation;
  FeatureMap addend;  // optional, and of the output's size
  bool addsAfterActivation = false;
  Wanted wanted;  // other pixels get their value or 0
};

// ONNX's order: [outputs, inputs, taps].
struct Filters {
  const float* values = nullptr;
  int outputs = 0;
  int inputs = 0;
  int outputStride = 0;
  Window window;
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

bool fitsWinograd(const Window& window, int inputs);

// Every window holds at least one pixel. Sum divides by the whole window's size, Mean by its pixels.
void pool(Reduction reduction, const Window& window, const FeatureMap& in, const FeatureMap& out,
          const Workers& workers);

// An output row or column, as a blend of two of the input.
struct Blend {
  int first = 0;
  int second = 0;
  float share = 0;  // of the second
};
void resize(std::span<const Blend> rows, std::span<const Blend> columns, const FeatureMap& in,
            const FeatureMap& out, const Workers& workers);

// Runs multiply-adds in registers, and returns how many floating-point operations they were.
double spinMultiplyAdds(int rounds);

}  // namespace saccade::engine::kernels
