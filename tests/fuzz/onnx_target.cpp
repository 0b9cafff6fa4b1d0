// An ONNX file's bytes: the reader, the header, external weights, widening, the writer, and what follows.
#include "models.h"

namespace saccade::fuzz {
namespace {

void checkRoundTrip(const onnx::Model& model) {
  const std::string written = onnx::write(model);
  onnx::Model again;
  try {
    again = onnx::read(bytesOf(written));
  } catch (const Error&) {
    check(false, "what is written can be read");
  }
  check(onnx::write(again) == written, "reading and writing change nothing");
}

void planPicture(const onnx::Model& model) {
  static engine::ThreadPool pool;
  try {
    engine::Network::open(model, pool, 1)->plan({{{1, 3, 32, 32}, true}});
  } catch (const engine::Unsupported&) {
    return;  // it goes to onnxruntime
  }
}

void runOnnx(Bytes bytes) {
  ModelFile file;
  addFile(file, bytes);
  file.parse();
  if (file.onnx() == nullptr) return;
  checkRoundTrip(*file.onnx());
  for (const std::string& location : file.missingWeightFiles()) {
    addFile(file, bytes.first(std::min<size_t>(bytes.size(), 256)));
    file.attachWeights(location);
  }
  check(file.missingWeightFiles().empty(), "each weights file is asked for once");
  file.widenHalf();
  file.makeRunnable();
  planPicture(*file.onnx());
  Choices plain({});
  predict(file, plain);
}

// Tensors in each form that the format has, and a graph within a graph.
onnx::Model withOddTensors(onnx::Model model) {
  onnx::Graph& graph = model.graph;
  graph.initializers.push_back({"half", DataType::Float16, {2}, {}, {0, 60, 0, 64}});
  graph.initializers.push_back({.name = "outside",
                                .type = DataType::Float32,
                                .shape = {2, 2},
                                .external = {{"location", "w.data"}, {"offset", "16"}, {"length", "16"}}});
  graph.initializers.push_back(
      {.name = "listed", .type = DataType::Int32, .shape = {2}, .rest = "\x2a\x02\x01\x02"});
  graph.initializers.push_back(onnx::Tensor::of("scale", {}, std::vector{0.01F}));
  const onnx::Graph branch{.nodes = {{"Cast", {"half"}, {"inner"}, {onnx::Attribute::ofInt("to", 10)}}},
                           .outputs = {{"inner"}}};
  graph.nodes.push_back(
      {"If",
       {"x"},
       {"chosen"},
       {{.name = "then_branch", .kind = onnx::Attribute::Kind::Graph, .graphs = {branch}}}});
  graph.nodes.push_back({"DequantizeLinear", {graph.outputs[0].name, "scale", "listed"}, {"y"}});
  graph.outputs[0].name = "y";
  return model;
}

// Without weights, so that mutations land on the structure.
onnx::Model hollow(onnx::Model model) {
  for (onnx::Tensor& tensor : model.graph.initializers) {
    if (tensor.type == DataType::Float32) tensor.owned.clear();
  }
  return model;
}

Seeds onnxSeeds() {
  Seeds files{onnx::write(withOddTensors(smallClassifier(0)))};
  for (const int variant : {0, 3, 4}) files.push_back(onnx::write(smallClassifier(variant)));
  for (const int variant : {0, 1, 4, 6}) files.push_back(onnx::write(hollow(smallDetector(variant))));
  return files;
}

}  // namespace

const Target kOnnx{"onnx", runOnnx, onnxSeeds};

}  // namespace saccade::fuzz
