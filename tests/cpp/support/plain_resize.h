#pragma once

// Resizes written straight from their definitions, one sample at a time, and the pictures to try them on.

#include <algorithm>
#include <cmath>
#include <random>
#include <vector>

#include "image/filter_weights.h"
#include "image/image.h"

namespace saccade::plain {

struct Rgb {
  Size size;
  std::vector<uint8_t> bytes = std::vector<uint8_t>(static_cast<size_t>(size.width) * size.height * 3);

  uint8_t& at(int x, int y, int c) { return bytes[(y * size.width + x) * 3 + c]; }
  [[nodiscard]] uint8_t at(int x, int y, int c) const { return bytes[(y * size.width + x) * 3 + c]; }
};

inline int between(std::mt19937& random, int low, int high) {
  return low + static_cast<int>(random() % (high - low + 1));
}

// Noise in RGB or RGBA with a stride, in a buffer that ends with its last pixel, so that ASan sees overreads.
class Noise {
 public:
  Noise(std::mt19937& random, Size size) : rgb{size} {
    const int channels = between(random, 3, 4);
    const size_t stride = size.width * channels + between(random, 0, 1) * between(random, 1, 9);
    stored_.resize(stride * (size.height - 1) + size.width * channels);
    for (uint8_t& byte : stored_) byte = random() % 4 == 0 ? 255 * (random() % 2) : random();
    view = {stored_.data(), size, channels, stride};
    for (int y = 0; y < size.height; ++y) {
      for (int x = 0; x < size.width; ++x) std::copy_n(view.row(y) + x * channels, 3, &rgb.at(x, y, 0));
    }
  }

  Rgb rgb;
  ImageView view;

 private:
  std::vector<uint8_t> stored_;
};

inline Rgb openCvLinear(const Rgb& from, Size size) {
  const auto position = [](int index, int source, int target) {
    return static_cast<float>((index + 0.5) * (1 / (static_cast<double>(target) / source)) - 0.5);
  };
  const auto weight = [](float fraction) { return static_cast<int>(std::lrint(fraction * 2048)); };
  Rgb out{size};
  for (int y = 0; y < size.height; ++y) {
    const float fy = position(y, from.size.height, size.height);
    const int top = static_cast<int>(std::floor(fy));
    for (int x = 0; x < size.width; ++x) {
      const float fx = std::clamp<float>(position(x, from.size.width, size.width), 0, from.size.width - 1);
      const int left = static_cast<int>(fx);
      const int right = std::min(left + 1, from.size.width - 1);
      for (int c = 0; c < 3; ++c) {
        const auto across = [&](int row) {
          row = std::clamp(row, 0, from.size.height - 1);
          return (from.at(left, row, c) * weight(1 - (fx - left)) +
                  from.at(right, row, c) * weight(fx - left)) >>
                 4;
        };
        out.at(x, y, c) =
            ((weight(1 - (fy - top)) * across(top) >> 16) + (weight(fy - top) * across(top + 1) >> 16) + 2) >>
            2;
      }
    }
  }
  return out;
}

// For each output, a weight for every source index.
inline std::vector<std::vector<double>> filterMatrix(int source, int target, FilterKernel kernel) {
  const double scale = static_cast<double>(source) / target;
  std::vector matrix(target, std::vector<double>(source));
  for (int i = 0; i < target; ++i) {
    double sum = 0;
    for (int j = 0; j < source; ++j) {
      const double d = std::abs((j - (i + 0.5) * scale + 0.5) * (1 / std::max(scale, 1.0)));
      const double cubic =
          d < 1 ? 1.5 * d * d * d - 2.5 * d * d + 1 : -0.5 * d * d * d + 2.5 * d * d - 4 * d + 2;
      sum += matrix[i][j] = kernel == FilterKernel::Bilinear ? std::max(0.0, 1 - d) : d < 2 ? cubic : 0;
    }
    for (double& weight : matrix[i]) weight /= sum;
  }
  return matrix;
}

// Resizes the rows to `width`, and transposes.
inline Rgb filterRows(const Rgb& from, int width, Antialiasing filter) {
  const auto matrix = filterMatrix(from.size.width, width, filter.kernel);
  double largest = 0;
  for (const auto& weights : matrix) largest = std::max(largest, *std::ranges::max_element(weights));
  int bits = 22;
  while (filter.precision == WeightPrecision::Torch && std::round(std::ldexp(largest, bits)) > 32767) --bits;

  Rgb out{{from.size.height, width}};
  for (int x = 0; x < width; ++x) {
    for (int i = 0; i < from.size.height * 3; ++i) {
      int64_t sum = 1 << (bits - 1);
      for (int j = 0; j < from.size.width; ++j) {
        if (matrix[x][j] != 0) sum += std::lround(std::ldexp(matrix[x][j], bits)) * from.at(j, i / 3, i % 3);
      }
      out.at(i / 3, x, i % 3) = std::clamp<int64_t>(sum >> bits, 0, 255);
    }
  }
  return out;
}

inline Rgb antialiased(const Rgb& from, Size size, Antialiasing filter) {
  const auto resize = [&](const Rgb& picture, int width, int height) {
    return filterRows(filterRows(picture, width, filter), height, filter);
  };
  const int lostRows = from.size.height - size.height;
  if (filter.precision == WeightPrecision::Pillow &&
      lostRows > std::max(0, 2 * (from.size.width - size.width))) {
    return resize(resize(from, from.size.width, size.height), size.width, size.height);
  }
  return resize(from, size.width, size.height);
}

}  // namespace saccade::plain
