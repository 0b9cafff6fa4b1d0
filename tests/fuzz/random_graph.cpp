#include <algorithm>

#include "engine/import/onnx/call.h"
#include "graph_writer.h"
#include "models.h"
#include "networks.h"

namespace saccade::fuzz {
namespace {

// Grows a graph step by step. The importer sees each at once, which drops those that it refuses and gives the
// shapes of the rest, so that nearly every graph reaches the planner.
class Grower : GraphWriter {
 public:
  Grower(Choices& choices, const Shape& input) : GraphWriter(choices, input), values_{{"x", input}} {}

  onnx::Model grow() {
    constexpr int kMostSteps = 10;
    for (int count = choices.between(1, kMostSteps); count > 0; --count) tryStep();
    const Value end = values_.back();
    Names outputs = choices.below(8) == 7 ? addTail(*this, end.name, end.shape) : Names{end.name};
    for (size_t i = 1; i + 1 < values_.size(); ++i) {
      if (choices.below(4) == 3) outputs.push_back(values_[i].name);
    }
    setOutputs(outputs);
    return model;
  }

 private:
  struct Value {
    std::string name;
    Shape shape;
  };

  void setOutputs(const Names& names) {
    model.graph.outputs.clear();
    for (const std::string& name : names) model.graph.outputs.push_back({name});
  }

  void tryStep() {
    onnx::Graph& graph = model.graph;
    const std::array sizes{graph.nodes.size(), graph.initializers.size(), graph.inputs.size()};
    addStep(choices.rarely()        ? Value{reals({2, 3, 2, 4}), {2, 3, 2, 4}}
            : choices.below(4) == 3 ? choices.among(values_)
                                    : values_.back());
    setOutputs(last().outputs);
    try {
      const std::vector<Shape> shapes = surveyOf(model, declaredShapes(graph.inputs)).outputs;
      for (size_t i = 0; i < shapes.size(); ++i) values_.push_back({last().outputs[i], shapes[i]});
    } catch (const engine::Unsupported&) {
      graph.nodes.resize(sizes[0]);
      graph.initializers.resize(sizes[1]);
      graph.inputs.resize(sizes[2]);
    }
  }

  void addStep(const Value& x) {
    shape_ = x.shape;
    const int kind = choices.below(8);
    if (kind == 7) return addQuantizedLayer(*this, x.name, x.shape);
    if (kind == 6) return addSpelledLayer(*this, x.name, x.shape);
    using namespace engine::from_onnx;
    const auto table = std::array{
        imageOperators(), imageOperators(), mathOperators(),
        layerOperators(), shapeOperators(), choices.coin() ? mathOperators() : shapeOperators()}[kind];
    const std::string_view op = choices.among(table).name;
    const bool takesTruths = isAmong(op, "Where And Or Xor Not") && choices.coin();
    node(op, {takesTruths ? node("Less", {x.name, scalar(0.5F)}) : x.name});
    fitImageOperator();
    fitMathOperator();
    fitShapeOperator();
  }

  void fitImageOperator() {
    const int64_t channels = size(1);
    const size_t sides = rank() == 3 ? 1 : 2;
    if (is("Conv")) {
      const int64_t group = choices.pick<int64_t>({1, 1, std::max<int64_t>(channels, 1), 2});
      const int64_t outputs = group * choices.pick({1, 3, 8, 16, 17});
      const Shape kernel = choices.coin() ? Shape(sides, choices.pick({3, 1})) : choices.some(sides, 1, 5);
      Shape weights{outputs, channels / group};
      weights.insert(weights.end(), kernel.begin(), kernel.end());
      add(reals(weights));
      if (choices.coin()) add(reals({outputs}));
      set("group", group);
      window(kernel);
    } else if (is("ConvTranspose")) {
      const Shape block = choices.some(2, 1, 3);
      const int64_t group = choices.pick<int64_t>({1, 1, channels});
      add(reals({channels, 3, block[0], block[1]}));
      if (choices.coin()) add(reals({3 * group}));
      set("group", group);
      if (choices.coin()) return set("strides", block);
      window(block);
      if (choices.coin()) set("output_padding", choices.some(2, 0, 1));
    } else if (is("DepthToSpace SpaceToDepth")) {
      set("blocksize", choices.between(1, 3));
      if (is("DepthToSpace") && opset() >= 11) text("mode", "DCR CRD");
    } else if (is("GridSample")) {
      add(choices.coin() ? reals({size(0), 3, 5, 2}) : input({size(0), 2, 9, 2}, DataType::Float32));
      if (choices.coin()) text("mode", "nearest bilinear linear");
      text("padding_mode", "zeros border");
      maybe("align_corners");
    } else if (is("MaxPool AveragePool")) {
      const Shape kernel = choices.some(sides, 1, 5);
      set("kernel_shape", kernel);
      window(kernel);
      maybe("ceil_mode");
      if (is("AveragePool")) maybe("count_include_pad");
    } else if (is("Resize Upsample")) {
      text("mode", "nearest linear cubic");
      if (opset() >= 11) {
        text("coordinate_transformation_mode", "asymmetric half_pixel pytorch_half_pixel align_corners");
        text("nearest_mode", "floor ceil round_prefer_floor round_prefer_ceil");
        add(opset() >= 13 ? "" : reals({0}));
      }
      if (opset() < 11 || choices.coin())
        return add(constant({4}, std::vector{1.F, 1.F, choices.real(), choices.real()}));
      add(opset() >= 13 ? "" : reals({0}));
      add(ints({size(0), channels, choices.between(1, 24), choices.between(1, 24)}));
    }
  }

  void fitMathOperator() {
    if (is("Add Sub Mul Div Max Min Pow PRelu Mod Sum Mean CastLike Equal Less Greater LessOrEqual "
           "GreaterOrEqual")) {
      add(operand());
      if (choices.below(4) == 3) std::swap(last().inputs[0], last().inputs[1]);
    } else if (is("BatchNormalization")) {
      for (int part = 0; part < 4; ++part) add(reals({size(1)}));
    } else if (is("And Or Xor")) {
      add(choices.coin() ? last().inputs[0] : input(choices.broadcastTo(shape_), DataType::Bool));
    } else if (is("InstanceNormalization GroupNormalization")) {
      for (int part = 0; part < 2; ++part) add(reals({size(1)}));
      if (is("GroupNormalization")) set("num_groups", choices.pick<int64_t>({1, 2, size(1)}));
    } else if (is("LayerNormalization RMSNormalization")) {
      const int first = choices.below(std::max(rank(), 1));
      const Shape normalized(shape_.begin() + first, shape_.end());
      add(reals(normalized));
      if (is("LayerNormalization")) add(reals(choices.broadcastTo(normalized)));
      set("axis", first);
    } else if (is("Attention")) {
      for (int part = 0; part < 2; ++part) add(twin());
      if (choices.coin()) add(reals({size(-2), size(-2)}));
      maybe("is_causal");
      if (rank() != 3) return;
      for (const char* heads : {"q_num_heads", "kv_num_heads"}) set(heads, choices.between(1, 2));
    } else if (is("Einsum")) {
      add(twin());
      text("equation", "bhid,bhjd->bhij abcd,abcd->ab abc,abd->dca ab,ab->b ...ij,...kj aa,ab->c ,->");
    } else if (is("CumSum")) {
      add(constant({}, Shape{choices.mostly(axis())}));
    } else if (is("Clip")) {
      real("min", 11, -choices.real());
      real("max", 11, choices.real());
    } else if (is("LeakyRelu HardSigmoid")) {
      real("alpha", choices.real());
    } else if (is("Gemm MatMul")) {
      add(choices.coin() ? choices.among(values_).name : reals({size(-1), choices.between(1, 20)}));
      if (is("MatMul")) return;
      add(reals({}));
      maybe("transA");
      maybe("transB");
    } else if (last().op.starts_with("Reduce")) {
      if (choices.below(8) < 7)
        list("axes", is("ReduceSum") ? 13 : 18, choices.coin() ? Shape{2, 3} : Shape{axis()});
      maybe("keepdims");
    } else if (is("Softmax LogSoftmax Flatten ArgMax ArgMin LpNormalization")) {
      set("axis", axis());
    } else if (is("TopK")) {
      set("axis", axis());
      add(ints(choices.some(1, 1, 4)));
      addOutput();
    }
  }

  void fitShapeOperator() {
    if (is("Cast")) {
      set("to", choices.pick({1, 7, 6, 10, 9, 2, 3}));
    } else if (is("Concat")) {
      for (int count = choices.below(4); count > 0; --count) add(choices.coin() ? reals(shape_) : twin());
      set("axis", choices.coin() ? 1 : axis());
    } else if (is("Constant")) {
      last().inputs.clear();
      set(choices.word("value_ints value_int"), choices.some(choices.below(5), -1, 4));
    } else if (is("ConstantOfShape")) {
      last().inputs = {ints(shape_)};
    } else if (is("Range")) {
      const auto bound = [&] { return constant({}, Shape{choices.mostly(choices.between(-3, 9))}); };
      last().inputs = {bound(), bound(), bound()};
    } else if (is("Expand Tile")) {
      add(ints(choices.some(rank() + (is("Expand") ? choices.below(2) : 0), 1, 2)));
    } else if (is("Gather GatherElements")) {
      const Shape shape = is("Gather") ? choices.some(choices.below(3), 1, 2) : Shape(rank(), 1);
      add(choices.coin() ? choices.among(values_).name
                         : constant(shape, choices.some(elementCount(shape), -1, 1)));
      set("axis", axis());
    } else if (is("GatherND ScatterND")) {
      const int depth = choices.between(1, std::max(rank(), 1));
      add(choices.coin() ? input({2, depth}, DataType::Int64)
                         : constant({2, depth}, choices.mostly(choices.some(2 * depth, -1, 1))));
      Shape updates{2};
      for (int along = depth; along < rank(); ++along) updates.push_back(size(along));
      if (is("ScatterND")) add(choices.coin() ? reals(updates) : input(updates, DataType::Float32));
    } else if (is("Trilu")) {
      add(constant({}, Shape{choices.mostly(choices.between(-2, 2))}));
      maybe("upper");
    } else if (is("Pad")) {
      text("mode", "constant constant reflect edge wrap");
      list("pads", 11, choices.some(2 * shape_.size(), 0, 1));
      real("value", 11, choices.real());
    } else if (is("Reshape")) {
      Shape shape(choices.below(5));
      for (int64_t& each : shape) each = choices.pick<int64_t>({1, 0, 2, size(choices.below(4))});
      shape.insert(shape.begin() + choices.below(shape.size() + 1), -1);
      add(ints(shape));
    } else if (is("Slice")) {
      list("starts", 10, choices.some(1, -4, 4));
      list("ends", 10, choices.some(1, -4, 12));
      list("axes", 10, {axis()});
      if (opset() >= 10) add(ints({choices.pick({1, 1, 2, -1, -3})}));
    } else if (is("Split")) {
      const int along = choices.coin() ? 1 : choices.below(std::max(rank(), 1));
      set("axis", along);
      addOutput();
      const int first = choices.between(0, 4);
      if (choices.coin()) return list("split", 13, {first, size(along) - first});
      if (opset() >= 18) set("num_outputs", 2);
    } else if (is("Squeeze Unsqueeze")) {
      if (choices.below(4) < 3) list("axes", 13, choices.some(choices.between(1, 2), -2, 3));
    } else if (is("Transpose")) {
      set("perm", choices.order(rank()));
    } else if (is("Where")) {
      add(operand());
      add(operand());
    }
  }

  std::string operand() {
    switch (choices.below(5)) {
      case 0: return reals(choices.broadcastTo(shape_));
      case 1: return twin();
      case 2: return choices.among(values_).name;
      case 3: return input(choices.broadcastTo(shape_), choices.pick({DataType::Float32, DataType::Int64}));
      default: return ints(choices.some(1, 0, 4));
    }
  }

  // The first value of this shape.
  std::string twin() {
    const auto found = std::ranges::find(values_, shape_, &Value::shape);
    return found == values_.end() ? last().inputs[0] : found->name;
  }

  bool is(std::string_view ops) { return isAmong(last().op, ops); }
  [[nodiscard]] int rank() const { return static_cast<int>(shape_.size()); }
  [[nodiscard]] int64_t size(int along) const { return sizeAlong(shape_, along); }
  int axis() { return choices.between(-rank(), std::max(rank() - 1, 0)); }

  std::vector<Value> values_;
  Shape shape_;  // of the first input of the node that is being made
};

}  // namespace

onnx::Model randomGraph(Choices& choices, const Shape& input) { return Grower(choices, input).grow(); }

}  // namespace saccade::fuzz
