#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "model/header.h"
#include "model/onnx/onnx.h"

namespace saccade {

// A model's bytes, and those of its weight files, with what they parse to.
class ModelFile {
 public:
  // Makes room for one more file. The caller fills it, then calls parse() or attachWeights().
  std::span<uint8_t> addFile(double size);
  void parse();
  void attachWeights(const std::string& location);

  // For metadata from outside the file: a sidecar, or an appended ZIP.
  void setMetadata(const std::string& key, const std::string& value) { header_.metadata[key] = value; }

  [[nodiscard]] const ModelHeader& header() const { return header_; }
  [[nodiscard]] Bytes bytes() const { return files_.at(0).bytes(); }
  [[nodiscard]] const onnx::Model* onnx() const { return onnx_ ? &*onnx_ : nullptr; }
  [[nodiscard]] std::vector<std::string> missingWeightFiles() const;

  // Rewrites an ONNX graph, and its header, to float32. Returns whether it had any float16.
  bool widenHalf();

  // Makes one self-contained file that onnxruntime or LiteRT accepts.
  void makeRunnable();
  [[nodiscard]] Bytes runnable() const { return runnable_; }

  // Frees everything but the header.
  void dropContents();

 private:
  struct Buffer {
    std::unique_ptr<uint8_t[]> data;
    size_t size = 0;

    [[nodiscard]] Bytes bytes() const { return {data.get(), size}; }
  };

  std::vector<Buffer> files_;
  std::optional<onnx::Model> onnx_;
  onnx::ExternalTensors missing_;
  uint64_t fileBytes_ = 0;
  uint64_t attachedBytes_ = 0;
  ModelHeader header_;
  bool rewritten_ = false;
  Bytes runnable_;
  std::string writtenOnnx_;
  std::vector<uint8_t> writtenTflite_;
};

// Throws a ModelLoad error if the model takes float16, which needs JavaScript's Float16Array.
void refuseHalfInputs(const ModelHeader& header);

}  // namespace saccade
