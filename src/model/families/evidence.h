#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "model/families/graph_clues.h"
#include "model/spec.h"

namespace saccade {

// No axis of a model's input or output is longer, so sums of a few of them fit an int.
constexpr int kLargestAxis = 1 << 24;

// All that is known of a file while its family is being worked out.
struct Evidence {
  const ModelHeader& header;
  const onnx::Graph& graph;  // of a TFLite file, its outline
  const SpecOptions& options;
  bool familyKnown = false;     // the caller or the metadata has named the family
  bool familyDeclared = false;  // the metadata has named the family
  std::optional<Task> task;     // what the metadata or the caller's `task` says that the file is
  Labels labels;                // the caller's, else the file's

  // Metadata values; empty where the key is missing or holds something else.
  [[nodiscard]] std::string_view text(std::string_view key) const;
  [[nodiscard]] std::optional<double> number(std::string_view key) const;  // also 0 or 1 for a boolean
  // From "640", "[17, 3]" or "640,480". All are positive.
  [[nodiscard]] std::vector<int> sizes(std::string_view key) const;

  // The highest labelled id plus one.
  [[nodiscard]] int labelSpan() const;

  // The index of the only output of this rank; -1 if there is none, or several.
  [[nodiscard]] int outputOfRank(size_t rank) const;
  [[nodiscard]] const Shape& outputShape(int index) const { return header.outputs[index].shape; }

  [[nodiscard]] bool isOnnx() const { return header.format == ModelFormat::Onnx; }
  // Whether the input and the first output have these names. Converters to TFLite keep none.
  [[nodiscard]] bool hasNames(std::string_view input, std::string_view output) const {
    return header.inputs[0].name == input && header.outputs[0].name == output;
  }
  // Both of Ultralytics' exporters name their tensors so.
  [[nodiscard]] bool hasYoloNames() const { return hasNames("images", "output0"); }
  [[nodiscard]] bool givesProbabilities() const {
    return header.endsInSoftmax || clues::endsIn(graph, 0, "Sigmoid");
  }
  // Whether an ONNX graph shows a network with none of the deformable attention that the known DETRs have.
  [[nodiscard]] bool rulesOutDetr() const {
    return isOnnx() && clues::hasOp(graph, "Conv ConvInteger QLinearConv") &&
           !clues::hasOp(graph, "GridSample");
  }
  // Whether the graph chooses its own detections.
  [[nodiscard]] bool selectsRows() const { return clues::hasOp(graph, "TopK NonMaxSuppression"); }
  // Unknown where an ONNX file names its family, which settles that. A sidecar may be another file's.
  [[nodiscard]] clues::BoxDecoding boxDecoding(int output) const {
    return familyDeclared && isOnnx() ? clues::BoxDecoding::Unknown : clues::boxDecodingOf(graph, output);
  }
};

// The number of cells in grids of stride `finest`, twice that, and so on up to `coarsest`.
int64_t cellCount(Size canvas, int finest = 8, int coarsest = 32);

// Whether a YOLO head with the usual strides, or a finer or coarser level, has this many cells.
bool isCellCount(int64_t count, Size canvas);

}  // namespace saccade
