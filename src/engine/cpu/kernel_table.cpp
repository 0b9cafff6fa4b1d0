#include "engine/cpu/kernel_table.h"

#include <algorithm>

namespace saccade::engine {
namespace {

template <class Kind>
const Kind& fieldsOf(const Step& step) {
  return *std::get_if<Kind>(&step.operation);
}

// Of an input's last axis.
int columnsOf(const Step& step, size_t input) {
  const Layout& layout = step.inputs[input].layout;
  return layout.sizes[layout.rank - 1];
}

template <class Kind, auto kKernel>
void onArray(const Step& step, const Frame& frame) {
  kKernel(fieldsOf<Kind>(step), frame.array(step.inputs[0]), frame.array(step.output), frame.workers);
}

template <class Kind, auto kKernel>
void onTwoArrays(const Step& step, const Frame& frame) {
  kKernel(fieldsOf<Kind>(step), frame.array(step.inputs[0]), frame.array(step.inputs[1]),
          frame.array(step.output), frame.workers);
}

template <class Kind, auto kKernel>
void onImages(const Step& step, const Frame& frame) {
  for (int i = 0; i < step.output.layout.sizes[0]; ++i)
    kKernel(fieldsOf<Kind>(step), frame.image(step.inputs[0], i), frame.image(step.output, i), frame.workers);
}

void runAttention(const Step& step, const Frame& frame) {
  std::array<kernels::Array, 3 + op::Attention::kMostBiases> arrays;
  for (size_t i = 0; i < step.inputs.size(); ++i) arrays[i] = frame.array(step.inputs[i]);
  kernels::attention(fieldsOf<op::Attention>(step), std::span(arrays).first(step.inputs.size()),
                     frame.array(step.output), frame.workers);
}

void runGridSample(const Step& step, const Frame& frame) {
  for (int i = 0; i < step.output.layout.sizes[0]; ++i) {
    const View grid{step.inputs[1].buffer, step.inputs[1].layout.sliced(0, i, 1)};
    kernels::gridSample(fieldsOf<op::GridSample>(step), frame.image(step.inputs[0], i), frame.array(grid),
                        frame.image(step.output, i), frame.workers);
  }
}

// clang-format off
constexpr auto kKernels = std::to_array<Kernel>({
    {indexOf<op::Unary>(), "map", onArray<op::Unary, kernels::map>},
    {indexOf<op::Binary>(), "combine", onTwoArrays<op::Binary, kernels::combine>},
    {indexOf<op::Softmax>(), "softmax", onArray<op::Softmax, kernels::softmax>},
    {indexOf<op::Normalize>(), "normalize", onArray<op::Normalize, kernels::normalize>},
    {indexOf<op::Reduce>(), "reduce", onArray<op::Reduce, kernels::reduce>},
    {indexOf<op::TopIndices>(), "top", onArray<op::TopIndices, kernels::topIndices>,
     [](const Step& step) { return kernels::topIndicesScratch(step.output.layout.sizes[fieldsOf<op::TopIndices>(step).axis]); }},
    {indexOf<op::Gather>(), "gather", onTwoArrays<op::Gather, kernels::gather>},
    {indexOf<op::ScatterLargest>(), "scatter", onTwoArrays<op::ScatterLargest, kernels::scatterLargest>},
    {indexOf<op::MatMul>(), "matmul", onTwoArrays<op::MatMul, kernels::matMul>,
     [](const Step& step) { return kernels::matMulScratch(columnsOf(step, 0)); },
     [](const Step& step) { return 2.0 * step.output.layout.count() * columnsOf(step, 0); }},
    {indexOf<op::Attention>(), "attention", runAttention,
     [](const Step& step) { return kernels::attentionScratch(columnsOf(step, 0), columnsOf(step, 1), columnsOf(step, 2)); },
     [](const Step& step) { return 2.0 * (step.inputs[0].layout.count() + step.output.layout.count()) * columnsOf(step, 1); }},
    {indexOf<op::Pool>(), "pool", onImages<op::Pool, kernels::pool>},
    {indexOf<op::Resize>(), "resize", onImages<op::Resize, kernels::resize>,
     [](const Step& step) { return kernels::resizeScratch(step.inputs[0].layout.sizes[3], step.inputs[0].layout.sizes[1]); }},
    {indexOf<op::GridSample>(), "grid sample", runGridSample},
});
// clang-format on

}  // namespace

const Kernel& kernelFor(const Step& step) {
  return *std::ranges::find(kKernels, step.operation.index(), &Kernel::operation);
}

}  // namespace saccade::engine
