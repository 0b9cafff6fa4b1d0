#pragma once

#include <cstdint>

// Field numbers of the messages in onnx.proto, for the reader and the writer.
namespace saccade::onnx::field {

// clang-format off
namespace model { constexpr uint32_t kIrVersion = 1, kProducer = 2, kGraph = 7, kOpset = 8, kMetadata = 14, kFunction = 25; }
namespace opset { constexpr uint32_t kDomain = 1, kVersion = 2; }
namespace pair { constexpr uint32_t kKey = 1, kValue = 2; }
namespace graph { constexpr uint32_t kNode = 1, kName = 2, kInitializer = 5, kInput = 11, kOutput = 12, kValueInfo = 13; }
namespace node { constexpr uint32_t kInput = 1, kOutput = 2, kName = 3, kOp = 4, kAttribute = 5, kDomain = 7; }
namespace attribute {
constexpr uint32_t kName = 1, kFloat = 2, kInt = 3, kText = 4, kTensor = 5, kGraph = 6, kFloats = 7, kInts = 8, kKind = 20;
}
namespace tensor {
constexpr uint32_t kDims = 1, kType = 2, kFloats = 4, kInt32s = 5, kInt64s = 7, kName = 8, kRaw = 9, kDoubles = 10,
                   kUint64s = 11, kExternal = 13, kLocation = 14;
}
namespace value { constexpr uint32_t kName = 1, kType = 2; }
namespace type { constexpr uint32_t kTensor = 1, kElement = 1, kShape = 2, kDim = 1, kDimValue = 1, kDimName = 2; }
// clang-format on

}  // namespace saccade::onnx::field
