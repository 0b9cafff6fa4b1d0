#include <random>

#include "support/model_fixtures.h"

namespace saccade::fixtures {
namespace {

const Shape kImage{1, 3, 640, 640};
const Shape kImageNhwc{1, 640, 640, 3};

TEST(Spec, ReadsSizeClassesAndDefaultsOfANonSquareOneClassDetector) {
  const ModelSpec spec = specOf(headerWith({1, 3, 320, 416}, {{1, 5, 2730}}, ultralytics("detect", 1)));
  EXPECT_EQ(spec.family, "ultralytics");
  EXPECT_EQ(spec.input.size, (Size{416, 320}));
  EXPECT_EQ(spec.labels, namesFor(1));
  EXPECT_EQ(spec.defaults.iouThreshold, 0.7F);
  EXPECT_EQ(spec.input.resize.trimToStride, 0);
  EXPECT_TRUE(spec.head.readsScoresFirst);
}

TEST(Spec, TellsAGridFromRowsWhereShapesMislead) {
  const auto formOf = [](Shape input, Shape output, Metadata metadata) {
    return specOf(headerWith(std::move(input), {std::move(output)}, std::move(metadata))).head.scoreFormat;
  };
  EXPECT_EQ(formOf({1, 3, 32, 32}, {1, 84, 21}, ultralytics("detect", 80)), ScoreFormat::BestClass);
  EXPECT_EQ(formOf(kImage, {1, 84, 6}, ultralytics("detect", 80)), ScoreFormat::BestClass);
  EXPECT_EQ(formOf(kImage, {1, 6, 8400}, ultralytics("detect", 2)), ScoreFormat::BestClass);
  EXPECT_EQ(formOf(kImage, {1, 8400, 6}, ultralytics("detect", 2)), ScoreFormat::BestClass);
  EXPECT_EQ(formOf(kImage, {1, 300, 6}, ultralytics("detect", 80)), ScoreFormat::ScoreAndClass);
  EXPECT_EQ(formOf(kImage, {1, 84, 6}, ultralytics("detect", 80, {{"args", "{'nms': True}"}})),
            ScoreFormat::ScoreAndClass);
  EXPECT_EQ(formOf(kImage, {1, 84, 8400}, ultralytics("detect", 80, {{"end2end", "True"}})),
            ScoreFormat::BestClass);
}

TEST(Spec, DynamicSizeComesFromTheCallerOrTheMetadataInWholeStrides) {
  const ModelHeader header =
      headerWith({-1, 3, -1, -1}, {{-1, -1, -1}}, ultralytics("detect", 3, {{"imgsz", "[320, 480]"}}));
  const ModelSpec spec = specOf(header);
  EXPECT_EQ(spec.input.size, (Size{480, 320}));
  EXPECT_EQ(spec.input.resize.trimToStride, 32);
  EXPECT_EQ(spec.head.classCount, 3);
  EXPECT_EQ(specOf(header, {.inputSize = Size{500, 100}}).input.size, (Size{512, 128}));
  EXPECT_TRUE(mentions(refusalOf(header, {.inputSize = Size{90000, 90000}}), {"model-too-large"}));
  EXPECT_TRUE(mentions(
      refusalOf(headerWith(kImage, {{1, 7, 8400}}, ultralytics("detect", 3)), {.inputSize = Size{320, 320}}),
      {"input-size-fixed", "640x640"}));
}

TEST(Spec, DetectorTakesSegmentationAndPoseFilesAndOtherTasksNameTheirClass) {
  const ModelHeader masks =
      headerWith(kImage, {{1, 116, 8400}, {1, 32, 160, 160}}, ultralytics("segment", 80));
  const ModelHeader pose =
      headerWith(kImage, {{1, 56, 8400}}, ultralytics("pose", 1, {{"kpt_shape", "[17, 3]"}}));
  EXPECT_EQ(specOf(masks).task, Task::Segment);
  EXPECT_EQ(specOf(masks, {.wanted = Task::Detect}).task, Task::Detect);
  EXPECT_EQ(specOf(masks, {.wanted = Task::Detect}).head.classCount, 80);
  EXPECT_EQ(specOf(pose, {.task = Task::Detect}).head.classCount, 1);
  EXPECT_TRUE(mentions(refusalOf(pose, {.wanted = Task::Segment}), {"task-mismatch", "Use PoseEstimator"}));
  EXPECT_TRUE(mentions(refusalOf(pose, {.task = Task::Oriented}), {"task-mismatch", "PoseEstimator"}));
  EXPECT_TRUE(mentions(refusalOf(headerWith({1, 3, 224, 224}, {{1, 1000}}), {.wanted = Task::Detect}),
                       {"Use Classifier"}));
  EXPECT_TRUE(mentions(
      refusalOf(headerWith(kImage, {{1, 20, 8400}}, ultralytics("obb", 15)), {.wanted = Task::Detect}),
      {"Use OrientedDetector"}));
}

TEST(Spec, FindsPrototypesInEitherOrderAndLayout) {
  const ModelSpec spec = specOf(
      asTflite(headerWith(kImageNhwc, {{1, 160, 160, 32}, {1, 116, 8400}}, ultralytics("segment", 80))));
  EXPECT_EQ(spec.input.layout, AxisOrder::Nhwc);
  EXPECT_EQ(spec.head.boxes.output, 1);
  EXPECT_EQ(spec.head.prototypes.output, 0);
  EXPECT_TRUE(spec.head.prototypes.channelsLast);
  EXPECT_FALSE(spec.head.readsScoresFirst);
}

TEST(Spec, WithoutMetadataOneReadingIsUsedAndSeveralAreListed) {
  EXPECT_EQ(specOf(asTflite(headerWith(kImageNhwc, {{1, 25200, 85}}))).family, "yolov5");
  EXPECT_EQ(specOf(headerWith(kImage, {{1, 116, 8400}, {1, 32, 160, 160}})).task, Task::Segment);

  const ModelHeader grid = asTflite(headerWith(kImageNhwc, {{1, 84, 8400}}));
  EXPECT_TRUE(mentions(refusalOf(grid), {"model-ambiguous", "`family`", "\"ultralytics\"", "\"yolo9\""}));
  EXPECT_EQ(specOf(grid, {.family = "ultralytics"}).labels.at(79), "class_79");
  EXPECT_TRUE(
      mentions(refusalOf(asTflite(headerWith(kImageNhwc, {{1, 8400, 85}}))), {"\"yolox-raw\"", "\"yolox\""}));
  EXPECT_TRUE(mentions(refusalOf(grid), {"boxes as centre and size", "boxes as corners"}));
}

TEST(Spec, AShapeThatMerelyFitsIsNoEvidence) {
  const std::vector<std::vector<Shape>> heads{
      {{1, 300, 6}},        {{1, 300, 84}},  {{1, 4420, 2}, {1, 4420, 4}},
      {{1, 1, 640, 640}},   {{1, 1, 17, 3}}, {{1, 21, 80, 80}},
      {{1, 3, 1280, 1280}}, {{-1, 7}},       {{1, -1, 6625}}};
  for (const std::vector<Shape>& outputs : heads) {
    for (const ModelHeader& header : {headerWith(kImage, outputs), asTflite(headerWith(kImage, outputs))}) {
      const std::string refusal = refusalOf(header);
      EXPECT_TRUE(mentions(refusal, {"head-unsupported", "not known"}));
      EXPECT_EQ(refusal.find("`family`"), std::string::npos);
    }
  }
}

TEST(Spec, ANamedFamilyIsRefusedWhereTheFileContradictsIt) {
  const ModelHeader declared = headerWith(kImage, {{1, 84, 8400}}, ultralytics("detect", 80));
  EXPECT_TRUE(mentions(refusalOf(declared, {.family = "yolo9"}), {"family-mismatch", "\"ultralytics\""}));
  EXPECT_EQ(refusalOf(declared, {.family = "ultralytics"}), "");
  const ModelHeader objectness = headerWith(kImage, {{1, 8400, 85}});
  EXPECT_TRUE(mentions(refusalOf(objectness, {.family = "ultralytics"}), {"head-unsupported"}));
  EXPECT_TRUE(mentions(refusalOf(objectness), {"`family` (\"yolov5\")"}));
  EXPECT_EQ(specOf(objectness, {.family = "yolov5"}).head.classCount, 80);
}

TEST(Spec, AsManyAnchorsAsChannelsAreNotTakenForEachOther) {
  const Metadata metadata = ultralytics("detect", 80);
  for (const ModelHeader& header : {headerWith({-1, 3, -1, -1}, {{-1, 84, -1}}, metadata),
                                    headerWith({1, 3, 64, 64}, {{1, 84, 84}}, metadata)}) {
    const HeadSpec head = specOf(header, {.inputSize = Size{64, 64}}).head;
    EXPECT_TRUE(head.boxes.transposed);
    EXPECT_EQ(head.classCount, 80);
  }
}

TEST(Spec, FiftySixChannelsAreAPoseOrFiftyTwoClassesUntilSomethingSaysWhich) {
  const ModelHeader header = asTflite(headerWith(kImageNhwc, {{1, 56, 8400}}));
  EXPECT_EQ(specOf(header, {.wanted = Task::Pose}).head.keypointCount, 17);
  EXPECT_TRUE(
      mentions(refusalOf(header, {.wanted = Task::Detect, .family = "ultralytics"}), {"`task`", "\"pose\""}));
  EXPECT_EQ(specOf(header, {.wanted = Task::Detect, .task = Task::Pose}).head.classCount, 1);
  EXPECT_EQ(specOf(header, {.family = "ultralytics", .labels = GivenLabels{namesFor(52)}}).task,
            Task::Detect);
  EXPECT_EQ(specOf(header, {.family = "ultralytics", .kptShape = {{25, 2}}}).head.classCount, 2);
  EXPECT_TRUE(mentions(refusalOf(asTflite(headerWith(kImageNhwc, {{1, 23, 8400}})), {.wanted = Task::Pose}),
                       {"`kptShape`"}));
}

TEST(Spec, TellsRtDetrFromEndToEndYolo) {
  const auto familyOf = [](Shape output, const char* description) {
    return specOf(headerWith(kImage, {std::move(output)},
                             ultralytics("detect", 80, {{"description", description}})))
        .family;
  };
  EXPECT_EQ(familyOf({1, 300, 6}, "Ultralytics rt-detr-l model trained on coco.yaml"), "ultralytics-rtdetr");
  EXPECT_EQ(familyOf({1, 300, 6}, "Ultralytics YOLO26n model trained on /detr/coco.yaml"), "ultralytics");
  EXPECT_EQ(familyOf({1, 300, 84}, "Ultralytics best model"), "ultralytics-rtdetr");
}

TEST(Spec, RefusesWhatItDoesNotUnderstand) {
  EXPECT_TRUE(mentions(refusalOf(headerWith(kImage, {{1, 255, 80, 80}, {1, 255, 40, 40}, {1, 255, 20, 20}})),
                       {"head-unsupported", "[1,255,80,80]"}));
  EXPECT_TRUE(mentions(refusalOf(headerWith({1, 77}, {{1, 512}})), {"model-unsupported", "[1,77]"}));
  EXPECT_TRUE(
      mentions(refusalOf(headerWith(kImage, {{1, 1, 640, 640}}, ultralytics("depth", 1))), {"\"depth\""}));
  EXPECT_TRUE(mentions(refusalOf(headerWith(kImage, {{1, 84, 8400}}), {.family = "yolo99"}),
                       {"family-unknown", "\"yolov5\""}));
  EXPECT_TRUE(
      mentions(refusalOf(headerWith(kImage, {{1, 84, 8400}}), {.family = "yolov5"}), {"head-unsupported"}));
  EXPECT_TRUE(mentions(refusalOf(headerWith(kImage, {{1, 25200, 85}}), {.family = "ultralytics"}),
                       {"head-unsupported"}));
  ModelHeader twoInputs = headerWith(kImage, {{1, 84, 8400}}, ultralytics("detect", 80));
  twoInputs.inputs.push_back({"text", DataType::Float32, {1, 80, 512}});
  EXPECT_TRUE(mentions(refusalOf(twoInputs), {"head-unsupported", "[1,80,512]"}));
}

TEST(Spec, RefusesAScaleTooCoarseForScores) {
  ModelHeader header = headerWith(kImage, {{1, 84, 8400}}, ultralytics("detect", 80));
  header.outputs[0].quantization = {2.5F, 0};
  EXPECT_TRUE(mentions(refusalOf(header), {"quantization-too-coarse", "2.5"}));
  header.outputs[0].quantization = {0.02F, 24};
  EXPECT_EQ(refusalOf(header), "");
}

TEST(Spec, EveryClassHasANameAndCountsMustAgree) {
  const auto header = [](int classes, const char* names) {
    return headerWith(kImage, {{1, 4 + classes, 8400}}, ultralytics("detect", 0, {{"names", names}}));
  };
  EXPECT_EQ(specOf(header(4, "{0: 'a', 2: \"it's\"}")).labels,
            (Labels{{0, "a"}, {1, "class_1"}, {2, "it's"}, {3, "class_3"}}));
  const Labels coco = specOf(header(80, "not a literal"), {.labels = GivenLabels{cocoLabels()}}).labels;
  EXPECT_EQ(coco.size(), 80);
  EXPECT_EQ(coco.at(9), "traffic light");
  EXPECT_EQ(coco.at(79), "toothbrush");
  EXPECT_TRUE(mentions(refusalOf(header(3, "['a', 'b']")), {"label-count-mismatch", "2 names", "3 classes"}));
  EXPECT_TRUE(mentions(refusalOf(header(2, "{1: 'a', 2: 'b'}")), {"label-count-mismatch"}));
  EXPECT_TRUE(mentions(refusalOf(header(3, "['a', 'b', 'c']"), {.labels = GivenLabels{cocoLabels()}}),
                       {"`labels` has 80"}));
  const ModelHeader rows = headerWith(kImage, {{1, 300, 6}}, ultralytics("detect", 3, {{"end2end", "True"}}));
  EXPECT_TRUE(mentions(refusalOf(rows, {.labels = GivenLabels{namesFor(2)}}), {"label-count-mismatch"}));
}

TEST(Spec, ClassifiersGetTheirToolkitsPixelsAndOneSoftmax) {
  ModelHeader plain = headerWith({1, 3, 224, 224}, {{1, 10}});
  const SpecOptions torchvision{.family = "imagenet"};
  EXPECT_EQ(specOf(plain, torchvision).input.pixels.mean[0], 0.485F);
  EXPECT_EQ(specOf(plain, torchvision).head.activation, ScoreActivation::Softmax);
  EXPECT_EQ(specOf(plain, {.family = "imagenet", .applySoftmax = false}).head.activation,
            ScoreActivation::None);
  plain.endsInSoftmax = true;
  EXPECT_EQ(specOf(plain, torchvision).head.activation, ScoreActivation::None);
  EXPECT_EQ(specOf(plain, {.family = "imagenet", .applySoftmax = true}).head.activation,
            ScoreActivation::None);

  const ModelSpec yolo = specOf(headerWith({1, 3, 224, 224}, {{1, 10}}, ultralytics("classify", 10)));
  EXPECT_EQ(yolo.input.pixels.mean[0], 0);
  EXPECT_EQ(yolo.input.pixels.std[0], 1);
  EXPECT_EQ(yolo.head.activation, ScoreActivation::None);
}

TEST(Spec, AClassifiersPixelsAreNeverAssumed) {
  const ModelHeader header = headerWith({1, 3, 224, 224}, {{1, 10}});
  for (const char* family : {"", "custom"}) {
    EXPECT_TRUE(mentions(refusalOf(header, {.wanted = Task::Classify, .family = family}),
                         {"model-ambiguous", "torchvision", "Keras", "Teachable Machine"}));
  }
  const InputSpec input = specOf(header, {.wanted = Task::Classify, .pixels = {.std = {{1, 1, 0.5F}}}}).input;
  EXPECT_EQ(input.resize.fit, Fit::Stretch);
  EXPECT_EQ(input.pixels.mean[2], 0);
  EXPECT_EQ(input.pixels.std[2], 0.5F);
  EXPECT_TRUE(mentions(refusalOf(header, {.pixels = {.std = {{1, 0, 1}}}}), {"invalid-option"}));
}

TEST(Spec, AQuantisedMobileNetIsFedThePixelsThemselves) {
  ModelHeader header = asTflite(headerWith({1, 128, 128, 3}, {{1, 1001}}));
  header.inputs[0].type = DataType::Uint8;
  header.inputs[0].quantization = {1.0F / 128, 128};
  header.endsInSoftmax = true;
  EXPECT_TRUE(mentions(refusalOf(header), {"model-ambiguous", "values from -1 to 0.99"}));
  EXPECT_TRUE(mentions(refusalOf(header, {.pixels = {.range = {{0, 255}}}}), {"pixels-mismatch"}));
  header.normalization = {{127.5F, 127.5F, 127.5F}, {127.5F, 127.5F, 127.5F}};
  const PixelRule pixels = specOf(header).input.pixels;
  for (const float value : {0.0F, 77.0F, 255.0F}) {
    EXPECT_NEAR((value / pixels.divisor - pixels.mean[1]) / pixels.std[1] * 128 + 128, value, 0.01);
  }
}

// Whatever the shapes, a file is refused with one of our errors, or decodes without reading out of bounds.
TEST(Spec, RandomHeadersAreRefusedOrDecodeSafely) {
  std::mt19937 random(3);
  const auto pick = [&](const auto& list) { return list[random() % list.size()]; };
  const std::vector<int64_t> sizes{-1, 1, 4, 5, 6, 7, 8, 21, 38, 56, 63};
  const std::vector<const char*> tasks{"detect", "segment", "pose", "obb", "classify"};
  const std::vector<const char*> names{"", "", "ultralytics", "ultralytics-rtdetr", "yolov5", "yolox-raw"};
  int decoded = 0;
  for (int round = 0; round < 500; ++round) {
    std::vector<Shape> shapes{{1, pick(sizes), pick(sizes)}};
    if (random() % 3 == 0) shapes.push_back({1, pick(sizes), 8, 8});
    Metadata metadata;
    if (random() % 2 == 0)
      metadata = ultralytics(pick(tasks), static_cast<int>(random() % 4), {{"kpt_shape", "[1, 3]"}});
    failureOf([&] {
      const ModelSpec spec = specOf(headerWith({1, 3, 32, 32}, shapes, metadata), {.family = pick(names)});
      std::vector<Output> outputs;
      for (Shape shape : shapes) {
        std::ranges::replace(shape, kDynamic, int64_t{6});
        for (float& value : outputs.emplace_back(shape).values) value = static_cast<float>(random() % 2);
      }
      run(spec, outputs, {50, 20});
      ++decoded;
    });
  }
  EXPECT_GT(decoded, 30);
}

}  // namespace
}  // namespace saccade::fixtures
