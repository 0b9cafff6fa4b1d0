#pragma once

#include "engine/kernels/kernels.h"
#include "engine/kernels/simd.h"

// What the kernels are made of: single-threaded work on blocks small enough to stay in the cache.
namespace saccade::engine::kernels {

// The register tile of multiply(). Without a fused multiply-add, the products need registers too.
#ifdef __wasm_relaxed_simd__
constexpr int kTileRows = 5;
#else
constexpr int kTileRows = 4;
#endif
constexpr int kPanel = 2 * kLanes;
static_assert(kPanel <= 16, "Convolution::bias is readable only up to a multiple of 16");

inline constexpr std::array<float, kPanel> kZeros{};

struct Rows {
  float* data = nullptr;
  int pitch = 0;

  [[nodiscard]] float* operator[](int row) const { return data + row * pitch; }
};

struct Strided {
  float* data = nullptr;
  int rowStride = 0;
  int columnStride = 0;
};

// An epilogue that is short enough to be done on a tile's sums while they are in registers: perhaps an
// addition, and then a clip or the rounding to a grid.
struct Finish {
  // For a convolution's output from this pixel and channel on. Empty if its epilogue is longer.
  static std::optional<Finish> of(const Convolution& convolution, int firstPixel, int firstChannel);

  Rows addend;
  bool clips = false;
  float low = 0;
  float high = 0;
  float step = 0;  // of the grid, if it rounds; low and high are then kRounder plus a number of steps
  float stepsInOne = 0;
};

// Stores a vector of each of consecutive rows. `finish` may be null.
template <size_t kRows>
SACCADE_INLINE void storeColumn(Vec (&sums)[kRows], const Finish* finish, Rows out, int row, int column) {
  if (finish != nullptr && finish->addend.data != nullptr) {
    for (size_t i = 0; i < kRows; ++i) sums[i] += load(finish->addend[row + i] + column);
  }
  if (finish != nullptr && finish->clips) {
    const Vec low = splat(finish->low);
    const Vec high = splat(finish->high);
    if (finish->step == 0) {
      for (Vec& sum : sums) sum = min(max(sum, low), high);
    } else {
      const Vec rounder = held(kRounder);
      for (Vec& sum : sums)
        sum = min(max(low, multiplyAdd(sum, splat(finish->stepsInOne), rounder)), high) - rounder;
      for (Vec& sum : sums) sum *= finish->step;
    }
  }
  for (size_t i = 0; i < kRows; ++i) store(out[row + i] + column, sums[i]);
}

// Rearranges a matrix into panels of kPanel columns, `panelStride` apart. The last is filled up with zeros.
// `scale` has a factor for each column, or is null.
void packPanels(const UnalignedFloat* matrix, int rowStride, int columnStride, int rows, int columns,
                const float* scale, float* panels, int panelStride);

// out = bias + a * panels. It writes whole tiles, so `out` needs room for them. `bias` may be null.
void multiply(Rows a, int rows, int depth, const float* panels, int columns, const float* bias, Rows out,
              const Finish* finish = nullptr);

// In both, `out` may be the first operand.
void activate(const Activation& activation, Rows in, Rows out, int rows, int columns);
void combineRows(Arithmetic arithmetic, Rows a, Rows b, Rows out, int rows, int columns);

// Replaces each row by e^(factor * (x - its largest)), and gives its sum.
void exponentiateRows(float factor, Rows in, Rows out, int rows, int columns, float* sums);
void scaleRow(const float* in, float factor, float* out, int columns);

void copyRows(Rows in, Rows out, int rows, int columns);
void zeroRows(Rows out, int rows, int columns);

// Turns the sums of consecutive pixels into a convolution's output, and may overwrite them.
void finishPixels(const Convolution& convolution, Rows sums, int firstPixel, int pixels, int firstChannel,
                  int channels);

bool wantsAnyOf(const Convolution& convolution, int top, int left, int height, int width);

bool wantsAnyPixel(const Convolution& convolution, int first, int count);

// reduce() along an axis that is not contiguous, a whole slice at a time.
void reduceAcross(const op::Reduce& how, const Array& in, const Array& out, const Workers& workers);

// Visits the elements of up to three arrays of one size together, in the order of the first one's memory.
struct Walk {
  static constexpr int kOperands = 3;
  struct Axis {
    int size = 1;
    std::array<int, kOperands> strides{};
  };

  // Leaves out the axes from `skipFrom` up to `skipTo`, and merges those that follow each other in memory.
  Walk(const std::array<const Array*, kOperands>& arrays, int skipFrom, int skipTo);

  Axis remove(int axis);  // an axis of size 1 if there is none
  [[nodiscard]] int count() const;
  [[nodiscard]] std::array<float*, kOperands> at(int index) const;

  int rank = 0;
  std::array<Axis, kMaxRank> axes;  // the innermost first
  std::array<float*, kOperands> starts{};
};

}  // namespace saccade::engine::kernels
