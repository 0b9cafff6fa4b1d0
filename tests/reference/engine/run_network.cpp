#include <emscripten/bind.h>

#include "base/error.h"
#include "engine/network.h"
#include "model/header.h"
#include "values.h"

namespace saccade::js {
namespace {

val runOnce(engine::Network& network, const val& inputs) {
  std::vector<engine::InputShape> shapes(inputs["length"].as<size_t>());
  for (size_t i = 0; i < shapes.size(); ++i)
    shapes[i] = {toShape(inputs[i]["dims"]), inputs[i]["isChannelsLast"].isTrue()};
  network.plan(shapes);
  for (size_t i = 0; i < shapes.size(); ++i) view(network.input(i)).call<void>("set", inputs[i]["data"]);
  return array(network.run(), [](const TensorView& output) {
    return object({{"dims", fromShape(output.shape)}, {"data", view(output.values).call<val>("slice")}});
  });
}

// Runs an ONNX or TFLite file once on the builtin engine, with no task around it, so that the kernels that
// ship can be compared with the format's own engine. Returns the outputs, or why the file was refused.
val runNetwork(const val& file, const val& inputs) {
  std::vector<uint8_t> bytes(file["length"].as<size_t>());
  view(std::span(bytes)).call<void>("set", file);
  engine::ThreadPool pool;
  try {
    if (detectFormat(bytes) == ModelFormat::Tflite)
      return runOnce(*engine::Network::open(bytes, pool, 1), inputs);
    const onnx::Model model = onnx::read(bytes);
    return runOnce(*engine::Network::open(model, pool, 1), inputs);
  } catch (const engine::Unsupported& reason) {
    return val(reason.what());
  } catch (const Error& error) {
    return val(error.what());
  }
}

}  // namespace

EMSCRIPTEN_BINDINGS(engine) { emscripten::function("runNetwork", &runNetwork); }

}  // namespace saccade::js
