#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <string>
#include <vector>

#include "base/error.h"
#include "decode/decode.h"
#include "model/spec.h"

namespace saccade::fixtures {

inline ModelHeader headerWith(Shape input, const std::vector<Shape>& outputs, Metadata metadata = {}) {
  ModelHeader header{.inputs = {{"input", DataType::Float32, std::move(input)}},
                     .metadata = std::move(metadata)};
  for (const Shape& shape : outputs) {
    header.outputs.push_back({concat({"out", header.outputs.size()}), DataType::Float32, shape});
  }
  return header;
}

inline ModelHeader asTflite(ModelHeader header) {
  header.format = ModelFormat::Tflite;
  return header;
}

inline Labels namesFor(int classes) {
  Labels labels;
  for (int id = 0; id < classes; ++id) labels[id] = concat({"thing ", id});
  return labels;
}

// Entries in `more` win.
inline Metadata ultralytics(const char* task, int classes, Metadata more = {}) {
  more.insert({{"author", "Ultralytics"},
               {"task", task},
               {"stride", "32"},
               {"names", formatLabels(namesFor(classes))}});
  return more;
}

inline ModelSpec specOf(const ModelHeader& header, const SpecOptions& options = {}) {
  return resolveSpec(header, nullptr, options);
}

// "code: message", or "" if nothing is thrown.
std::string failureOf(auto action) {
  try {
    action();
  } catch (const Error& error) {
    return concat({error.code, ": ", error.what()});
  }
  return "";
}

inline std::string refusalOf(const ModelHeader& header, const SpecOptions& options = {}) {
  return failureOf([&] { specOf(header, options); });
}

inline testing::AssertionResult mentions(const std::string& text, std::initializer_list<const char*> parts) {
  for (const char* part : parts) {
    if (text.find(part) == std::string::npos)
      return testing::AssertionFailure() << '"' << text << "\" lacks " << part;
  }
  return testing::AssertionSuccess();
}

// An output of one picture, all zero until set.
struct Output {
  explicit Output(Shape shape) : shape(std::move(shape)), values(elementCount(this->shape)) {}

  // Along the last axis.
  void setRow(size_t row, const std::vector<float>& entries) {
    for (size_t i = 0; i < entries.size(); ++i) values.at(row * shape.back() + i) = entries[i];
  }
  // Along the axis before it.
  void setColumn(size_t column, const std::vector<float>& entries) {
    for (size_t i = 0; i < entries.size(); ++i) values.at(i * shape.back() + column) = entries[i];
  }
  [[nodiscard]] TensorView view() const { return {values, shape}; }

  Shape shape;
  std::vector<float> values;
};

inline Prediction run(const ModelSpec& spec, const std::vector<Output>& outputs, Size image,
                      const std::optional<DecodeOptions>& options = {}) {
  std::vector<TensorView> views;
  views.reserve(outputs.size());
  for (const Output& output : outputs) views.push_back(output.view());
  return decode(spec, views, 0, place(image, spec.input), options.value_or(spec.defaults));
}

inline void expectBox(const Detection& detection, Box box, float score, int classId) {
  EXPECT_NEAR(detection.box.x1, box.x1, 1e-3);
  EXPECT_NEAR(detection.box.y1, box.y1, 1e-3);
  EXPECT_NEAR(detection.box.x2, box.x2, 1e-3);
  EXPECT_NEAR(detection.box.y2, box.y2, 1e-3);
  EXPECT_NEAR(detection.confidence, score, 1e-5);
  EXPECT_EQ(detection.classId, classId);
}

}  // namespace saccade::fixtures
