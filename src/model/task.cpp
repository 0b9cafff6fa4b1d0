#include "model/task.h"

#include <array>

namespace saccade {
namespace {

struct TaskNames {
  const char* name;
  const char* className;
};

constexpr std::array kTasks{
#define TASK(task, name, className) TaskNames{name, className},
#include "model/tasks.def"
#undef TASK
};

}  // namespace

const char* taskName(Task task) { return kTasks[static_cast<size_t>(task)].name; }

const char* taskClassName(Task task) { return kTasks[static_cast<size_t>(task)].className; }

bool hasBoxHead(Task task) {
  return task == Task::Detect || task == Task::Segment || task == Task::Pose || task == Task::Oriented;
}

std::optional<Task> taskNamed(std::string_view name) {
  for (size_t i = 0; i < kTasks.size(); ++i) {
    if (name == kTasks[i].name) return static_cast<Task>(i);
  }
  return std::nullopt;
}

}  // namespace saccade
