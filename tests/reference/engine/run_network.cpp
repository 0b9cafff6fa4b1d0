#include <emscripten/bind.h>

#include "engine/network.h"
#include "values.h"

namespace saccade::js {
namespace {

// Runs any graph once on the builtin engine, with no task around it, so that the kernels that ship can be
// compared with onnxruntime. The input is channels-last. Returns the outputs, or why the graph was refused.
val runNetwork(const val& file, const val& dims, const val& pixels) {
  std::vector<uint8_t> bytes(file["length"].as<size_t>());
  view(std::span(bytes)).call<void>("set", file);
  const auto size = [&](int axis) { return dims[axis].as<int>(); };
  engine::ThreadPool pool;
  try {
    const auto network =
        engine::Network::compile(onnx::read(bytes), {size(0), size(1), size(2), size(3)}, pool, 1);
    view(network->input()).call<void>("set", pixels);
    return array(network->run(0), [](const TensorView& output) {
      return object({{"dims", fromShape(output.shape)}, {"data", view(output.values).call<val>("slice")}});
    });
  } catch (const engine::Unsupported& reason) {
    return val(reason.what());
  }
}

}  // namespace

EMSCRIPTEN_BINDINGS(engine) { emscripten::function("runNetwork", &runNetwork); }

}  // namespace saccade::js
