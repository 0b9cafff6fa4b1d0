// Runs of ONNX nodes that the engine recognises, and that single random nodes would never form.
#include "graph_writer.h"

namespace saccade::fuzz {
namespace {

using Names = GraphWriter::Names;

void addLayerNorm(GraphWriter& w, const std::string& x, const Shape& shape) {
  const auto mean = [&](const std::string& of) {
    const std::string result = w.node("ReduceMean", {of});
    w.list("axes", 18, {-1});
    return result;
  };
  const auto centred = w.choices.coin() ? w.node("Sub", {x, mean(x)}) : x;
  const auto variance = w.node("Add", {mean(w.node("Pow", {centred, w.scalar(2)})), w.scalar(1e-5F)});
  const auto plain = w.node("Div", {centred, w.node("Sqrt", {variance})});
  w.node("Add",
         {w.node("Mul", {plain, w.reals({sizeAlong(shape, -1)})}), w.reals(w.choices.broadcastTo(shape))});
}

void addGelu(GraphWriter& w, const std::string& x) {
  const auto gate = w.node("Add", {w.node("Erf", {w.node("Div", {x, w.scalar(1.4142135F)})}), w.scalar(1)});
  w.node("Mul", {w.node("Mul", {x, gate}), w.scalar(0.5F)});
}

void addAttention(GraphWriter& w, const std::string& x, const Shape& shape) {
  const int64_t rows = sizeAlong(shape, -2);
  const int64_t keys = w.choices.coin() ? rows : w.choices.between(1, 70);
  const auto operand = [&](int64_t height, int64_t width) {
    return w.choices.coin() ? w.reals({height, width}) : w.input({height, width}, DataType::Float32);
  };
  auto scores = w.node("MatMul", {x, operand(sizeAlong(shape, -1), keys)});
  if (w.choices.coin()) scores = w.node("Mul", {scores, w.scalar(w.choices.real())});
  for (int biases = w.choices.below(4); biases > 0; --biases)
    scores = w.node("Add", {scores, w.reals(w.choices.broadcastTo({rows, keys}))});
  const auto shares = w.node("Softmax", {scores});
  w.set("axis", -1);
  w.node("MatMul", {shares, keys == rows ? x : operand(keys, w.choices.between(1, 20))});
}

void addDense(GraphWriter& w, const std::string& x, const Shape& shape) {
  const int64_t width = sizeAlong(shape, -1);
  const auto y = w.node("Add", {w.node("MatMul", {x, w.reals({width, width})}), w.reals({width})});
  w.node("Add", {x, w.node(w.choices.word("Relu Gelu Identity Sigmoid"), {y})});
}

Names operator+(Names a, const Names& b) {
  a.insert(a.end(), b.begin(), b.end());
  return a;
}

// A scale and a zero point.
Names anyGrid(GraphWriter& w, DataType type, const Shape& shape = {}) {
  std::vector<float> scales = w.choices.reals(shape);
  for (float& scale : scales) scale = std::abs(scale) / 64;
  return {w.constant(shape, scales), w.bytes(shape, type)};
}

void addMicrosoftLayer(GraphWriter& w, const Names& x, const Names& grid, const Shape& shape) {
  const std::string op =
      w.choices.word("Add Mul Sigmoid LeakyRelu Concat GlobalAveragePool AveragePool Softmax Gemm");
  if (op == "Gemm") {
    const Names weights{w.bytes({sizeAlong(shape, -1), 5}, DataType::Int8)};
    w.node("QGemm", x + weights + anyGrid(w, DataType::Int8) + Names{w.bytes({5}, DataType::Int32)} + grid);
  } else {
    w.node("QLinear" + op, op == "Concat"               ? grid + x + x
                           : op == "Add" || op == "Mul" ? x + x + grid
                                                        : x + grid);
  }
  w.last().domain = "com.microsoft";
  if (op == "Concat" || op == "Softmax") w.set("axis", w.choices.between(-1, 1));
  if (op == "Softmax") w.set("opset", w.opset());
  if (op == "AveragePool") w.set("kernel_shape", w.choices.some(2, 1, 3));
}

}  // namespace

void addSpelledLayer(GraphWriter& w, const std::string& x, const Shape& shape) {
  switch (w.choices.below(5)) {
    case 0: return addLayerNorm(w, x, shape);
    case 1: return addGelu(w, x);
    case 2: return addAttention(w, x, shape);
    case 3: return addDense(w, x, shape);
    default: w.node("Mul", {x, w.node(w.choices.word("Sigmoid HardSigmoid"), {x})});
  }
}

void addQuantizedLayer(GraphWriter& w, const std::string& x, const Shape& shape) {
  Choices& choices = w.choices;
  const auto anyKind = [&] { return choices.pick({DataType::Int8, DataType::Uint8}); };
  const DataType kind = choices.rarely() ? DataType::Int16 : anyKind();
  const bool isConv = shape.size() == 4 && choices.below(4) < 3;
  const std::string op = isConv ? "Conv" : "MatMul";
  const Shape kernel(2, choices.pick({1, 3}));
  const int64_t groups = isConv && choices.below(4) == 3 ? shape[1] : 1;
  const int64_t outputs = groups * choices.pick({1, 3, 8, 17});
  const auto window = [&] {
    if (!isConv) return;
    w.set("group", groups);
    w.window(kernel);
  };
  const DataType weightKind = anyKind();
  const Shape weightShape =
      isConv ? Shape{outputs, shape[1] / groups, kernel[0], kernel[1]} : Shape{sizeAlong(shape, -1), outputs};
  const Names weights = Names{w.bytes(weightShape, weightKind)} +
                        anyGrid(w, weightKind, choices.coin() ? Shape{outputs} : Shape{});

  const int form = choices.below(5);
  if (form == 4) {
    const Names parts{w.node("DynamicQuantizeLinear", {x}), w.addOutput(), w.addOutput()};
    const auto sums = w.node(op + "Integer", {parts[0], weights[0], parts[2], weights[2]});
    window();
    const auto real = w.node("Cast", {sums});
    w.set("to", 1);
    w.node("Mul", {real, w.node("Mul", {parts[1], weights[1]})});
    return;
  }
  const Names inputGrid = anyGrid(w, kind);
  const Names integers = Names{w.node("QuantizeLinear", Names{x} + inputGrid)} + inputGrid;
  const Names grid = anyGrid(w, kind);
  if (form == 3) {
    addMicrosoftLayer(w, integers, grid, shape);
  } else if (form == 2) {
    w.node("QLinear" + op, integers + weights + grid);
    if (isConv && choices.coin()) w.add(w.bytes({outputs}, DataType::Int32));
    window();
  } else {
    const auto real = w.node("DequantizeLinear", weights);
    if (w.opset() >= 13) w.set("axis", isConv ? 0 : 1);
    auto y = w.node(op, {w.node("DequantizeLinear", integers), real});
    window();
    if (form == 1) {
      y = w.node("DequantizeLinear", Names{w.node("QuantizeLinear", Names{y} + grid)} + grid);
      y = w.node("Mul", {y, w.node("Sigmoid", {y})});
    }
    w.node("QuantizeLinear", Names{y} + grid);
  }
  w.node("DequantizeLinear", Names{w.last().outputs[0]} + grid);
}

Names addTail(GraphWriter& w, const std::string& x, const Shape& shape) {
  Choices& choices = w.choices;
  const auto along = [&](int axis, const char* op, Names inputs) {
    const std::string result = w.node(op, std::move(inputs));
    w.set("axis", axis);
    return result;
  };
  // Four copies, so that any tensor makes whole boxes.
  const auto flat = w.node("Reshape", {x, w.ints({-1, 1})});
  auto boxes = along(1, "Concat", {flat, flat, w.node("Exp", {flat}), w.node("Abs", {flat})});
  auto scores = w.node("Reshape", {x, w.ints({-1})});
  Names outputs;
  if (choices.coin() || shape.empty()) {
    const auto places = w.node("NonZero", {w.node("Greater", {scores, w.scalar(choices.real() - 2)})});
    const auto rows = w.node("Transpose", {places});
    boxes = w.node("GatherND", {boxes, rows});
    scores = w.node("GatherND", {scores, rows});
    if (choices.coin()) outputs.push_back(places);
  }
  const auto kept =
      w.node("NonMaxSuppression",
             {w.node("Reshape", {boxes, w.ints({1, -1, 4})}), w.node("Reshape", {scores, w.ints({1, 1, -1})}),
              w.ints({choices.between(0, 30)}), w.scalar(choices.real() / 4)});
  if (choices.coin()) w.add(w.scalar(choices.real() - 1));
  w.maybe("center_point_box");
  const auto chosen = along(1, "Gather", {kept, w.constant({}, Shape{choices.mostly(2)})});
  outputs.push_back(along(0, "Gather", {boxes, chosen}));
  if (choices.coin()) {
    const auto missing = w.node("Sub", {w.ints({30}), w.node("Shape", {chosen})});
    outputs.back() =
        w.node("Pad", {outputs.back(), along(0, "Concat", {w.ints({0, 0}), missing, w.ints({0})})});
  }
  if (choices.coin())
    outputs.push_back(w.node(choices.word("Identity Shape ReduceMax Softmax NonZero Squeeze"), {kept}));
  return outputs;
}

}  // namespace saccade::fuzz
