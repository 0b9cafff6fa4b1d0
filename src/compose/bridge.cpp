#include "compose/bridge.h"

#include <algorithm>

namespace saccade::compose {
namespace {

using onnx::Attribute;

constexpr float kLargestNormalized = 4;

Attribute axis(int64_t index) { return Attribute::ofInt("axis", index); }

// The objects, best first. Corners are [objects, 2], as x and y.
struct Objects {
  std::string near, far, scores, classes, count;
};

// The head's boxes as [1, anchors, 4], in pixels. Where the file leaves their unit open, their values decide,
// as they do in the decoder.
std::string boxesInPixels(GraphBuilder& out, const std::string& head, const BridgeSpec& spec) {
  std::string boxes = out.op("Transpose", {out.slice(head, 1, 0, 4)}, {Attribute::ofInts("perm", {0, 2, 1})});
  if (spec.units == Units::Pixels) return boxes;
  const auto width = static_cast<float>(spec.inputSize.width),
             height = static_cast<float>(spec.inputSize.height);
  std::string scale = out.floats({width, height, width, height});
  if (spec.units == Units::Either) {
    const std::string largest = out.op("ReduceMax", {out.slice(head, 1, 0, 2)});
    scale = out.op("Where",
                   {out.op("Greater", {largest, out.floats({kLargestNormalized})}), out.floats({1}), scale});
  }
  return out.op("Mul", {boxes, scale});
}

Objects selectObjects(GraphBuilder& out, const std::string& head, const BridgeSpec& spec) {
  const std::string boxes = boxesInPixels(out, head, spec);
  const std::string scores = out.slice(head, 1, 4, 4 + int64_t{spec.classCount});
  // Rows of batch, class and anchor, ordered by class.
  const std::string kept = out.op("NonMaxSuppression",
                                  {boxes, scores, out.ints({spec.maxBoxesPerClass}),
                                   out.floats({spec.iouThreshold}), out.floats({spec.confThreshold})},
                                  {Attribute::ofInt("center_point_box", 1)});
  const std::string keptScores = out.op("GatherND", {scores, kept});

  Objects objects;
  objects.count = out.op("Shape", {keptScores});
  if (spec.rows) objects.count = out.op("Min", {objects.count, out.ints({*spec.rows})});
  const std::string ranking = out.freshName("ranking");
  onnx::Node& topK = out.node("TopK", {keptScores, objects.count}, {axis(0)});
  topK.outputs.push_back(ranking);
  objects.scores = topK.outputs[0];

  const std::string ranked = out.op("Gather", {kept, ranking}, {axis(0)});
  const auto column = [&](int64_t index) {
    return out.op("Squeeze", {out.slice(ranked, 1, index, index + 1), out.ints({1})});
  };
  objects.classes = column(1);
  const std::string chosen =
      out.op("Gather", {out.op("Squeeze", {boxes, out.ints({0})}), column(2)}, {axis(0)});
  const std::string centres = out.slice(chosen, 1, 0, 2);
  const std::string halves = out.op("Mul", {out.slice(chosen, 1, 2, 4), out.floats({0.5F})});
  objects.near = out.op("Sub", {centres, halves});
  objects.far = out.op("Add", {centres, halves});
  return objects;
}

// Keeps every box inside a picture of this width and height, and at least one pixel large.
void clamp(GraphBuilder& out, Objects& objects, const std::string& size) {
  const std::string one = out.floats({1});
  objects.near = out.op("Min", {out.op("Max", {objects.near, out.floats({0})}), out.op("Sub", {size, one})});
  objects.far = out.op("Max", {out.op("Min", {objects.far, size}), out.op("Add", {objects.near, one})});
}

// Fills a list, or a table of boxes, with zeros up to the fixed number of rows.
std::string padRows(GraphBuilder& out, const std::string& value, bool isBoxes, const Objects& objects,
                    const BridgeSpec& spec) {
  if (!spec.rows) return value;
  const std::string zero = out.ints({0});
  const std::string missing = out.op("Sub", {out.ints({*spec.rows}), objects.count});
  const std::string pads = isBoxes ? out.op("Concat", {zero, zero, missing, zero}, {axis(0)})
                                   : out.op("Concat", {zero, missing}, {axis(0)});
  // The Reshape changes nothing, but shows shape inference the size.
  return out.op("Reshape",
                {out.op("Pad", {value, pads}), out.ints(isBoxes ? Shape{*spec.rows, 4} : Shape{*spec.rows})});
}

std::string boxesOf(GraphBuilder& out, const Objects& objects, const BridgeSpec& spec) {
  return padRows(out, out.op("Concat", {objects.near, objects.far}, {axis(1)}), true, objects, spec);
}

std::string crop(GraphBuilder& out, const char* picture, const std::string& boxes, const BridgeSpec& spec) {
  // A row of padding crops the first pixel.
  const std::string regions = out.op("Max", {boxes, out.floats({0, 0, 1, 1})});
  const std::string pictureIndices =
      out.op("ConstantOfShape", {out.slice(out.op("Shape", {regions}), 0, 0, 1)},
             {Attribute::ofTensor("value", onnx::Tensor::of("", {1}, std::vector<int64_t>{0}))});
  return out.op(
      "RoiAlign", {picture, regions, pictureIndices},
      {Attribute::ofText("coordinate_transformation_mode", "half_pixel"), Attribute::ofText("mode", "avg"),
       Attribute::ofInt("output_height", spec.cropSize.height),
       Attribute::ofInt("output_width", spec.cropSize.width),
       Attribute::ofInt("sampling_ratio", spec.samplingRatio), Attribute::ofFloat("spatial_scale", 1)});
}

std::string normalize(GraphBuilder& out, std::string crops, const BridgeSpec& spec) {
  const auto apply = [&](const char* op, const std::vector<float>& values, float neutral) {
    if (std::ranges::all_of(values, [&](float value) { return value == neutral; })) return;
    crops = out.op(
        op,
        {crops, out.constant(onnx::Tensor::of("", {1, static_cast<int64_t>(values.size()), 1, 1}, values))});
  };
  if (spec.bgr) {
    const std::string order = out.constant(onnx::Tensor::of("", {3}, std::vector<int64_t>{2, 1, 0}));
    crops = out.op("Gather", {crops, order}, {onnx::Attribute::ofInt("axis", 1)});
  }
  apply("Mul", {spec.inputScale}, 1);
  apply("Sub", spec.mean, 0);
  apply("Div", spec.std, 1);
  return crops;
}

}  // namespace

std::string buildBridge(GraphBuilder& out, const std::string& head, const BridgeSpec& spec) {
  Objects objects = selectObjects(out, head, spec);
  std::string boxes, crops;
  if (spec.cropsOriginal) {
    for (std::string* corner : {&objects.near, &objects.far}) {
      *corner = out.op("Div", {out.op("Sub", {*corner, "letterbox_pad"}), "letterbox_scale"});
    }
    const std::string size = out.op("Gather", {out.op("Shape", {"source_image"}), out.ints({3, 2})});
    clamp(out, objects,
          out.op("Cast", {size}, {Attribute::ofInt("to", static_cast<int64_t>(DataType::Float32))}));
    crops = crop(out, "source_image", boxesOf(out, objects, spec), spec);
    for (std::string* corner : {&objects.near, &objects.far}) {
      *corner = out.op("Add", {out.op("Mul", {*corner, "letterbox_scale"}), "letterbox_pad"});
    }
    boxes = boxesOf(out, objects, spec);
  } else {
    clamp(out, objects,
          out.floats({static_cast<float>(spec.inputSize.width), static_cast<float>(spec.inputSize.height)}));
    boxes = boxesOf(out, objects, spec);
    crops = crop(out, "images", boxes, spec);
  }
  const auto publish = [&](const std::string& value, const char* name) {
    out.node("Identity", {value}).outputs[0] = name;
  };
  publish(boxes, "boxes");
  publish(padRows(out, objects.scores, false, objects, spec), "scores");
  publish(padRows(out, objects.classes, false, objects, spec), "classes");
  publish(objects.count, "num_detections");
  return normalize(out, crops, spec);
}

}  // namespace saccade::compose
