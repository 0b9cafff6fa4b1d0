#pragma once

#include "model/families/family.h"

// What the rows of LibreYOLO's families share.
namespace saccade::libreyolo {

// Throws a ModelLoad error for a metadata entry that cannot be right for this file.
[[noreturn]] void failEntry(const Evidence& evidence, std::string_view key, std::string_view problem);

// The number of classes that the metadata or the labels give; 0 if neither does.
int declaredClasses(const Evidence& evidence);

// The last step of a row's `refine`: throws where the metadata contradicts what the tensors have shown, and
// otherwise gives `match`.
Match confirmed(const Evidence& evidence, const ModelSpec& spec, Match match);

// Its ONNX exports name their output after the task. A TFLite file has no names, so gives Match::Fits at
// best.
Match byOutputName(const Evidence& evidence, std::string_view output);

}  // namespace saccade::libreyolo
