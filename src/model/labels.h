#pragma once

#include <map>
#include <string>
#include <string_view>

namespace saccade {

using Labels = std::map<int, std::string>;

// Class names from a list, or from a dict whose keys are ids as numbers or text. Throws a LabelMap error.
Labels parseLabels(std::string_view source);

// The names that a caller gave.
struct GivenLabels {
  Labels names;
  bool isList = false;  // their ids are only their places
  std::string origin = "`labels`";
};

// As parseLabels, with an error that names `origin`.
GivenLabels parseGivenLabels(std::string_view source, std::string origin);

// As a Python dict literal.
std::string formatLabels(const Labels& labels);

// The 80 classes of COCO detection, in the order in which detectors number them.
Labels cocoLabels();

// The names in a metadata value; none if it is empty.
Labels labelsIn(std::string_view source);

// Names the ids that `labels` skips. Throws a LabelMap error, which begins with `origin`, if they are not the
// names of `classCount` classes. A count of 0 stands for as many as the labels reach.
Labels completeLabels(Labels labels, int classCount, std::string_view origin);

// The same for a caller's names. A list's blank lines, or a placeholder for the background at its start, are
// left out where that gives exactly the model's classes, and are refused where nothing says how many those
// are.
Labels completeLabels(const GivenLabels& given, int classCount);

}  // namespace saccade
