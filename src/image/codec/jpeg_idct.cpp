#include <array>

#include "base/lane_operations.h"
#include "image/codec/jpeg_pixels.h"

namespace saccade {
namespace {

using namespace lanes;
using VectorBlock = std::array<I16, 8>;

I32 weigh(I16 pairs, int first, int second) { return dot(pairs, repeatPair(weightPair(first, second))); }

// Transforms four columns, whose rows come zipped in pairs. The weights are libjpeg's 13-bit constants,
// multiplied out.
[[gnu::always_inline]] inline std::array<I32, 8> transformHalf(I16 rows04, I16 rows26, I16 rows13, I16 rows57,
                                                               int bias, int shift) {
  const I32 sum = weigh(rows04, 8192, 8192) + bias;
  const I32 difference = weigh(rows04, 8192, -8192) + bias;
  const I32 outer = weigh(rows26, 10703, 4433);
  const I32 inner = weigh(rows26, 4433, -10704);
  const I32 even[] = {sum + outer, difference + inner, difference - inner, sum - outer};
  const I32 odd[] = {
      weigh(rows13, 11363, 9633) + weigh(rows57, 6437, 2260),
      weigh(rows13, 9633, -2259) + weigh(rows57, -11362, -6436),
      weigh(rows13, 6437, -11362) + weigh(rows57, 2261, 9633),
      weigh(rows13, 2260, -6436) + weigh(rows57, 9633, -11363),
  };
  std::array<I32, 8> out{};
  for (int i = 0; i < 4; ++i) {
    out[i] = (even[i] + odd[i]) >> shift;
    out[7 - i] = (even[i] - odd[i]) >> shift;
  }
  return out;
}

[[gnu::always_inline]] inline VectorBlock transformAndTranspose(const VectorBlock& in, int offset,
                                                                int shift) {
  const int bias = (offset << shift) + (1 << (shift - 1));
  const auto left = transformHalf(zipLow(in[0], in[4]), zipLow(in[2], in[6]), zipLow(in[1], in[3]),
                                  zipLow(in[5], in[7]), bias, shift);
  const auto right = transformHalf(zipHigh(in[0], in[4]), zipHigh(in[2], in[6]), zipHigh(in[1], in[3]),
                                   zipHigh(in[5], in[7]), bias, shift);
  VectorBlock out{};
  for (int i = 0; i < 8; ++i) out[i] = narrow(left[i], right[i]);
  // Three perfect shuffles transpose eight rows.
  for (int round = 0; round < 3; ++round) {
    const VectorBlock rows = out;
    for (int i = 0; i < 4; ++i) {
      out[2 * i] = zipLow(rows[i], rows[i + 4]);
      out[2 * i + 1] = zipHigh(rows[i], rows[i + 4]);
    }
  }
  return out;
}

}  // namespace

void inverseDct(uint8_t* samples, int stride, const int16_t* coefficients) {
  const VectorBlock rows =
      transformAndTranspose(transformAndTranspose(load<VectorBlock>(coefficients), 0, 11), 128, 18);
  for (int y = 0; y < 8; y += 2) {
    const U64 twoRows = U64(narrow(rows[y], rows[y + 1]));
    store<uint64_t>(samples + y * stride, twoRows[0]);
    store<uint64_t>(samples + (y + 1) * stride, twoRows[1]);
  }
}

}  // namespace saccade
