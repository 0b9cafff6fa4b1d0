// Every real model file is read rightly or refused, with no options, with each family, and with each way out that an
// error offers.
import { readdirSync, readFileSync } from "node:fs";
import { load, ModelLoadError } from "saccade-vision";
import { describe, expect, test } from "vitest";
import { iou } from "../support/boxes.js";
import { dataFile, hasData } from "../support/env.js";
import { withMetadata } from "../support/onnx.js";

const OPTIONS = { worker: false, threads: 1, widenHalf: true };

// The toolkit that really made each file, by the data's own notes, and whether the file shows that by itself.
const known = (family, task) => ({ family, task });
const ULTRALYTICS = (task = "detect") => known("ultralytics", task);
const needsPixels = { refusal: /how its pixels are prepared/, isClassifier: true };
const unknown = { refusal: /head is not known/ };
const FILES = {
  "baseline/yolo11n_float32.tflite": ULTRALYTICS(),
  "baseline/yolov8n_float32.tflite": ULTRALYTICS(),
  "models/mobilenet_v1_0.25_128_quant.tflite": { ...known("custom", "classify"), isClassifier: true },
  "models/mobilenet_v2_qdq.onnx": needsPixels,
  "models/yolo11n.onnx": ULTRALYTICS(),
  "models/yolo11n_256_full_int8.tflite": ULTRALYTICS(),
  "models/yolo11n_320_nms.onnx": ULTRALYTICS(),
  "models/yolo11n_dynamic.onnx": ULTRALYTICS(),
  "models/yolo11n_fp16.onnx": ULTRALYTICS(),
  "models/yolo11n_int8_nchw.tflite": ULTRALYTICS(),
  "models/yolo26n-cls_int8.tflite": { ...ULTRALYTICS("classify"), isClassifier: true },
  "models/yolo26n-obb_int8.tflite": ULTRALYTICS("obb"),
  "models/yolo26n-pose_256_qdq.onnx": ULTRALYTICS("pose"),
  "models/yolo26n_end2end_fp16.onnx": ULTRALYTICS(),
  "models/yolov5n.onnx": known("yolov5", "detect"),
  "models/yolov5n_fp16.tflite": known("yolov5", "detect"),
  "models/yolov8n-pose_320_uint8in.tflite": ULTRALYTICS("pose"),
  "models/yolov8n-seg_320_full_int8.tflite": ULTRALYTICS("segment"),
  "models/yolov8n-seg_fp16.onnx": ULTRALYTICS("segment"),
  "models/yolov8n.onnx": ULTRALYTICS(),
  "models/yolov8n_int8.onnx": ULTRALYTICS(),
  "models/yolox_nano.onnx": known("yolox-raw", "detect"),
  "zoo/custom_vision_cls.tflite": needsPixels,
  "zoo/deeplabv3_257.tflite": unknown,
  "zoo/deimv2_atto.onnx": unknown,
  "zoo/edge_impulse_mask_cls.tflite": needsPixels,
  "zoo/imgly_isnet_small.onnx": unknown,
  "zoo/movenet_lightning_int8.tflite": unknown,
  "zoo/mp_blazeface_short.tflite": unknown,
  "zoo/mp_face_landmark.tflite": unknown,
  "zoo/mp_palm_detection_lite.tflite": unknown,
  "zoo/mp_selfie_segmentation.tflite": { refusal: /custom operator "Convolution2DTransposeBias"/ },
  "zoo/nanodet_m_320.onnx": unknown,
  "zoo/picodet_s_320.onnx": unknown,
  "zoo/ppocrv4_det.onnx": unknown,
  "zoo/ppocrv4_rec.onnx": unknown,
  "zoo/scrfd_500m_kps.onnx": unknown,
  "zoo/ssd_mobilenet_v1_coco_quant.tflite": { refusal: /custom operator "TFLite_Detection_PostProcess"/ },
  "zoo/teachable_machine_garbage.tflite": needsPixels,
  "zoo/ultraface_rfb_320.onnx": unknown,
  "zoo/user_plate_yolo_int8.tflite": ULTRALYTICS(),
  "zoo/user_santabot_yolov8_int8.tflite": ULTRALYTICS(),
  "zoo/user_trash_yolo_int8.onnx": ULTRALYTICS(),
  "zoo/yolov8_lite_t_face.onnx": { refusal: /no supported pose head/ },
  "zoo/yolov9n_wholebody15_post.onnx": unknown,
  "zoo/yolov9n_wholebody15_post.ort": { refusal: /\.ort format/ },
  "zoo/yunet_s_640.onnx": unknown,
};

async function attempt(model, options, use = () => ({})) {
  let task;
  try {
    task = await load(model, { ...OPTIONS, ...options });
  } catch (error) {
    expect(error, error.message).toBeInstanceOf(ModelLoadError);
    return { refusal: error.message };
  }
  try {
    return { family: task.family, task: task.task, ...(await use(task)) };
  } finally {
    await task.dispose();
  }
}

async function everyFamily() {
  const { refusal } = await attempt(dataFile("zoo/yunet_s_640.onnx"), { family: "?" });
  return refusal.split("known ones")[1].match(/(?<=")[\w-]+(?=")/g);
}

const KEYS = "author description task names imgsz stride args end2end kpt_shape kpt_names channels".split(
  " ",
);

function withoutMetadata(file) {
  const bytes = readFileSync(dataFile(file));
  if (file.endsWith(".onnx")) return withMetadata(bytes, Object.fromEntries(KEYS.map((key) => [key, ""])));
  const zipEnd = bytes.lastIndexOf("PK\x05\x06");
  return zipEnd > bytes.length - 100 ? bytes.subarray(0, zipEnd) : bytes;
}

/** bus.jpg shows a bus, which is COCO's class 5, and people, the tallest of them on the left. */
async function seesTheStreet(task) {
  const [result] = await task.predict(dataFile("images/bus.jpg"));
  const sees = (id, box) =>
    result.detections.some(({ classId, bbox }) => classId === id && iou(bbox.asXyxy(), box) > 0.7);
  expect(sees(0, [50, 398, 245, 903])).toBe(true);
  if (task.task !== "pose") expect(sees(5, [15, 230, 800, 750])).toBe(true);
  expect(result.length).toBeLessThan(10);
}

describe.skipIf(!hasData)("real model files", () => {
  test("are all listed here", () => {
    const found = ["baseline", "models", "zoo"].flatMap((folder) =>
      readdirSync(dataFile(folder))
        .filter((name) => /\.(onnx|tflite|ort)$/.test(name))
        .map((name) => `${folder}/${name}`),
    );
    expect(found.sort()).toEqual(Object.keys(FILES).sort());
  });

  test.each(Object.entries(FILES))("%s", async (file, { family, task, refusal, isClassifier }) => {
    const isCoco = !file.startsWith("zoo") && !isClassifier && task !== "obb";
    const asPublished = await attempt(dataFile(file), {}, isCoco ? seesTheStreet : undefined);
    if (refusal) {
      expect(asPublished.refusal).toMatch(refusal);
      expect(asPublished.refusal).not.toMatch(isClassifier ? /sidecar/ : /`family`|`task`|Use [A-Z]|sidecar/);
    } else expect(asPublished).toEqual({ family, task });
    // Which pixels a classifier wants, only its user can know.
    if (isClassifier) return;

    const bare = new Blob([withoutMetadata(file)]);
    if (family) expect(await attempt(bare, {}, isCoco ? seesTheStreet : undefined)).toEqual({ family, task });
    for (const named of await everyFamily()) {
      if (named !== family) expect(await attempt(bare, { family: named }), named).toHaveProperty("refusal");
    }
  });

  test.each([
    ["models/mobilenet_v2_qdq.onnx", { family: "imagenet" }, "images/coco_000000000285_bear.jpg", 294],
    ["models/mobilenet_v1_0.25_128_quant.tflite", {}, "images/coco_000000000285_bear.jpg", 295],
    ["models/mobilenet_v1_0.25_128_quant.tflite", { pixelRange: [-1, 1] }, "images/coral_parrot.jpg", 89],
  ])("%s with %j names what %s shows", async (file, options, photo, classId) => {
    const classify = async (task) => ({ classId: (await task.predict(dataFile(photo)))[0].classId });
    expect(await attempt(dataFile(file), options, classify)).toMatchObject({ classId });
  });

  test("a way out that an 8-bit input contradicts is refused", async () => {
    const file = dataFile("zoo/edge_impulse_mask_cls.tflite");
    for (const pixelRange of [
      [-1, 1],
      [0, 255],
    ])
      expect((await attempt(file, { pixelRange })).refusal).toMatch(/holds values from 0 to 1/);
    expect(await attempt(file, { pixelRange: [0, 1] })).toEqual({ family: "custom", task: "classify" });
  });
});
