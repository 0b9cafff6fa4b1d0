// The files of the `files` section, in groups with one goal each.
// `options` go to the task that reads the file. A file with `pixels` or `inputs` has no task, and runs as a Network
// on a picture prepared by those options, or on those tensors. `size` is the picture's where the file leaves it open.

const picture = (height, width) => ({ dims: [1, 3, height, width] });
const UNIT = { pixels: { pixelRange: [0, 1] } };
const SIGNED = { pixels: { pixelRange: [-1, 1] } };
const BYTES = { pixels: { pixelRange: [0, 255] } };
const QUANTISED = { isQuantised: true };
// LiteRT.js takes no int8 input, so it gets the file as our `litert` engine rewrites it, and is timed there.
const INT8_INPUT = { isQuantised: true, hasInt8Input: true };
const classifier = (pixelRange) => ({ options: { pixelRange } });

/** Each folder's files, as a page finds them. */
const under = (folder, files) =>
  Object.entries(files).map(([name, file]) => ({ name, model: `${folder}/${name}`, ...file }));

export const FUSED = "yolo11n+mobilenet_v2.onnx";

export const GROUPS = {
  "float-yolo": {
    title: "Float ONNX files of the YOLO families",
    goal: 2,
    files: under("/data/models", {
      "yolo11n.onnx": {},
      "yolo11n_dynamic.onnx": { size: [640, 640] },
      "yolo11n_fp16.onnx": {},
      "yolo26n_end2end_fp16.onnx": {},
      "yolov5n.onnx": {},
      "yolov8n.onnx": {},
      "yolov8n-seg_fp16.onnx": {},
      "yolox_nano.onnx": {},
    }),
  },
  "quantised-onnx": {
    title: "Quantised ONNX files",
    goal: 2.5,
    files: [
      ...under("/data/models", {
        "mobilenet_v2_qdq.onnx": { ...QUANTISED, options: { family: "imagenet" } },
        "yolo26n-pose_256_qdq.onnx": QUANTISED,
        "yolov8n_int8.onnx": QUANTISED,
      }),
      ...under("/data/zoo", {
        "user_trash_yolo_int8.onnx": QUANTISED,
        "imgly_isnet_small.onnx": { ...QUANTISED, ...UNIT },
      }),
    ],
  },
  nms: {
    title: "NMS in the graph",
    goal: 2.5,
    files: [
      ...under("/data/models", { "yolo11n_320_nms.onnx": {} }),
      ...under("/project/.cache/networks", { [FUSED]: {} }),
    ],
  },
  "other-onnx": {
    title: "Other ONNX files",
    goal: 2,
    files: under("/data/zoo", {
      "deimv2_atto.onnx": { inputs: [picture(320, 320), { dims: [1, 2], fill: 320 }] },
      "nanodet_m_320.onnx": SIGNED,
      "picodet_s_320.onnx": SIGNED,
      "ppocrv4_det.onnx": { inputs: [picture(640, 640)] },
      "ppocrv4_rec.onnx": { inputs: [picture(48, 320)] },
      "scrfd_500m_kps.onnx": SIGNED,
      "ultraface_rfb_320.onnx": SIGNED,
      "yolov8_lite_t_face.onnx": UNIT,
      "yolov9n_wholebody15_post.onnx": { inputs: [picture(480, 640)] },
      "yunet_s_640.onnx": BYTES,
    }),
  },
  transformers: {
    title: "Transformers",
    goal: 2,
    files: under("/project/.cache/transformers", {
      "dfine-n.onnx": {},
      "rtdetr-r18.onnx": {},
      "rtdetr-l.onnx": {},
      "rfdetr-n.onnx": {},
      "swinir-s.onnx": {},
      "dinov2-small-opset23.onnx": SIGNED,
      "dinov2-small-opset14.onnx": { inputs: [picture(224, 224)] },
      "vit-base.onnx": { ...SIGNED, hasWeightsFile: true },
      "detr-resnet-50.onnx": { inputs: [picture(480, 640), { dims: [1, 480, 640], fill: 1 }] },
    }),
  },
  "held-out": {
    title: "Architectures that played no part in tuning",
    goal: 2,
    files: under("/project/.cache/transformers/held-out", {
      "convnext-tiny.onnx": SIGNED,
      "segformer-b0.onnx": SIGNED,
    }),
  },
  "tflite-yolo": {
    title: "TFLite YOLO files",
    goal: 2,
    files: [
      ...under("/data/baseline", { "yolo11n_float32.tflite": {}, "yolov8n_float32.tflite": {} }),
      ...under("/data/models", {
        "yolov5n_fp16.tflite": {},
        "yolo11n_256_full_int8.tflite": INT8_INPUT,
        "yolo11n_int8_nchw.tflite": QUANTISED,
        "yolo26n-cls_int8.tflite": QUANTISED,
        "yolo26n-obb_int8.tflite": QUANTISED,
        "yolov8n-pose_320_uint8in.tflite": QUANTISED,
        "yolov8n-seg_320_full_int8.tflite": INT8_INPUT,
      }),
      ...under("/data/zoo", {
        "user_plate_yolo_int8.tflite": QUANTISED,
        "user_santabot_yolov8_int8.tflite": QUANTISED,
      }),
    ],
  },
  "other-tflite": {
    title: "Other TFLite files",
    goal: 1,
    meanGoal: 1.5,
    files: [
      ...under("/data/models", {
        "mobilenet_v1_0.25_128_quant.tflite": { ...QUANTISED, ...classifier([-1, 1]) },
      }),
      ...under("/data/zoo", {
        "custom_vision_cls.tflite": classifier([0, 255]),
        "deeplabv3_257.tflite": SIGNED,
        "edge_impulse_mask_cls.tflite": { ...INT8_INPUT, ...classifier([0, 1]) },
        "movenet_lightning_int8.tflite": { ...QUANTISED, ...BYTES },
        "mp_blazeface_short.tflite": SIGNED,
        "mp_face_landmark.tflite": UNIT,
        "mp_palm_detection_lite.tflite": UNIT,
        "mp_selfie_segmentation.tflite": UNIT,
        "ssd_mobilenet_v1_coco_quant.tflite": { ...QUANTISED, ...SIGNED },
        "teachable_machine_garbage.tflite": classifier([-1, 1]),
      }),
    ],
  },
};
