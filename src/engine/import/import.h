#pragma once

#include "engine/import/source.h"

namespace saccade::engine {

// The operators that the outputs need, each after those that it reads. Refuses one that the engine lacks.
std::vector<size_t> neededOperators(const Source& source);

// The part of a model from its first selection on, such as NMS. Its sizes depend on the values, so it has no
// plan: each run imports it anew with the graph's outputs as constants, which folds it to the results.
struct Tail {
  // A value that it takes from the graph: a constant, or else the next of the graph's outputs.
  struct Operand {
    int value = 0;
    DataType type = DataType::Float32;
    std::optional<Constant> constant;
  };

  std::vector<size_t> operators;  // none if the graph's outputs are the model's
  std::vector<Operand> operands;
};

// Both throw Unsupported.
Tail importGraph(const Source& source, const std::vector<size_t>& operators,
                 const std::vector<Shape>& inputShapes, Graph& graph);

// A tail that begins by listing the rows where a mask is true, and reads only those rows of some other
// tensors. Both are given as outputs of the graph.
struct Masking {
  size_t mask = 0;
  std::vector<size_t> maskedOutputs;
};
std::optional<Masking> maskingIn(const Source& source, const Tail& tail);

// Gives the model's outputs, whose values are then in `storage`.
std::vector<TensorView> runTail(const Source& source, const Tail& tail, std::span<const TensorView> computed,
                                std::vector<std::vector<float>>& storage);

}  // namespace saccade::engine
