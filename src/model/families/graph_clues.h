#pragma once

#include <initializer_list>
#include <string_view>
#include <vector>

#include "model/onnx/onnx.h"

// What a graph's last few nodes tell of its head. Casts, reshapes and quantisation are looked through.
namespace saccade::clues {

using Ops = std::initializer_list<std::string_view>;

// The node that computes a value; null for an input or a constant.
const onnx::Node* sourceOf(
    const onnx::Graph& graph, std::string_view value,
    std::string_view through = "Identity Cast Reshape Flatten Squeeze QuantizeLinear DequantizeLinear");

// Whether the operators from `node` back along each first input are these. An entry may list several: "Div
// Mul".
bool comesFrom(const onnx::Graph& graph, const onnx::Node* node, Ops ops);

// Whether one of these operators makes the graph's output of this index.
bool endsIn(const onnx::Graph& graph, size_t output, std::string_view ops);

// How a head's boxes are made from what its last convolutions give.
enum class BoxDecoding : uint8_t {
  Unknown,
  None,     // they are only rearranged
  Corners,  // a point less two distances, and plus two others
  Centre,   // the centre and size of such corners
  Rotated,  // a point plus a rotated offset, and a size
};

// The boxes are the first columns of the output of this index.
BoxDecoding boxDecodingOf(const onnx::Graph& graph, size_t output);

// The sources of the pieces that are concatenated into a value; empty if it is no concatenation.
std::vector<const onnx::Node*> piecesOf(const onnx::Graph& graph, std::string_view value);

// The channels that enter the Sigmoid of a YOLO head's class branch; 0 where they cannot be told.
int64_t classChannels(const onnx::Graph& graph, const onnx::Node& sigmoid);

bool hasOp(const onnx::Graph& graph, std::string_view ops);

}  // namespace saccade::clues
