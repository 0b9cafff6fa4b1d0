#include "engine/import/tflite/instruction.h"

#include <bit>

namespace saccade::engine::from_tflite {

using flatbuffers::FieldIndexToOffset;

Instruction::Instruction(Graph& graph, Bytes file, const tflite::SubGraph& subgraph,
                         const tflite::Operator& step, std::vector<Node*> inputs)
    : graph(graph),
      file_(file),
      subgraph_(subgraph),
      step_(step),
      options_(step.options_type() != 0 ? reinterpret_cast<const flatbuffers::Table*>(step.options())
                                        : nullptr),
      inputs_(std::move(inputs)),
      inputsRead_(inputs_.size()) {}

Node* Instruction::optionalInput(size_t index) {
  if (index >= inputs_.size()) return nullptr;
  inputsRead_[index] = 1;
  return inputs_[index];
}

Node* Instruction::input(size_t index) {
  Node* found = optionalInput(index);
  require(found != nullptr, "an input is missing");
  return found;
}

std::vector<Node*> Instruction::allInputs() {
  std::vector<Node*> all{input(0)};
  for (size_t i = 1; i < inputCount(); ++i) all.push_back(input(i));
  return all;
}

int Instruction::axisAt(size_t index, int rank) {
  return checkedAxis(integersOf(graph.reshape(input(index), {}))[0], rank);
}

const tflite::Tensor& Instruction::inputTensor(size_t index) const {
  require(index < inputs_.size() && inputs_[index] != nullptr, "an input is missing");
  return at(subgraph_.tensors(), step_.inputs()->Get(index));
}

const tflite::Tensor& Instruction::outputTensor(size_t index) const {
  return at(subgraph_.tensors(), step_.outputs()->Get(index));
}

template <class Value>
Value Instruction::option(int field, Value fallback) {
  optionsRead_ |= 1U << field;
  if (options_ == nullptr) return fallback;
  const flatbuffers::Verifier verifier(file_.data(), file_.size());
  if (!options_->VerifyField<Value>(verifier, FieldIndexToOffset(field), sizeof(Value)))
    tflite::failDamaged();
  return options_->GetField<Value>(FieldIndexToOffset(field), fallback);
}

int Instruction::integer(int field, int fallback) { return option<int32_t>(field, fallback); }

int Instruction::byte(int field) { return option<uint8_t>(field, 0); }

float Instruction::real(int field) { return std::bit_cast<float>(integer(field)); }

std::optional<Shape> Instruction::integers(int field) {
  if (integer(field) == 0) return std::nullopt;
  const flatbuffers::Verifier verifier(file_.data(), file_.size());
  if (!options_->VerifyOffset(verifier, FieldIndexToOffset(field))) tflite::failDamaged();
  const auto* list = options_->GetPointer<const tflite::Indices*>(FieldIndexToOffset(field));
  if (!verifier.VerifyVector(list)) tflite::failDamaged();
  require(list->size() <= kMaxRank, "a tensor has too many axes");
  return Shape(list->begin(), list->end());
}

Bytes Instruction::customOptions() const {
  const auto* bytes = step_.custom_options();
  return bytes != nullptr ? Bytes(bytes->data(), bytes->size()) : Bytes();
}

Node* Instruction::activated(Node* x, int field) {
  switch (byte(field)) {
    case 0: return x;
    case 1: return clip(graph, x, 0, kInfinity);
    case 2: return clip(graph, x, -1, 1);
    case 3: return clip(graph, x, 0, 6);
    default: refuse({"its activation is unknown"});
  }
}

void Instruction::checkAllUnderstood() const {
  constexpr int kMostOptions = 16;
  for (int field = 0; options_ != nullptr && field < kMostOptions; ++field) {
    if (options_->CheckField(FieldIndexToOffset(field)) && (optionsRead_ >> field & 1) == 0)
      refuse({"it has the option number ", field});
  }
  for (size_t i = 0; i < inputs_.size(); ++i)
    require(inputs_[i] == nullptr || inputsRead_[i] != 0, "it has too many inputs");
}

std::vector<Quantization> quantizationOf(const tflite::Tensor& tensor) {
  const tflite::QuantizationParameters* parameters = tensor.quantization();
  const DataType type = typeOf(tensor);
  const bool isNarrow = type == DataType::Int8 || type == DataType::Uint8 || type == DataType::Int16;
  if (parameters == nullptr || !isNarrow) return {};
  require(parameters->details_type() == 0, "it is quantised in an unknown way");
  std::vector<Quantization> entries(flatbuffers::VectorLength(parameters->scale()));
  for (uint32_t channel = 0; channel < entries.size(); ++channel)
    entries[channel] = channelQuantization(*parameters, channel);
  if (entries.size() == 1 && entries[0].scale == 0) entries.clear();
  return entries;
}

}  // namespace saccade::engine::from_tflite
