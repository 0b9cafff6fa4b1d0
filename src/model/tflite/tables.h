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

DataType typeOf(const Tensor& tensor);

}  // namespace saccade::tflite
