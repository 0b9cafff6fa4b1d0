#include "pipeline/model_file.h"

#include <algorithm>

#include "base/error.h"
#include "base/limits.h"
#include "model/tflite/tflite.h"

namespace saccade {
namespace {

// TFLite finds its tensors by number, so their names may be stripped. Users find them by name.
void makeNamesDistinct(std::vector<TensorInfo>& tensors) {
  for (size_t index = 0; index < tensors.size(); ++index) {
    std::string& name = tensors[index].name;
    while (std::ranges::count(std::span(tensors).first(index), name, &TensorInfo::name) > 0)
      name += concat({"_", index});
  }
}

// onnxruntime-web keeps its outputs in a plain object, where that name is no key. Returns whether there is
// one.
bool renameProtoOutput(onnx::Graph& graph) {
  const auto output = std::ranges::find(graph.outputs, "__proto__", &onnx::ValueInfo::name);
  if (output == graph.outputs.end()) return false;
  output->name = "saccade/__proto__";
  graph.nodes.push_back({"Identity", {"__proto__"}, {output->name}});
  return true;
}

}  // namespace

std::span<uint8_t> ModelFile::addFile(double size) {
  fileBytes_ += static_cast<uint64_t>(size);
  limits::checkModel(fileBytes_, limits::kModelBytes, "bytes");
  const auto count = static_cast<size_t>(size);
  files_.push_back({std::make_unique_for_overwrite<uint8_t[]>(count), count});
  return {files_.back().data.get(), count};
}

void ModelFile::parse() {
  if (detectFormat(bytes()) == ModelFormat::Tflite) {
    header_ = readTfliteHeader(bytes());
    makeNamesDistinct(header_.inputs);
    makeNamesDistinct(header_.outputs);
    return;
  }
  onnx_ = onnx::read(bytes());
  header_ = headerOf(*onnx_);
  missing_ = onnx::externalTensors(*onnx_);
}

void ModelFile::attachWeights(const std::string& location) {
  const auto tensors = missing_.extract(location);
  if (tensors.empty()) return;
  for (onnx::Tensor* tensor : tensors.mapped()) {
    onnx::attachData(*tensor, files_.back().bytes());
    // Tensors may share their bytes, and each gets a copy in the one file that an engine is given.
    attachedBytes_ += tensor->view.size();
    limits::checkModel(files_[0].size + attachedBytes_, limits::kModelBytes, "bytes");
  }
  if (missing_.empty()) header_ = headerOf(*onnx_);
  rewritten_ = true;
}

std::vector<std::string> ModelFile::missingWeightFiles() const {
  std::vector<std::string> locations;
  for (const auto& [location, tensors] : missing_) locations.push_back(location);
  return locations;
}

bool ModelFile::widenHalf() {
  if (!onnx_ || !onnx::widenHalf(*onnx_)) return false;
  rewritten_ = true;
  for (auto* tensors : {&header_.inputs, &header_.outputs}) {
    for (TensorInfo& tensor : *tensors) {
      if (tensor.type == DataType::Float16) tensor.type = DataType::Float32;
    }
  }
  return true;
}

void ModelFile::makeRunnable() {
  runnable_ = bytes();
  if (onnx_ && renameProtoOutput(onnx_->graph)) rewritten_ = true;
  if (header_.format == ModelFormat::Tflite) {
    // LiteRT.js makes room for outputs before this operator has said their sizes, and then writes past it.
    if (header_.customOperator == "TFLite_Detection_PostProcess") {
      fail(ErrorKind::ModelLoad, "model-unsupported",
           {"LiteRT.js cannot run the custom operator \"", header_.customOperator,
            "\". Only the builtin engine has it."});
    }
    runnable_ = writtenTflite_ = withRunnableBoundary(runnable_);
  } else if (rewritten_) {
    writtenOnnx_ = onnx::write(onnx_.value());
    runnable_ = {reinterpret_cast<const uint8_t*>(writtenOnnx_.data()), writtenOnnx_.size()};
  }
}

void ModelFile::dropContents() {
  runnable_ = {};
  missing_.clear();
  onnx_.reset();
  files_.clear();
  std::string().swap(writtenOnnx_);
  std::vector<uint8_t>().swap(writtenTflite_);
}

void refuseHalfInputs(const ModelHeader& header) {
  std::vector<std::string> names;
  for (const TensorInfo& input : header.inputs) {
    if (input.type == DataType::Float16) names.push_back('"' + input.name + '"');
  }
  if (names.empty()) return;
  fail(ErrorKind::ModelLoad, "float16-unsupported",
       {"The model takes float16 at ", join(names),
        ", and this environment has no Float16Array. Use a float32 export, a newer browser or Node, or pass "
        "`widenHalf: true` to run this file in float32."});
}

}  // namespace saccade
