#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace saccade {

// The nodes that `roots` need, out of `count`, each after its inputs unless they form a cycle.
// forEachInput(node, visit) calls visit(input) for each. A long chain needs no deep call stack.
std::vector<size_t> inputsFirst(size_t count, const std::vector<size_t>& roots, const auto& forEachInput) {
  enum State : uint8_t { New, Open, Done };
  std::vector<State> states(count);
  std::vector<size_t> order;
  std::vector<size_t> stack(roots.rbegin(), roots.rend());
  while (!stack.empty()) {
    const size_t node = stack.back();
    if (states[node] == New) {
      states[node] = Open;
      const auto below = std::ssize(stack);
      forEachInput(node, [&](size_t input) {
        if (states[input] == New) stack.push_back(input);
      });
      std::reverse(stack.begin() + below, stack.end());
      continue;
    }
    if (states[node] == Open) order.push_back(node);
    states[node] = Done;
    stack.pop_back();
  }
  return order;
}

}  // namespace saccade
