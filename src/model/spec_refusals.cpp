#include "model/spec_refusals.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "model/spec_pixels.h"

namespace saccade {
namespace {

std::string describeTensors(const ModelHeader& header) {
  const auto shapesOf = [](const std::vector<TensorInfo>& tensors) {
    constexpr size_t kMostShown = 8;
    std::vector<std::string> shapes;
    for (size_t i = 0; i < std::min(tensors.size(), kMostShown); ++i)
      shapes.push_back(concat({tensors[i].shape}));
    return join(shapes, " ");
  };
  return concat({"input ", shapesOf(header.inputs), ", output ", shapesOf(header.outputs)});
}

// What a family does that cannot be seen in a file, trait by trait.
using Traits = std::array<const char*, 6>;

Traits traitsOf(const ModelSpec& spec) {
  const ResizeRule& resize = spec.input.resize;
  const PixelRule& pixels = spec.input.pixels;
  const HeadSpec& head = spec.head;
  constexpr std::array kBoxes{"boxes as centre and size", "boxes as corners", "boxes still to be decoded"};
  const bool hasBoxes = hasBoxHead(spec.task);
  const bool isOpenCv = resize.filter == Filter::OpenCvLinear || resize.filter == Filter::OpenCvLinearFloat;
  return {pixels.bgr ? "BGR" : "RGB",
          pixels.mean != PixelRule().mean ? "less a mean"
          : pixels.divisor == 1           ? "from 0 to 255"
                                          : "from 0 to 1",
          resize.fit == Fit::Letterbox ? (resize.centered ? "a centred letterbox" : "a top-left letterbox")
          : resize.fit == Fit::Stretch ? "stretched"
          : resize.fit == Fit::Reflect ? "unscaled"
                                       : "a centre crop",
          isOpenCv ? "OpenCV's resize" : "Pillow's resize",
          hasBoxes ? kBoxes[static_cast<size_t>(head.boxFormat)] : nullptr,
          !hasBoxes  ? nullptr
          : head.nms ? "with NMS"
                     : "without NMS"};
}

// Each family, with the traits that set it apart from the others; a lone one with all of its traits.
std::string describeFamilies(std::span<const Reading> readings) {
  std::vector<std::string> names;
  std::vector<Traits> all;
  for (const Reading& reading : readings) {
    addQuoted(names, reading.spec.family);
    if (names.size() > all.size()) all.push_back(traitsOf(reading.spec));
  }
  for (size_t family = 0; family < all.size(); ++family) {
    std::vector<std::string> own;
    for (size_t trait = 0; trait < Traits().size(); ++trait) {
      const char* text = all[family][trait];
      if (text == nullptr) continue;
      const auto isSame = [&](const Traits& other) {
        return other[trait] != nullptr && std::string_view(other[trait]) == text;
      };
      if (all.size() == 1 || !std::ranges::all_of(all, isSame)) own.emplace_back(text);
    }
    names[family] += own.empty() ? " reads it as the others do" : " means " + join(own);
  }
  return join(names, "; ");
}

[[noreturn]] void failUnknownPixels(const Evidence& evidence, std::span<const Reading> readings,
                                    std::string_view advice) {
  std::vector<std::string> ways;
  for (const Reading& reading : readings) {
    const std::string& family = reading.spec.family;
    if (family != kCustomFamily)
      ways.push_back(concat({"for an export of ", family, ", `family: \"", family, "\"`"}));
  }
  if (readings[0].spec.task == Task::Classify) ways.emplace_back("for torchvision, `family: \"imagenet\"`");
  ways.emplace_back(
      "for Keras, `pixelRange: [-1, 1]` (MobileNet, Inception), `pixelRange: [0, 255]` (EfficientNet, or a "
      "model "
      "that rescales by itself) or `pixelRange: [0, 1]` (trained on pixels divided by 255)");
  ways.emplace_back("for Teachable Machine, `resize: \"center-crop\", pixelRange: [-1, 1]`");
  const auto held = quantizedRange(evidence.header.inputs[0]);
  fail(ErrorKind::ModelLoad, "model-ambiguous",
       {"The file does not say how its pixels are prepared, and a wrong guess would give wrong answers. Pass "
        "what it "
        "was trained with: ",
        join(ways, "; "), ". For any other, pass its `resize`, `colorOrder`, `pixelRange`, `mean` and `std`.",
        held ? concat({" Its 8-bit input holds values from ", (*held)[0], " to ", (*held)[1], "."}) : "",
        advice});
}

}  // namespace

void addQuoted(std::vector<std::string>& list, std::string_view name) {
  std::string quoted = concat({"\"", name, "\""});
  if (std::ranges::count(list, quoted) == 0) list.push_back(std::move(quoted));
}

void failUnknownHead(const Evidence& evidence, std::string_view family, std::string_view advice) {
  const std::string tensors = describeTensors(evidence.header);
  const std::string head = evidence.task ? concat({taskName(*evidence.task), " head"}) : "head";
  fail(ErrorKind::ModelLoad, "head-unsupported",
       {family.empty() ? concat({"The model's ", head, " is not known: its tensors (", tensors,
                                 ") and graph have no supported family's signature."})
                       : concat({"The model's tensors (", tensors, ") and graph fit no supported ", head,
                                 " of the family \"", family, "\"."}),
        " `saccade formats` lists the known heads. `Network` runs a model with any head, and gives its raw "
        "outputs.",
        advice});
}

void failAmbiguous(const Evidence& evidence, std::span<const Reading> readings, std::string_view advice) {
  std::vector<std::string> names;
  std::vector<std::string> tasks;
  for (const Reading& reading : readings) {
    if (reading.match == Match::Open && reading.spec.family == kCustomFamily)
      failUnknownPixels(evidence, readings, advice);
    addQuoted(names, reading.spec.family);
    addQuoted(tasks, taskName(reading.spec.task));
  }
  const bool asksFamily = names.size() > 1 || readings[0].match == Match::Open;
  std::vector<std::string> needed;
  if (asksFamily) needed.push_back("`family` (" + join(names, " or ") + ")");
  if (tasks.size() > 1) needed.push_back("`task` (" + join(tasks, " or ") + ")");
  fail(ErrorKind::ModelLoad, "model-ambiguous",
       {"The file does not say what kind of model it is, and its tensors (", describeTensors(evidence.header),
        ") leave that open. Pass ", join(needed, " and "),
        asksFamily ? concat({", by the toolkit that trained it: ", describeFamilies(readings)}) : "", ".",
        advice});
}

}  // namespace saccade
