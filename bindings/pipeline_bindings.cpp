#include <emscripten/bind.h>
#include <emscripten/em_macros.h>

#include "model_values.h"
#include "pipeline/pipeline.h"
#include "pipeline/raw_network.h"

namespace saccade::js {
namespace {

bool hasFloat16Array() { return val::global("Float16Array").typeOf().as<std::string>() == "function"; }

val fromFeed(const Feed& feed) {
  return object({{"name", val(feed.name)},
                 {"type", val(typeName(feed.type))},
                 {"dims", fromShape(feed.shape)},
                 {"bytes", view(std::span(feed.bytes))}});
}

val fromLayerTime(const engine::LayerTime& layer) {
  return object({{"name", val(layer.name)},
                 {"kernel", val(layer.kernel)},
                 {"flops", val(layer.flops)},
                 {"milliseconds", val(layer.milliseconds)}});
}

val fromOutput(const RawOutput& output) {
  return object({{"type", val(typeName(output.type))},
                 {"dims", fromShape(output.shape)},
                 {"bytes", view(output.bytes)}});
}

std::vector<Shape> toShapes(const val& list) {
  std::vector<Shape> shapes(list["length"].as<size_t>());
  for (size_t index = 0; index < shapes.size(); ++index) shapes[index] = toShape(list[index]);
  return shapes;
}

std::string text(const val& value) { return value.as<std::string>(); }

}  // namespace

// clang-format off
EMSCRIPTEN_BINDINGS(pipeline) {
  using emscripten::class_;
  using emscripten::function;

  function("hasFloat16Array", &hasFloat16Array);
  function("parseLabels", +[](const val& source) { return fromLabels(parseLabels(text(source))); });
  function("measurePeakGflops", &engine::measurePeakGflops);

  class_<ModelFile>("ModelFile")
      .constructor<>()
      .function("addFile", +[](ModelFile& file, double size) { return view(file.addFile(size)); })
      .function("parse", &ModelFile::parse)
      .function("attachWeights", +[](ModelFile& file, const val& location) { file.attachWeights(text(location)); })
      .function("setMetadata", +[](ModelFile& file, const val& key, const val& value) { file.setMetadata(text(key), text(value)); })
      .function("header", +[](const ModelFile& file) { return fromHeader(file.header()); })
      .function("missingWeightFiles", +[](const ModelFile& file) { return array(file.missingWeightFiles(), std::identity()); })
      .function("refuseHalfInputs", +[](const ModelFile& file) { refuseHalfInputs(file.header()); })
      .function("widenHalf", &ModelFile::widenHalf)
      .function("makeRunnable", &ModelFile::makeRunnable)
      .function("runnable", +[](const ModelFile& file) { return view(file.runnable()); });

  class_<engine::ThreadPool>("ThreadPool")
      .constructor<>()
      .function("address", +[](engine::ThreadPool& pool) { return reinterpret_cast<uintptr_t>(&pool); })
      .function("letCallerBlock", &engine::ThreadPool::letCallerBlock)
      .function("stop", &engine::ThreadPool::stop);
  emscripten::constant("maxThreads", +engine::ThreadPool::kMaxThreads);

  class_<Executor>("Executor")
      .function("useBuiltin", &Executor::useBuiltin)
      .function("useExternal", &Executor::useExternal)
      .function("feeds", +[](const Executor& executor) { return array(executor.feeds(), fromFeed); })
      .function("outputBuffer", +[](Executor& executor, size_t index, const val& dims) { return view(executor.outputBuffer(index, toShape(dims))); })
      .function("acceptOutputs", &Executor::acceptOutputs);

  class_<RawNetwork, emscripten::base<Executor>>("RawNetwork")
      .constructor(+[](ModelFile& file, const val& options) { return std::make_unique<RawNetwork>(file, toSpecOptions(options)); })
      .function("setShapes", +[](RawNetwork& network, const val& shapes) { network.setShapes(toShapes(shapes)); })
      .function("inputBuffer", +[](RawNetwork& network, size_t index, bool asFloat) { return view(network.inputBuffer(index, asFloat)); })
      .function("acceptInput", &RawNetwork::acceptInput)
      .function("prepare", +[](RawNetwork& network, const Image& image) { network.prepare(image.view()); })
      .function("runBuiltin", &RawNetwork::runBuiltin)
      .function("profileBuiltin", +[](RawNetwork& network) { return array(network.profileBuiltin(), fromLayerTime); })
      .function("output", +[](RawNetwork& network, size_t index) { return fromOutput(network.output(index)); });

  class_<Pipeline, emscripten::base<Executor>>("Pipeline")
      .constructor(+[](ModelFile& file, const val& options) { return std::make_unique<Pipeline>(file, toSpecOptions(options)); })
      .function("spec", +[](const Pipeline& pipeline) { return fromSpec(pipeline.spec()); })
      .function("prepare", +[](Pipeline& pipeline, const Image& image, const val& area, int slot) {
        pipeline.prepare(area.isUndefined() ? image.view() : image.view().crop(toRect(area)), slot);
      })
      .function("runBuiltin", &Pipeline::runBuiltin)
      .function("profileBuiltin", +[](Pipeline& pipeline, float conf) { return array(pipeline.profileBuiltin(conf), fromLayerTime); })
      .function("decode", +[](const Pipeline& pipeline, int slot, const val& options, Prediction& into) {
        into = pipeline.decode(slot, toDecodeOptions(options));
      });
}
// clang-format on

}  // namespace saccade::js

// What a helper thread calls. It has no embind glue, only the instance's own exports.
extern "C" EMSCRIPTEN_KEEPALIVE void saccade_serve(saccade::engine::ThreadPool* pool, int index) {
  pool->serve(index);
}

// What a helper thread calls after it has trapped.
extern "C" EMSCRIPTEN_KEEPALIVE void saccade_abandon(saccade::engine::ThreadPool* pool) { pool->abandon(); }
