#pragma once

#include <set>

#include "model/onnx/onnx.h"

// What makes two models' graphs fit into one file.
namespace saccade::compose {

using NameSet = std::set<std::string>;

// Drops what the outputs do not need, and puts each node after those that it reads: converters to float16
// append their casts at the end. Returns the names that the graph reads from outside itself.
NameSet tidy(onnx::Graph& graph);

// Leaves only the first output and what that needs, in order. Throws a Fusion error if some of that is
// missing.
void keepFirstOutput(onnx::Graph& graph, const char* role);

// Puts a prefix before every name. The shapes declared for inner values go, as their batch size no longer
// holds.
void addPrefix(onnx::Graph& graph, std::string_view prefix);

// Moves the stage's nodes and weights to the end of `graph`.
void append(onnx::Graph& graph, onnx::Graph& stage);

// Adds the stage's operator sets and functions to the model's. Throws a Fusion error where they conflict.
void mergeDefinitions(onnx::Model& model, const onnx::Model& stage);

// Whether a batch of any size gives, for each picture, what that picture gives alone.
bool takesAnyBatch(const onnx::Graph& graph);

}  // namespace saccade::compose
