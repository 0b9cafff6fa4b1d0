#include "engine/graph/functions.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace saccade::engine {

int Grid::codeOf(float value) const {
  const float code = std::nearbyint(value / scale) + static_cast<float>(zeroPoint);
  return static_cast<int>(std::min<float>(std::max<float>(lowest, code), highest));
}

float evaluate(const Activation& activation, float x) {
  const auto& [kind, alpha, beta, grid, table] = activation;
  const auto softplus = [x] { return std::max(x, 0.F) + std::log1p(std::exp(-std::abs(x))); };
  using enum Activation::Kind;
  switch (kind) {
    case None: return x;
    case Clip: return std::min(std::max(x, alpha), beta);
    case LeakyRelu: return x < 0 ? x * alpha : x;
    case Sigmoid: return 1 / (1 + std::exp(-x));
    case Swish: return x / (1 + std::exp(-alpha * x));
    case HardSigmoid: return std::clamp(alpha * x + beta, 0.F, 1.F);
    case HardSwish: return x * std::clamp(alpha * x + beta, 0.F, 1.F);
    case Gelu: return x / 2 * (1 + std::erf(x / std::numbers::sqrt2_v<float>));
    case GeluByTanh: return x / 2 * (1 + std::tanh(0.79788456F * x * (1 + 0.044715F * x * x)));
    case Mish: return x * std::tanh(softplus());
    case Tanh: return std::tanh(x);
    case Elu: return x < 0 ? alpha * std::expm1(x) : x;
    case Quantize: return grid.valueOf(grid.codeOf(x));
    case Encode: return static_cast<float>(grid.codeOf(x));
    case Lookup: return table[grid.codeOf(x) - grid.lowest];
    case Abs: return std::abs(x);
    case Atan: return std::atan(x);
    case Ceil: return std::ceil(x);
    case Cos: return std::cos(x);
    case Erf: return std::erf(x);
    case Exp: return std::exp(x);
    case Floor: return std::floor(x);
    case Log: return std::log(x);
    case Round: return std::nearbyint(x);
    case Sign: return x > 0 ? 1 : x < 0 ? -1 : x;
    case Sin: return std::sin(x);
    case Softplus: return softplus();
    case Sqrt: return std::sqrt(x);
    case Truncate: return std::trunc(x);
  }
  return x;
}

double evaluate(Arithmetic arithmetic, double a, double b) {
  using enum Arithmetic;
  switch (arithmetic) {
    case None: return a;
    case Add: return a + b;
    case Subtract: return a - b;
    case Multiply: return a * b;
    case Divide: return a / b;
    case Max: return std::max(a, b);
    case Min: return std::min(a, b);
    case PRelu: return a < 0 ? a * b : a;
    case Equal: return a == b ? 1 : 0;
    case Less: return a < b ? 1 : 0;
    case LessOrEqual: return a <= b ? 1 : 0;
    case KeepIf: return b != 0 ? a : 0;
    case KeepUnless: return b == 0 ? a : 0;
    case Power: return std::pow(static_cast<float>(a), static_cast<float>(b));
    case Quotient: return std::trunc(a / b);
    case Remainder: return std::fmod(a, b);
    case FloorQuotient: return std::floor(a / b);
    case FloorRemainder: return a - std::floor(a / b) * b;
  }
  return a;
}

bool isRising(const Activation& activation) {
  using enum Activation::Kind;
  switch (activation.kind) {
    case None:
    case Clip:
    case Sigmoid:
    case Quantize:
    case Encode:
    case Ceil:
    case Floor:
    case Round:
    case Sign:
    case Truncate: return true;
    case Lookup: return std::ranges::is_sorted(activation.table);
    default: return false;
  }
}

}  // namespace saccade::engine
