#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace saccade {

enum class Task : uint8_t {
#define TASK(task, name, className) task,
#include "model/tasks.def"
#undef TASK
};

// "detect", ...
const char* taskName(Task task);
std::optional<Task> taskNamed(std::string_view name);
// The package's class for a task: "Detector", ...
const char* taskClassName(Task task);

// Boxes, perhaps with masks, keypoints or an angle.
bool hasBoxHead(Task task);

}  // namespace saccade
