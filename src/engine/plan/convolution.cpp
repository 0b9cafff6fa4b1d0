#include <algorithm>

#include "engine/plan/plan.h"

namespace saccade::engine {
namespace {

using kernels::ceilDiv;
using kernels::Method;

// Winograd's filters are four times as large, so a very large network gets them only up to here.
constexpr uint64_t kWinogradFloats = uint64_t{96} << 20;

// A gate's scores are rounded on another path than the output's.
constexpr float kFloorMargin = 0.999F;

// Costs are in multiply-adds. The constants are measured.
bool winogradPays(const Node& node, double inputs, double outputs) {
  constexpr double kTransformCost = 4;  // of one channel at one position
  constexpr double kFetchCost = 6;      // of one weight, from beyond the cache
  const double positions = node.window.x.stride == 1 ? 36 : 81;
  const double tiles = ceilDiv(node.size(2), 4) * ceilDiv(node.size(3), 4) + 1;
  const double products = inputs * outputs;
  const double cost =
      tiles * positions * (products + kTransformCost * (inputs + outputs)) + 36 * kFetchCost * products;
  return cost < 0.9 * node.countOf(2, 4) * 9 * products;
}

const Method& chooseMethod(const Node& node, const Plan& plan) {
  const int inputs = node.inputs[0]->size(1) / node.conv.groups;
  const int outputs = node.size(1) / node.conv.groups;
  if (inputs == 1 && outputs == 1) return kernels::kDepthwise;
  const bool usesWinograd = kernels::fitsWinograd(node.window, inputs) &&
                            winogradPays(node, inputs, outputs) &&
                            plan.filterFloats + uint64_t{4} * node.conv.weights->count() < kWinogradFloats;
  return usesWinograd ? kernels::kWinograd : kernels::kDirect;
}

void pack(const Node& weights, kernels::Filters filters, PackedFilters& packed) {
  const PackedFilters::Source& source = packed.source;
  packed.values = AlignedFloats(packed.groupSize * source.groups);
  std::vector<float> values = weights.floats();
  for (size_t output = 0; output < source.scale.size(); ++output) {
    for (int i = 0; i < filters.outputStride; ++i)
      values[output * filters.outputStride + i] *= source.scale[output];
  }
  for (int group = 0; group < source.groups; ++group) {
    filters.values =
        &values[group * filters.outputs * filters.outputStride + source.firstInput * filters.window.taps()];
    source.method->pack(filters, packed.values.data() + group * packed.groupSize);
  }
}

std::shared_ptr<PackedFilters> planFilters(const Node& node, const Plan& previous, Plan& plan) {
  const Node& weights = *node.conv.weights;
  const Method& method = chooseMethod(node, plan);
  const int groups = &method == &kernels::kDepthwise ? 1 : node.conv.groups;
  const kernels::Filters filters{nullptr, node.size(1) / groups, node.inputs[0]->size(1) / node.conv.groups,
                                 weights.countOf(1, 4), node.window};
  const PackedFilters::Source source{std::string(weights.stored != nullptr ? weights.name : ""),
                                     weights.shape,
                                     &method,
                                     node.window.x.stride,
                                     groups,
                                     node.conv.firstInput,
                                     filters.inputs,
                                     node.conv.scale};
  const uint64_t groupSize = method.packedSize(filters);
  plan.filterFloats += groupSize * groups;
  checkFloatCount(plan.filterFloats, "The weights");
  // Layers come in the same order at any size.
  if (const size_t index = plan.filters.size(); index < previous.filters.size()) {
    if (!source.tensor.empty() && previous.filters[index]->source == source) return previous.filters[index];
  }

  auto packed = std::make_shared<PackedFilters>();
  *packed = {source, static_cast<size_t>(groupSize)};
  plan.pending.emplace_back([&weights, filters, packed](Plan&) { pack(weights, filters, *packed); });
  return packed;
}

}  // namespace

Step convolutionStep(const Node& node, const ConvViews& views, const Plan& previous, Plan& plan) {
  const PackedFilters* filters = plan.filters.emplace_back(planFilters(node, previous, plan)).get();
  const Method& method = *filters->source.method;
  const Node& input = *node.inputs[0];
  const int groups = filters->source.groups;
  const kernels::Convolution sized{.in = {nullptr, input.size(2), input.size(3), input.size(1) / groups},
                                   .out = {nullptr, node.size(2), node.size(3), node.size(1) / groups},
                                   .window = node.window,
                                   .activation = node.activation,
                                   .addsAfterActivation = node.conv.addsAfterActivation,
                                   .wanted = {.radius = node.conv.gateRadius}};
  plan.needScratch(method.scratch(sized));
  if (views.gate.exists()) plan.mostGatedPixels = std::max(plan.mostGatedPixels, node.countOf(2, 4));
  std::vector<float> bias = node.conv.bias;
  bias.resize(bias.size() + kCacheLineFloats);

  const auto run = [sized, views, filters, groups, bias](Frame& frame) {
    kernels::Convolution convolution = sized;
    if (views.gate.exists() && frame.scoreFloor > 0) {
      convolution.wanted = {frame.buffers[views.gate.buffer] + views.gate.layout.offset,
                            frame.scoreFloor * kFloorMargin, sized.wanted.radius, frame.tileList.data()};
    }
    for (int index = 0; index < views.out.layout.sizes[0] * groups; ++index) {
      const int group = index % groups;
      const auto partOf = [&](const View& view) {
        kernels::FeatureMap image = frame.image(view, index / groups);
        image.channels /= groups;
        image.data += group * image.channels;
        return image;
      };
      convolution.in = partOf(views.in);
      convolution.out = partOf(views.out);
      if (views.addend.exists()) convolution.addend = partOf(views.addend);
      convolution.weights = filters->values.data() + group * filters->groupSize;
      convolution.bias = bias.data() + group * sized.out.channels;
      filters->source.method->run(convolution, frame.workers);
    }
  };
  return {
      .kernel = concat({method.name, " ", node.window.y.size, "x", node.window.x.size, "/",
                        node.window.x.stride, views.gate.exists() ? " gated " : " ", input.size(1), " to"}),
      .flops = 2.0 * node.count() * filters->source.inputs * node.window.taps(),
      .run = run};
}

}  // namespace saccade::engine
