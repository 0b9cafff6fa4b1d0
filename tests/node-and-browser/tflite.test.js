import { Classifier, Detector, inspectModel, load, ModelLoadError, Restorer } from "saccade-vision";
import "saccade-vision/litert";
import { describe, expect, onTestFinished, test } from "vitest";
import { inBrowser, placement } from "../support/env.js";
import {
  COLOUR_SIDECAR,
  colourMeans,
  colourMeansWithScatter,
  pixelRepeater,
  plainPicture,
  withOperator,
  withZip,
} from "../support/tflite.js";

async function open(Task, model, options) {
  const task = await Task.create(model, { ...placement, ...options });
  onTestFinished(() => task.dispose());
  return task;
}

async function failure(model, options) {
  const error = await load(model, { ...placement, ...options }).catch((error) => error);
  expect(error).toBeInstanceOf(ModelLoadError);
  return error;
}

describe.each(["builtin", "litert"])("TFLite on %s", (engine) => {
  const options = { engine, sidecar: COLOUR_SIDECAR };

  test("runs a model with its sidecar's family and names", async () => {
    const classifier = await open(Classifier, colourMeans(), options);
    expect(classifier.session).toMatchObject({ engine, provider: "wasm", fallbackReason: undefined });
    const [result] = await classifier.predict(plainPicture([0, 255, 51]));
    const logits = [(0 - 0.485) / 0.229, (1 - 0.456) / 0.224, (0.2 - 0.406) / 0.225];
    expect(result.className).toBe("grün");
    expect(result.confidence).toBeCloseTo(
      Math.exp(logits[1]) / logits.reduce((sum, x) => sum + Math.exp(x), 0),
      5,
    );
  });

  test.each([
    ["int8", -14, 20],
    ["uint8", 114, 140],
  ])(
    "feeds and reads %s with each tensor's own scale and zero point",
    async (type, inputZero, outputZero) => {
      const types = {
        type,
        input: { scale: 0.0187, zeroPoint: inputZero },
        output: { scale: 0.03, zeroPoint: outputZero },
      };
      const quantized = await open(Classifier, colourMeans(types), options);
      const exact = await open(Classifier, colourMeans(), options);
      expect(quantized.session.inputDtype).toBe(type);
      const picture = plainPicture([90, 140, 150]);
      const [[ours], [theirs]] = [await quantized.predict(picture), await exact.predict(picture)];
      for (const [rank, { classId, probability }] of theirs.probabilities.entries()) {
        expect(ours.probabilities[rank].classId).toBe(classId);
        expect(Math.abs(ours.probabilities[rank].probability - probability)).toBeLessThan(0.01);
      }
    },
  );
});

describe("the choice of a TFLite file's engine", () => {
  test("is builtin, with threads", async () => {
    const { session } = await open(Classifier, colourMeans(), { sidecar: COLOUR_SIDECAR, threads: 2 });
    expect(session).toMatchObject({ engine: "builtin", threads: inBrowser && !crossOriginIsolated ? 1 : 2 });
  });

  test("is litert for an operator that builtin lacks, with the reason", async () => {
    const model = colourMeansWithScatter();
    const classifier = await open(Classifier, model, { sidecar: COLOUR_SIDECAR });
    expect(classifier.session).toMatchObject({
      engine: "litert",
      threads: 1,
      fallbackReason: expect.stringMatching(/122|SCATTER_ND/),
    });
    expect((await classifier.predict(plainPicture([255, 0, 0])))[0].className).toBe("red");
    for (const engine of ["builtin", "onnxruntime"])
      expect((await failure(model, { sidecar: COLOUR_SIDECAR, engine })).code).toBe("engine-unsuitable");
  });

  test.each([
    ["edgetpu-custom-op", { code: 32, custom: "edgetpu-custom-op" }],
    ["250", { code: 250 }],
  ])("names the operator %s that it cannot run, and runs the next model", async (name, operator) => {
    const error = await failure(withOperator(operator), { sidecar: COLOUR_SIDECAR });
    expect(error.code).toBe("model-unsupported");
    expect(error.message).toContain(name);
    const classifier = await open(Classifier, colourMeans(), { sidecar: COLOUR_SIDECAR, engine: "litert" });
    expect((await classifier.predict(plainPicture([255, 0, 0])))[0].className).toBe("red");
  });

  test("is never litert for the detection operator, whose outputs it would cut short", async () => {
    const model = withOperator({ code: 32, custom: "TFLite_Detection_PostProcess" });
    const { message } = await failure(model, { family: "imagenet" });
    expect(message).toMatch(/builtin engine cannot.*LiteRT.js cannot run the custom operator/);
  });

  test("reports a run that fails, rather than the zeros that it leaves", async () => {
    const classifier = await open(Classifier, withOperator({ code: 3 }), { sidecar: COLOUR_SIDECAR });
    for (let call = 0; call < 2; call++) {
      await expect(classifier.predict(plainPicture([1, 2, 3]))).rejects.toThrow(/LiteRT failed.*CONV_2D/);
    }
  });

  test("refuses half a file", async () => {
    const model = colourMeans();
    expect((await failure(model.slice(0, model.length / 2))).code).toBe("model-truncated");
  });
});

describe("TFLite metadata", () => {
  test.each([
    ["metadata.json", '{"task": "classify", "names": {"0": "it\'s", "1": "b", "2": "\\u9752"}}'],
    ["temp_meta.txt", "{'task': 'classify', 'half': False, 'names': {0: \"it's\", 1: 'b', 2: '青'}}"],
    ["my_labels.txt", "it's\nb\n青"],
  ])("comes from an appended %s", async (name, text) => {
    expect((await inspectModel(withZip(colourMeans(), name, text))).names).toEqual({
      0: "it's",
      1: "b",
      2: "青",
    });
  });

  test("that is missing is asked for only where a LibreYOLO export would look so", async () => {
    const { code, message } = await failure(colourMeans());
    expect(code).toBe("model-ambiguous");
    expect(message).toMatch(/sidecar MODEL\.tflite\.json is missing/);
    const classifier = await open(Classifier, colourMeans(), { family: "resnet" });
    expect((await classifier.predict(plainPicture([0, 0, 255])))[0].classId).toBe(2);
    expect((await failure(withOperator({ code: 25 }))).message).not.toMatch(/sidecar|LibreYOLO/);
  });

  test("in the file itself gives a classifier's normalisation, unless the caller gives another", async () => {
    const model = colourMeans({ normalization: { mean: [10, 20, 30], std: [50] } });
    const scoresWith = async (options) => {
      const classifier = await open(Classifier, model, { applySoftmax: false, ...options });
      const [{ probabilities }] = await classifier.predict(plainPicture([255, 120, 51]));
      return probabilities.map(({ probability }) => Number(probability.toFixed(4)));
    };
    expect(await scoresWith({})).toEqual([4.9, 2, 0.42]);
    expect(await scoresWith({ resize: "center-crop" })).toEqual([4.9, 2, 0.42]);
    expect(await scoresWith({ pixelRange: [0, 255] })).toEqual([255, 120, 51]);
  });

  test.each([
    [{ imgsz: 224 }, "`imgsz` is 224"],
    [{ imgsz_h: 8, imgsz_w: 16 }, "`imgsz_w` is 16"],
    [{ nc: 80 }, "`nc` is 80"],
    [{ crop_pct: 0 }, "`crop_pct`"],
    [{ norm_std: [1, 0, 1] }, "`norm_std`"],
    [{ interpolation: "lanczos" }, "lanczos"],
    [{ model_family: "yolox", task: "detect" }, "fit no supported detect head"],
  ])("that contradicts the model by %j is named", async (change, cause) => {
    const sidecar = new File([JSON.stringify({ ...COLOUR_SIDECAR, ...change })], "other.json");
    const { message } = await failure(colourMeans(), { sidecar });
    expect(message).toContain("other.json contradicts the model");
    expect(message).toContain(cause);
  });

  test("that is no JSON object is named", async () => {
    const error = await failure(colourMeans(), { sidecar: new File(['{"task": "cla'], "cut.json") });
    expect(error.code).toBe("metadata-invalid");
    expect(error.message).toContain("cut.json");
  });

  test.each([
    ["rfdetr", "STRIDED_SLICE"],
    ["picodet", "19,200 elements to 9,600"],
    ["dfine", "GatherElements"],
    ["rtmdet", "29.9 px"],
    ["yolo99", '"yolo9", "yolo9_e2e", "yolox"'],
  ])("of the family %s is refused with the reason", async (family, reason) => {
    const sidecar = { model_family: family, task: "detect" };
    await expect(Detector.create(colourMeans(), { ...placement, sidecar })).rejects.toThrow(reason);
  });
});

describe("a restorer with a fixed canvas", () => {
  const sidecar = { model_family: "realesrgan", task: "restore", nc: 1 };

  test.each([
    [1, 1],
    [16, 16],
    [17, 5],
    [61, 43],
  ])("takes a picture of %ix%i", async (width, height) => {
    const restorer = await open(Restorer, pixelRepeater(16, 2), { sidecar });
    const data = Uint8Array.from({ length: width * height * 3 }, (_, index) => index * 37);
    const [{ image }] = await restorer.predict({ data, width, height });
    expect([image.width, image.height]).toEqual([width * 2, height * 2]);
    const expected = Uint8ClampedArray.from(image.data, (_, index) => {
      const [x, y] = [(index >> 2) % image.width, Math.floor((index >> 2) / image.width)];
      return index % 4 === 3 ? 255 : data[((y >> 1) * width + (x >> 1)) * 3 + (index % 4)];
    });
    expect(image.data).toEqual(expected);
  });

  test("refuses at once a picture whose result would be past the limit", async () => {
    const restorer = await open(Restorer, pixelRepeater(16, 16), { sidecar });
    const picture = { data: new Uint8Array(800 * 800 * 3), width: 800, height: 800 };
    await expect(restorer.predict(picture)).rejects.toMatchObject({ code: "image-too-large" });
  });
});
