#pragma once

#include <vector>

#include "decode/prediction.h"

namespace saccade {

// Covers a picture with overlapping tiles that fit a restorer's canvas, and joins what it makes of them. A
// network sees too little near a tile's border, so the outer third of each overlap is dropped and the middle
// third fades.
class RestoreTiles {
 public:
  // Throws an ImageLoad error if the enlarged picture would be past the limit.
  RestoreTiles(Size image, Size canvas, int upscale);

  // Row by row, in the picture's pixels.
  [[nodiscard]] std::vector<Rect> areas() const;

  // Takes the restored tiles, in the order of areas().
  void add(const Prediction& tile);

  // After the last tile: gives the whole picture the alpha of these RGBA pixels, enlarged by Pillow's bicubic
  // filter.
  void takeAlphaOf(ImageView image);

  // Hands over the whole picture.
  void finish(Prediction& into);

 private:
  struct Axis {
    Axis(int side, int canvasSide, int upscale);

    // How far the tiles from `index` on have taken over at this output pixel, from 0 to 1.
    [[nodiscard]] float takenOver(size_t index, int position) const;

    int length;  // of a tile
    int upscale;
    float fade;  // in output pixels
    std::vector<int> starts;
  };

  Axis columns_;
  Axis rows_;
  size_t added_ = 0;
  Prediction whole_;
};

}  // namespace saccade
