#pragma once

#include <string>
#include <vector>

#include "base/tensor.h"

namespace saccade::fuzz {

// A file with this boundary. Each output is a dequantised softmax or convolution of the inputs.
std::string tfliteFile(const std::vector<TensorInfo>& inputs, const std::vector<TensorInfo>& outputs,
                       bool softmax);

}  // namespace saccade::fuzz
