#include <flatbuffers/flexbuffers.h>

#include <algorithm>
#include <cmath>

#include "engine/import/tflite/instruction.h"
#include "networks.h"
#include "tflite_file.h"

namespace saccade::fuzz {
namespace {

// What some operators take, with a letter for each operand and each option. operand() and option() say what
// the letters stand for.
struct Recipe {
  std::string_view operators;
  std::string_view operands;
  std::string_view options;
  std::string_view outputs =
      "x";  // like the input, or i for integers, b for booleans, f for floats, ? for any
};

constexpr Recipe kOneOperand{"", "x"};
// clang-format off
constexpr auto kRecipes = std::to_array<Recipe>({
    {"ADD SUB MUL DIV", "xo", "f"},
    {"MAXIMUM MINIMUM SQUARED_DIFFERENCE POW PRELU FLOOR_DIV FLOOR_MOD", "xo"},
    {"LESS GREATER LESS_EQUAL GREATER_EQUAL EQUAL NOT_EQUAL", "xo", "", "b"},
    {"LOGICAL_AND LOGICAL_OR", "BB", "", "b"},
    {"LOGICAL_NOT", "B", "", "b"},
    {"SELECT SELECT_V2", "Bxt"},
    {"ADD_N", "xtt"},
    {"CAST QUANTIZE DEQUANTIZE", "x", "", "?"},
    {"CONV_2D", "xwb", "cssfss"},
    {"DEPTHWISE_CONV_2D", "xdb", "css1fss"},
    {"TRANSPOSE_CONV", "Uwxb", "c22f"},
    {"Convolution2DTransposeBias", "xwb"},
    {"AVERAGE_POOL_2D MAX_POOL_2D", "x", "cssssf"},
    {"FULLY_CONNECTED", "xmb", "f0c"},
    {"BATCH_MATMUL", "xt", "cc"},
    {"RESIZE_BILINEAR", "xz", "00cc"},
    {"RESIZE_NEAREST_NEIGHBOR", "xz", "cc"},
    {"DEPTH_TO_SPACE SPACE_TO_DEPTH", "x", "s"},
    {"SPACE_TO_BATCH_ND BATCH_TO_SPACE_ND", "xnP"},
    {"SOFTMAX LEAKY_RELU", "x", "r"},
    {"GELU", "x", "c"},
    {"CONCATENATION", "xto", "a"},
    {"PACK", "xt", "2a"},
    {"UNPACK", "x", "2a", "xx"},
    {"SPLIT", "ax", "2", "xx"},
    {"SPLIT_V", "xNa", "2", "xx"},
    {"RESHAPE", "xN", "v"},
    {"SQUEEZE", "x", "v"},
    {"EXPAND_DIMS", "xa"},
    {"TRANSPOSE", "xO"},
    {"PAD", "xp"},
    {"PADV2", "xpk"},
    {"MIRROR_PAD", "xp", "c"},
    {"SLICE", "xlL"},
    {"STRIDED_SLICE", "xlSL", "mmeeec"},
    {"TILE", "xL"},
    {"BROADCAST_TO", "xS"},
    {"FILL", "Sk"},
    {"RANGE", "aKK", "", "i"},
    {"SHAPE", "x", "T", "i"},
    {"REVERSE_V2", "xA"},
    {"GATHER", "xi", "ae"},
    {"GATHER_ND", "xi"},
    {"TOPK_V2", "xK", "", "xi"},
    {"ARG_MAX ARG_MIN", "xa", "T", "i"},
    {"CUMSUM", "xa", "cc"},
    {"MEAN SUM REDUCE_MAX REDUCE_MIN REDUCE_PROD", "xA", "c"},
    {"REDUCE_ANY REDUCE_ALL", "BA", "c", "b"},
    {"WHERE", "B", "", "i"},
    {"NON_MAX_SUPPRESSION_V4", "CDKkk", "", "ii"},
    {"NON_MAX_SUPPRESSION_V5", "CDKkk0", "", "ifi"},
    {"TFLite_Detection_PostProcess", "EFC", "", "ffff"},
});
// clang-format on

// Grows a file operator by operator, as random_graph.cpp does for ONNX.
class TfliteGrower {
 public:
  explicit TfliteGrower(Choices& choices) : choices_(choices) {}

  TfliteModel grow() {
    const Shape shape{choices_.pick({1, 1, 2}), choices_.between(1, 20), choices_.between(1, 20),
                      choices_.pick({3, 1, 8, 16, 18})};
    values_ = {
        input(shape, choices_.pick({DataType::Float32, DataType::Float32, DataType::Int8, DataType::Uint8}))};
    constexpr int kMostOperators = 10;
    for (int count = choices_.between(1, kMostOperators); count > 0; --count) tryOperator();
    model_.outputs = {values_.back()};
    for (size_t i = 1; i + 1 < values_.size(); ++i) {
      if (choices_.below(4) == 3) model_.outputs.push_back(values_[i]);
    }
    return model_;
  }

 private:
  using Tensor = TfliteModel::Tensor;

  void tryOperator() {
    using namespace engine::from_tflite;
    const TfliteModel before = model_;
    x_ = choices_.below(4) == 3 ? choices_.among(values_) : values_.back();
    like_ = model_.tensors[x_];
    const auto table =
        choices_.pick({imageOperators(), imageOperators(), imageOperators(), mathOperators(), mathOperators(),
                       shapeOperators(), shapeOperators(), selectionOperators()});
    const Operator& row = choices_.among(table);
    const auto found =
        std::ranges::find_if(kRecipes, [&](const Recipe& each) { return isAmong(row.name, each.operators); });
    const Recipe& recipe = found == kRecipes.end() ? kOneOperand : *found;
    width_ = row.name == "DEPTHWISE_CONV_2D" ? size(-1) : choices_.pick({8, 1, 3, 16, 17});

    TfliteModel::Operator step{.code = row.number, .optionsType = row.optionsType};
    for (const char letter : recipe.operands) step.inputs.push_back(operand(letter));
    for (const char letter : recipe.options) step.options.push_back(option(letter));
    for (const char letter : recipe.outputs)
      step.outputs.push_back(output(letter, row.trait == Operator::CopiesCodes));
    if (row.number == tflite::kCustomOperator) {
      step.customCode = row.name;
      step.customOptions = row.trait == Operator::Selects ? detectionOptions() : transposeOptions();
    }
    model_.outputs = step.outputs;
    model_.operators.push_back(std::move(step));
    try {
      keepOutputs();
    } catch (const engine::Unsupported&) {
      model_ = before;
    }
  }

  // After a selection, no shape is known.
  void keepOutputs() {
    Shapes inputs;
    for (const int index : model_.inputs) inputs.push_back(model_.tensors[index].shape);
    const std::string file = model_.write();
    const Shapes shapes = surveyOf(bytesOf(file), inputs).outputs;
    for (size_t i = 0; i < shapes.size(); ++i) model_.tensors[model_.outputs[i]].shape = shapes[i];
    values_.insert(values_.end(), model_.outputs.rbegin(), model_.outputs.rend());
  }

  int operand(char letter) {
    const size_t rank = like_.shape.size();
    const auto kernel = [&] { return choices_.pick<int64_t>({3, 1, 2, 5}); };
    switch (letter) {
      case 'x': return x_;
      case 't': return choices_.coin() ? x_ : likeInput(like_.shape);  // its twin
      case 'o':
        return choices_.coin() ? choices_.among(values_) : likeInput(choices_.broadcastTo(like_.shape));
      case 'k': return numbers(like_, {});
      case '0': return model_.constant(DataType::Float32, {}, std::vector{0.F});
      case 'B': return input(like_.shape, DataType::Bool);
      case 'w': return weights({width_, kernel(), kernel(), size(-1)}, 0);
      case 'd': return weights({1, kernel(), kernel(), width_}, 3);
      case 'm': return weights({width_, size(-1)}, 0);
      case 'b': return choices_.rarely() ? -1 : bias();
      case 'a': return integers({axis()}, {});
      case 'A': return integers(choices_.coin() ? Shape{1, 2} : Shape{axis()});
      case 'K': return integers(choices_.some(1, 1, 4), {});  // a count
      case 'S': return integers(like_.shape);
      case 'U': return integers({size(0), 2 * size(1), 2 * size(2), width_});  // enlarged
      case 'z': return integers(choices_.some(2, 1, 24));                      // a picture's size
      case 'n': return integers(choices_.some(2, 1, 2));                       // a block's size
      case 'N': return integers({choices_.pick<int64_t>({1, 2, size(-1)}), -1});
      case 'O': return integers(choices_.order(static_cast<int>(rank)));
      case 'l': return integers(choices_.some(rank, 0, 1));
      case 'L': return integers(choices_.coin() ? Shape(rank, 1) : choices_.some(rank, -1, 2));
      case 'p': return integers(choices_.some(2 * rank, 0, 1), {static_cast<int64_t>(rank), 2});
      case 'P': return integers(choices_.some(4, 0, 1), {2, 2});
      case 'i': return choices_.coin() ? integers(choices_.some(2, 0, 1)) : input({3, 1}, DataType::Int32);
      // Corners and scores for NMS, and an SSD's offsets and scores.
      case 'C': return numbers({}, {width_, 4});
      case 'D': return input({width_}, DataType::Float32);
      case 'E': return input({1, width_, 4}, like_.type);
      default: return input({1, width_, 3}, like_.type);
    }
  }

  TfliteModel::Option option(char letter) {
    const auto integer = [&](int64_t usual) { return static_cast<int32_t>(choices_.mostly(usual)); };
    switch (letter) {
      case '0': return 0;
      case '1': return integer(1);
      case '2': return integer(2);
      case 's': return integer(choices_.pick({1, 1, 2, 3}));  // a stride or a size
      case 'a': return integer(axis());
      case 'm': return integer(choices_.below(16));                 // a mask
      case 'e': return integer(choices_.pick({0, 0, 0, 1, 2, 4}));  // one that is mostly empty
      case 'r': return choices_.real();
      case 'v': return TfliteModel::Ints(choices_.below(2), integer(-1));
      case 'T': return static_cast<int8_t>(integer(2));                  // int32
      case 'f': return static_cast<int8_t>(integer(choices_.below(4)));  // an activation
      default: return static_cast<int8_t>(integer(choices_.below(2)));
    }
  }

  int output(char letter, bool keepsGrid) {
    if (letter == 'x' && keepsGrid) return model_.add({"", like_.type, {}, like_.scales, like_.zeroPoints});
    const DataType any = choices_.pick({DataType::Float32, DataType::Int8, DataType::Uint8, DataType::Int32,
                                        DataType::Int16, DataType::Int64});
    const DataType type = letter == 'x'   ? like_.type
                          : letter == 'i' ? DataType::Int32
                          : letter == 'b' ? DataType::Bool
                          : letter == 'f' ? DataType::Float32
                                          : any;
    return model_.add(tensor({}, type));
  }

  std::vector<uint8_t> transposeOptions() {
    std::vector<uint8_t> bytes;
    for (const int64_t field : choices_.mostly(choices_.some(3, 1, 2))) {
      for (const int shift : {0, 8, 16, 24}) bytes.push_back(static_cast<uint8_t>(field >> shift));
    }
    return bytes;
  }

  std::vector<uint8_t> detectionOptions() {
    flexbuffers::Builder options;
    options.Map([&] {
      options.Int("num_classes", choices_.mostly(choices_.between(2, 3)));
      options.Int("max_classes_per_detection", choices_.mostly(1));
      options.Bool("use_regular_nms", choices_.coin());
      for (const char* name : {"max_detections", "detections_per_class"})
        options.Int(name, choices_.mostly(choices_.below(12)));
      for (const char* name :
           {"y_scale", "x_scale", "h_scale", "w_scale", "nms_score_threshold", "nms_iou_threshold"})
        options.Float(name, choices_.real() / 4);
    });
    options.Finish();
    std::vector<uint8_t> bytes = options.GetBuffer();
    if (choices_.rarely()) choices_.among(bytes) ^= 1 << choices_.below(8);
    if (choices_.rarely()) bytes[bytes.size() - 1 - choices_.below(60)] ^= 1 << choices_.below(8);
    return bytes;
  }

  Tensor tensor(const Shape& shape, DataType type) {
    if (type != DataType::Int8 && type != DataType::Uint8 && type != DataType::Int16)
      return {"", type, shape};
    return {"", type, shape, {choices_.real() / 64}, {choices_.mostly(choices_.below(128))}};
  }

  int input(const Shape& shape, DataType type) {
    return model_.inputs.emplace_back(model_.add(tensor(shape, type)));
  }

  // A constant of another tensor's type and grid.
  int numbers(Tensor like, const Shape& shape) {
    like.shape = shape;
    if (like.type == DataType::Float32) return model_.constant(like.type, shape, choices_.reals(shape));
    return model_.constant(like, choices_.bytes(shape, like.type));
  }

  int likeInput(const Shape& shape) {
    return choices_.coin() ? numbers(like_, shape) : input(shape, like_.type);
  }

  int weights(const Shape& shape, int axis) {
    if (like_.type == DataType::Float32 && choices_.coin()) return numbers(like_, shape);
    if (like_.type == DataType::Uint8) return numbers(tensor({}, like_.type), shape);
    Tensor stored{"", DataType::Int8, {}, choices_.reals({choices_.coin() ? width_ : 1}), {}, axis};
    for (float& scale : stored.scales) scale = std::abs(scale) / 64;
    stored.zeroPoints.resize(stored.scales.size());
    return numbers(stored, shape);
  }

  int bias() {
    if (like_.scales.empty()) return numbers(like_, {width_});
    return numbers({"", DataType::Int32, {}, {choices_.real() / 64}, {0}}, {width_});
  }

  int integers(const Shape& values) { return integers(values, {std::ssize(values)}); }
  int integers(const Shape& values, const Shape& shape) {
    const Shape chosen = choices_.mostly(values);
    if (choices_.rarely()) return model_.constant(DataType::Int64, shape, chosen);
    return model_.constant(DataType::Int32, shape, TfliteModel::Ints(chosen.begin(), chosen.end()));
  }

  [[nodiscard]] int64_t size(int along) const { return sizeAlong(like_.shape, along); }
  int axis() { return choices_.between(-1, std::max(static_cast<int>(like_.shape.size()) - 1, 0)); }

  Choices& choices_;
  TfliteModel model_;
  std::vector<int> values_;
  // Of the operator that is being made.
  int x_ = 0;
  Tensor like_;
  int64_t width_ = 0;  // its output's channels
};

}  // namespace

TfliteModel randomTflite(Choices& choices) { return TfliteGrower(choices).grow(); }

}  // namespace saccade::fuzz
