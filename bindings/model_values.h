#pragma once

#include "decode/prediction.h"
#include "model/spec.h"
#include "values.h"

// web/src/core/types.ts declares the JavaScript side of each of these.
namespace saccade::js {

val fromHeader(const ModelHeader& header);
val fromLabels(const Labels& labels);
val fromSpec(const ModelSpec& spec);
SpecOptions toSpecOptions(const val& options);
DecodeOptions toDecodeOptions(const val& options);

}  // namespace saccade::js
