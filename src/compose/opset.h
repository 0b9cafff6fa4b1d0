#pragma once

#include "model/onnx/onnx.h"

namespace saccade::compose {

// Rewrites every node whose operator changed between the model's opset and `target`, which is at least 16.
// Throws a Fusion error, which calls the model `role`, where the meaning cannot be kept.
void raiseOpset(onnx::Model& model, int64_t target, const char* role);

}  // namespace saccade::compose
