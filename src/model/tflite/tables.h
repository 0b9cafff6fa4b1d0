#pragma once

#include <tflite_generated.h>

#include "base/tensor.h"

// Checked access to the tables of a verified TFLite file.
namespace saccade::tflite {

template <class Item>
using Tables = flatbuffers::Vector<flatbuffers::Offset<Item>>;
using Indices = flatbuffers::Vector<int32_t>;

[[noreturn]] void failDamaged();

template <class Item>
const Item& at(const Tables<Item>* items, int64_t index) {
  if (index < 0 || index >= items->size()) failDamaged();
  return *items->Get(static_cast<uint32_t>(index));
}

// Throws a ModelLoad error for a file that is cut short, damaged or past a limit.
const Model& verified(Bytes file);

constexpr int32_t kCustomOperator = 32;
int32_t numberOf(const OperatorCode& code);

DataType typeOf(const Tensor& tensor);

// `channel` must be one of the scales.
Quantization channelQuantization(const QuantizationParameters& parameters, uint32_t channel);

Bytes contentsOf(const Model& model, uint32_t buffer, Bytes file);

}  // namespace saccade::tflite
