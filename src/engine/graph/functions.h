#pragma once

#include <cstdint>
#include <vector>

// The functions of single elements, as values, with their plain definitions.
namespace saccade::engine {

// The values that a quantised tensor can hold: (code - zeroPoint) * scale, for the codes from lowest to
// highest.
struct Grid {
  float scale = 0;  // 0 where there is no grid
  int zeroPoint = 0;
  int lowest = 0;
  int highest = 0;

  [[nodiscard]] bool exists() const { return scale > 0; }
  [[nodiscard]] bool fitsByte() const { return exists() && highest - lowest < 256; }
  [[nodiscard]] bool hasStepsOf(const Grid& other) const {
    return exists() && scale == other.scale && zeroPoint == other.zeroPoint;
  }
  [[nodiscard]] float valueOf(int code) const { return static_cast<float>(code - zeroPoint) * scale; }
  // The nearest, with ties to even. NaN gives the lowest.
  [[nodiscard]] int codeOf(float value) const;

  bool operator==(const Grid&) const = default;
};

struct Activation {
  enum class Kind : uint8_t {
    None,
    Clip,       // from alpha to beta
    LeakyRelu,  // with the slope alpha
    Sigmoid,
    Swish,        // x * sigmoid(alpha * x)
    HardSigmoid,  // alpha * x + beta, from 0 to 1
    HardSwish,    // x times that
    Gelu,
    GeluByTanh,
    Mish,
    Tanh,
    Elu,       // which tends to -alpha
    Quantize,  // the nearest value of the grid
    Encode,    // that value's code
    Lookup,    // the table's entry for that code, counted from the lowest
    Abs,
    Atan,
    Ceil,
    Cos,
    Erf,
    Exp,
    Floor,
    Log,
    Round,  // ties to even
    Sign,
    Sin,
    Softplus,
    Sqrt,
    Truncate,
  };

  Kind kind = Kind::None;
  float alpha = 0;
  float beta = 0;
  Grid grid;
  std::vector<float> table;
};

enum class Arithmetic : uint8_t {
  None,
  Add,
  Subtract,
  Multiply,
  Divide,
  Max,
  Min,
  PRelu,  // a, times b where a is negative
  // These three give 1 or 0.
  Equal,
  Less,
  LessOrEqual,
  KeepIf,      // a where b is not 0, and else 0
  KeepUnless,  // a where b is 0, and else 0
  Power,
  Quotient,  // rounded towards zero
  Remainder,
  FloorQuotient,
  FloorRemainder,
};

enum class Reduction : uint8_t { Max, Sum, Mean };

float evaluate(const Activation& activation, float x);
double evaluate(Arithmetic arithmetic, double a, double b);

// Whether a larger input never gives a smaller output.
bool isRising(const Activation& activation);

}  // namespace saccade::engine
