#pragma once

#include <algorithm>

#include "decode/prediction.h"
#include "model/spec.h"

namespace saccade {

// Where the picture lies on the canvas, as the model's toolkit sees it afterwards. Ultralytics fits the
// picture into a trimmed canvas anew, which can take a pixel off its long side.
inline Rect contentOf(const Placement& placement, const ModelSpec& spec) {
  const ResizeRule& rule = spec.input.resize;
  const bool refits =
      rule.trimToStride > 0 && rule.centered && spec.head.unletterbox == Unletterbox::GainPerAxis;
  return refits ? place(placement.image, {.size = placement.canvas}).content : placement.content;
}

// Undoes the resizing and padding: from the canvas's coordinates to the picture's.
class LetterboxTransform {
 public:
  LetterboxTransform(const Placement& placement, const ModelSpec& spec)
      : LetterboxTransform(placement, contentOf(placement, spec)) {
    const Unletterbox rule = spec.head.unletterbox;
    if (spec.input.resize.fit != Fit::Letterbox || rule == Unletterbox::GainPerAxis) return;
    for (Axis* axis : {&x_, &y_}) {
      axis->gain = static_cast<float>(placement.gain);
      if (rule == Unletterbox::FractionalPad)
        axis->pad = static_cast<float>((axis->canvas - axis->image * placement.gain) / 2);
    }
  }

  [[nodiscard]] Box operator()(const Box& box) const {
    return {x_(box.x1), y_(box.y1), x_(box.x2), y_(box.y2)};
  }

  [[nodiscard]] Box clipped(const Box& box) const {
    return {x_.clipped(box.x1), y_.clipped(box.y1), x_.clipped(box.x2), y_.clipped(box.y2)};
  }

  [[nodiscard]] Keypoint clipped(const Keypoint& point) const {
    return {x_.clipped(point.x), y_.clipped(point.y), point.confidence};
  }

 private:
  LetterboxTransform(const Placement& placement, Rect content)
      : x_(placement.image.width, placement.canvas.width, content.x, content.width),
        y_(placement.image.height, placement.canvas.height, content.y, content.height) {}

  struct Axis {
    Axis(int image, int canvas, int start, int length)
        : image(image),
          canvas(canvas),
          pad(static_cast<float>(start)),
          gain(static_cast<float>(length) / static_cast<float>(image)) {}

    float operator()(float position) const { return (position - pad) / gain; }
    [[nodiscard]] float clipped(float position) const {
      return std::clamp((*this)(position), 0.0F, static_cast<float>(image));
    }

    int image;
    int canvas;
    float pad;
    float gain;
  };

  Axis x_;
  Axis y_;
};

}  // namespace saccade
