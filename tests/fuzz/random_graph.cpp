#include <algorithm>
#include <numeric>

#include "engine/import/call.h"
#include "models.h"

namespace saccade::fuzz {
namespace {

using onnx::Attribute;

// Grows a graph node by node. The importer sees each at once, which drops those that it refuses and gives the
// shapes of the rest, so that nearly every graph reaches the planner.
class Grower {
 public:
  Grower(Choices& choices, const Shape& input) : choices_(choices), input_(input), values_{{"x", input}} {
    model_.irVersion = 8;
    model_.opsets = {{"", choices.pick({17, 9, 10, 11, 12, 13, 18, 19, 21, 23})}};
    model_.graph.inputs = {{"x", DataType::Float32, input}};
  }

  onnx::Model grow() {
    constexpr int kMostNodes = 10;
    for (int count = choices_.between(1, kMostNodes); count > 0; --count) tryNode();
    model_.graph.outputs = {{values_.back().name}};
    for (size_t i = 1; i + 1 < values_.size(); ++i) {
      if (choices_.below(4) == 3) model_.graph.outputs.push_back({values_[i].name});
    }
    return model_;
  }

 private:
  struct Value {
    std::string name;
    Shape shape;
  };

  void tryNode() {
    onnx::Graph& graph = model_.graph;
    const size_t constants = graph.initializers.size();
    const Value x = choices_.rarely()        ? Value{reals({2, 3, 2, 4}), {2, 3, 2, 4}}
                    : choices_.below(4) == 3 ? choices_.among(values_)
                                             : values_.back();
    shape_ = x.shape;
    const auto table =
        choices_.pick({engine::imageOperators(), engine::mathOperators(), engine::mathOperators(),
                       engine::shapeOperators(), engine::shapeOperators()});
    node_ = {std::string(choices_.among(table).name), {x.name}, {newName()}};
    fitImageOperator();
    fitMathOperator();
    fitShapeOperator();
    graph.nodes.push_back(node_);
    graph.outputs.clear();
    for (const std::string& name : node_.outputs) graph.outputs.push_back({name});
    try {
      engine::Graph imported;
      engine::importGraph(model_, input_, imported);
      for (size_t i = 0; i < node_.outputs.size(); ++i)
        values_.push_back({node_.outputs[i], imported.outputs[i]->shape});
    } catch (const engine::Unsupported&) {
      graph.nodes.pop_back();
      graph.initializers.resize(constants);
    }
  }

  void fitImageOperator() {
    const int64_t channels = size(1);
    if (is("Conv")) {
      const int64_t group = choices_.pick<int64_t>({1, 1, std::max<int64_t>(channels, 1), 2});
      const int64_t outputs = group * choices_.pick({1, 3, 8, 16, 17});
      const Shape kernel = choices_.coin() ? Shape(2, choices_.pick({3, 1})) : some(2, 1, 5);
      add(reals({outputs, channels / group, kernel[0], kernel[1]}));
      if (choices_.coin()) add(reals({outputs}));
      set("group", group);
      window(kernel);
    } else if (is("ConvTranspose")) {
      const Shape block = some(2, 1, 3);
      add(reals({channels, 3, block[0], block[1]}));
      if (choices_.coin()) add(reals({3}));
      set("strides", block);
    } else if (is("MaxPool AveragePool")) {
      const Shape kernel = some(2, 1, 5);
      set("kernel_shape", kernel);
      window(kernel);
      maybe("ceil_mode");
      if (is("AveragePool")) maybe("count_include_pad");
    } else if (is("Resize Upsample")) {
      text("mode", "nearest linear");
      if (opset() >= 11) {
        text("coordinate_transformation_mode", "asymmetric half_pixel pytorch_half_pixel align_corners");
        text("nearest_mode", "floor ceil round_prefer_floor round_prefer_ceil");
        add(opset() >= 13 ? "" : reals({0}));
      }
      if (opset() < 11 || choices_.coin())
        return add(constant({4}, std::vector{1.F, 1.F, choices_.real(), choices_.real()}));
      add(opset() >= 13 ? "" : reals({0}));
      add(ints({size(0), channels, choices_.between(1, 24), choices_.between(1, 24)}));
    }
  }

  void fitMathOperator() {
    if (is("Add Sub Mul Div Max Min Pow PRelu Mod Equal")) {
      add(operand());
      if (choices_.below(4) == 3) std::swap(node_.inputs[0], node_.inputs[1]);
    } else if (is("BatchNormalization")) {
      for (int part = 0; part < 4; ++part) add(reals({size(1)}));
    } else if (is("Clip")) {
      real("min", 11, -choices_.real());
      real("max", 11, choices_.real());
    } else if (is("LeakyRelu HardSigmoid")) {
      node_.attributes.push_back(Attribute::ofFloat("alpha", choices_.real()));
    } else if (is("Gemm MatMul")) {
      add(choices_.coin() ? choices_.among(values_).name
                          : reals({size(rank() - 1), choices_.between(1, 20)}));
      if (is("MatMul")) return;
      add(reals({}));
      maybe("transA");
      maybe("transB");
    } else if (is("ReduceMax ReduceMean ReduceSum")) {
      if (choices_.below(8) < 7)
        list("axes", is("ReduceSum") ? 13 : 18, choices_.coin() ? Shape{2, 3} : Shape{axis()});
      maybe("keepdims");
    } else if (is("Softmax Flatten")) {
      set("axis", axis());
    } else if (is("TopK")) {
      set("axis", axis());
      add(ints(some(1, 1, 4)));
      node_.outputs.push_back(newName());
    }
  }

  void fitShapeOperator() {
    if (is("Cast")) {
      set("to", choices_.pick({1, 7, 6, 10}));
    } else if (is("Concat")) {
      for (int count = choices_.below(4); count > 0; --count) add(choices_.coin() ? reals(shape_) : twin());
      set("axis", choices_.coin() ? 1 : axis());
    } else if (is("Constant")) {
      node_.inputs.clear();
      set(choices_.word("value_ints value_int"), some(choices_.below(5), -1, 4));
    } else if (is("ConstantOfShape")) {
      node_.inputs = {ints(shape_)};
    } else if (is("Range")) {
      const auto bound = [&] { return constant({}, Shape{choices_.mostly(choices_.between(-3, 9))}); };
      node_.inputs = {bound(), bound(), bound()};
    } else if (is("Expand Tile")) {
      add(ints(some(rank() + (is("Expand") ? choices_.below(2) : 0), 1, 2)));
    } else if (is("Gather GatherElements")) {
      const Shape shape = is("Gather") ? some(choices_.below(3), 1, 2) : Shape(rank(), 1);
      add(choices_.coin() ? choices_.among(values_).name : constant(shape, some(elementCount(shape), -1, 1)));
      set("axis", axis());
    } else if (is("Pad")) {
      list("pads", 11, some(2 * shape_.size(), 0, 1));
      real("value", 11, choices_.real());
    } else if (is("Reshape")) {
      Shape shape(choices_.below(5));
      for (int64_t& each : shape) each = choices_.pick<int64_t>({1, 0, 2, size(choices_.below(4))});
      shape.insert(shape.begin() + choices_.below(shape.size() + 1), -1);
      add(ints(shape));
    } else if (is("Slice")) {
      list("starts", 10, some(1, -4, 4));
      list("ends", 10, some(1, -4, 12));
      list("axes", 10, {axis()});
      if (opset() >= 10) add(ints({choices_.pick({1, 1, 2, -1, -3})}));
    } else if (is("Split")) {
      const int along = choices_.coin() ? 1 : choices_.below(std::max(rank(), 1));
      set("axis", along);
      node_.outputs.push_back(newName());
      const int first = choices_.between(0, 4);
      if (choices_.coin()) return list("split", 13, {first, size(along) - first});
      if (opset() >= 18) set("num_outputs", 2);
    } else if (is("Squeeze Unsqueeze")) {
      if (choices_.below(4) < 3) list("axes", 13, some(choices_.between(1, 2), -2, 3));
    } else if (is("Transpose")) {
      Shape order(rank());
      std::iota(order.begin(), order.end(), 0);
      for (int64_t& each : order) std::swap(each, choices_.among(order));
      set("perm", order);
    } else if (is("Where")) {
      add(operand());
      add(operand());
    }
  }

  void window(const Shape& kernel) {
    set("strides", choices_.coin() ? Shape(2, choices_.between(1, 2)) : some(2, 1, 3));
    if (choices_.below(4) == 3) set("dilations", some(2, 1, 3));
    if (choices_.below(4) == 3) return text("auto_pad", "SAME_UPPER SAME_LOWER VALID");
    set("pads", choices_.coin() ? Shape(4, kernel[0] / 2) : some(4, 0, 2));
  }

  std::string operand() {
    Shape smaller(shape_.begin() + choices_.below(rank() + 1), shape_.end());
    for (int64_t& each : smaller) each = choices_.coin() ? each : 1;
    switch (choices_.below(4)) {
      case 0: return reals(smaller);
      case 1: return twin();
      case 2: return choices_.among(values_).name;
      default: return ints(some(1, 0, 4));
    }
  }

  // The first value of this shape.
  std::string twin() {
    const auto found = std::ranges::find(values_, shape_, &Value::shape);
    return found == values_.end() ? node_.inputs[0] : found->name;
  }

  [[nodiscard]] bool is(std::string_view ops) const { return isAmong(node_.op, ops); }
  [[nodiscard]] int64_t opset() const { return model_.opset(); }
  [[nodiscard]] int rank() const { return static_cast<int>(shape_.size()); }
  [[nodiscard]] int64_t size(int along) const { return along >= 0 && along < rank() ? shape_[along] : 1; }
  int axis() { return choices_.between(-rank(), std::max(rank() - 1, 0)); }
  std::string newName() { return concat({"v", names_++}); }

  Shape some(size_t count, int low, int high) {
    Shape numbers(count);
    for (int64_t& number : numbers) number = choices_.between(low, high);
    return numbers;
  }

  Shape odd(Shape numbers) {
    for (int64_t& number : numbers) number = choices_.mostly(number);
    return numbers;
  }

  template <class Element>
  std::string constant(const Shape& shape, const std::vector<Element>& elements) {
    return model_.graph.initializers.emplace_back(onnx::Tensor::of(newName(), shape, elements)).name;
  }

  std::string ints(const Shape& numbers) { return constant({std::ssize(numbers)}, odd(numbers)); }

  std::string reals(const Shape& shape) {
    constexpr size_t kMostElements = 8192;
    std::vector<float> elements(std::min(elementCount(shape), kMostElements));
    for (size_t i = 0; i < elements.size(); ++i)
      elements[i] = static_cast<float>((i * 7 + names_) % 11) / 8 - 0.3F;
    if (!elements.empty()) elements[0] = choices_.real();
    return constant(shape, elements);
  }

  void add(std::string input) { node_.inputs.push_back(std::move(input)); }
  void set(const std::string& name, int64_t value) {
    node_.attributes.push_back(Attribute::ofInt(name, choices_.mostly(value)));
  }
  void set(const std::string& name, const Shape& values) {
    node_.attributes.push_back(Attribute::ofInts(name, odd(values)));
  }
  void text(const char* name, const char* words) {
    node_.attributes.push_back(Attribute::ofText(name, choices_.word(words)));
  }
  void maybe(const char* flag) {
    if (choices_.coin()) set(flag, choices_.below(2));
  }

  // For what was an attribute, and is an input from opset `since` on.
  void list(const char* name, int since, const Shape& numbers) {
    opset() >= since ? add(ints(numbers)) : set(name, numbers);
  }
  void real(const char* name, int since, float value) {
    opset() >= since ? add(constant({}, std::vector{value}))
                     : node_.attributes.push_back(Attribute::ofFloat(name, value));
  }

  Choices& choices_;
  Shape input_;
  std::vector<Value> values_;
  onnx::Model model_;
  onnx::Node node_;  // the one being made
  Shape shape_;      // of its first input
  int names_ = 0;
};

}  // namespace

onnx::Model randomGraph(Choices& choices, engine::InputShape input) {
  return Grower(choices, {input.batch, input.channels, input.height, input.width}).grow();
}

}  // namespace saccade::fuzz
