import { spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { afterAll, describe, expect, test } from "vitest";
import { colourClassifier } from "../support/colour-classifier.js";
import { dataFile, defaultModel, hasData, projectFile, samplePicture } from "../support/env.js";
import { expectSampleObjects } from "../support/sample.js";
import { tinyDetector, tinyHead, withMetadata } from "../support/tiny-models.js";

const folder = mkdtempSync(join(tmpdir(), "saccade-cli-"));
afterAll(() => rmSync(folder, { recursive: true }));

function file(name, content) {
  writeFileSync(join(folder, name), content);
  return join(folder, name);
}

// Each run also shows that the process ends by itself.
const node = (...args) =>
  spawnSync(process.execPath, args, {
    encoding: "utf8",
    timeout: 120_000,
    maxBuffer: 2 ** 26,
    cwd: projectFile(""),
  });
const saccade = (...args) => node("dist/cli.js", ...args);

describe("predict", () => {
  test("prints the default model's detections", () => {
    const { status, stdout, stderr } = saccade("predict", samplePicture);
    expect([status, stderr]).toEqual([0, ""]);
    expect(stdout).toMatch(
      /sample\.jpg \(1280x720, \d+ ms\): 4 objects\n( {2}(qr_code|barcode) +[01]\.\d\d +\[\d+, \d+, \d+, \d+\]\n){4}$/,
    );
  });

  const inShell = (ending, ...args) =>
    spawnSync(
      "bash",
      ["-o", "pipefail", "-c", `"$@" ${ending}`, "-", process.execPath, "dist/cli.js", ...args],
      {
        encoding: "utf8",
        cwd: projectFile(""),
      },
    );

  test.each(["| head -1", "2>&1 | head -1"])("writes every picture with %s", (ending) => {
    const out = mkdtempSync(join(folder, "out-"));
    expect(inShell(ending, "predict", ...Array(6).fill(samplePicture), "--out", out).status).toBe(0);
    expect(readdirSync(out)).toHaveLength(6);
  });

  test.runIf(existsSync("/dev/full"))("says so when the disk is full", () => {
    const { status, stderr } = inShell("> /dev/full", "predict", samplePicture, "--json");
    expect([status, stderr]).toEqual([1, expect.stringMatching(/^saccade: .*no space left.*\n$/)]);
  });

  test("takes how pixels are prepared as flags", () => {
    const model = file("colours.onnx", colourClassifier({ family: null }));
    const best = (...flags) =>
      JSON.parse(saccade("predict", samplePicture, "-m", model, "--json", ...flags).stdout)[0].className;
    expect(saccade("predict", samplePicture, "-m", model).stderr).toContain("how its pixels are prepared");
    const flags = ["--pixel-range", "-1,1", "--resize", "center-crop", "--mean", "-9,0,0", "--std", "1,1,1"];
    expect([best(...flags), best(...flags, "--color-order", "bgr")]).toEqual(["red", "blue"]);
  });

  test("goes on after a bad file, shows progress, and exits with 1", () => {
    const { status, stdout, stderr } = saccade(
      "predict",
      file("bad.jpg", "<html>"),
      join(folder, "absent.jpg"),
      samplePicture,
      "--json",
    );
    const [bad, absent, good] = JSON.parse(stdout);
    expect(status).toBe(1);
    expect([bad.error.code, absent.error.code, good.file]).toEqual([
      "image-is-html",
      "image-not-found",
      samplePicture,
    ]);
    expectSampleObjects(good.detections);
    expect(stderr).toMatch(/\[3\/3\][\s\S]*2 of 3 pictures failed/);
  });

  test("reads a label file as editors save it, and filters by its names", () => {
    const labels = file("labels.txt", "\uFEFFsquare\r\nstripes \r\n\r\n");
    const [{ detections }] = JSON.parse(
      saccade("predict", samplePicture, "--labels", labels, "--classes", "square", "--json").stdout,
    );
    expect(detections.map(({ className }) => className)).toEqual(["square", "square"]);
  });

  test("keeps a model's control characters out of the terminal", () => {
    const model = file(
      "names.onnx",
      withMetadata(readFileSync(defaultModel), { names: String.raw`['\x1b[2Ja\nb', '\x9bc']` }),
    );
    for (const args of [
      ["predict", samplePicture, "-m", model],
      ["inspect", model],
    ]) {
      expect(saccade(...args).stdout).toContain(String.raw`\u001b[2Ja\u000ab`);
    }
    const { stdout } = saccade("inspect", model, "--json");
    expect(stdout).not.toContain("\x9b");
    expect(JSON.parse(stdout).names).toEqual({ 0: "\x1b[2Ja\nb", 1: "\x9bc" });
  });

  test.skipIf(process.platform === "win32")("keeps file names as text, on the terminal and in JSON", () => {
    const name = '\x1b]0;a\x07 "b"\u202e\u2028\n猫.jpg';
    const files = [file(name, readFileSync(samplePicture)), join(folder, `absent ${name}`)];
    const [told, listed] = [[], ["--json"]].map((flags) => saccade("predict", ...files, ...flags));
    expect(told.stdout).toContain(String.raw`\u001b]0;a\u0007 "b"\u202e\u2028\u000a猫.jpg (1280x720`);
    expect(JSON.parse(listed.stdout).map((entry) => entry.file)).toEqual(files);
    for (const text of [told.stdout, told.stderr, listed.stdout, listed.stderr])
      expect(text.replaceAll("\n", "")).not.toMatch(/[\p{Cc}\u202e\u2028]/u);
  });

  test("prints a result of very many lines whole", () => {
    const [side, anchors] = [1024, 21504];
    const head = new Float32Array(6 * anchors).fill(1, 2 * anchors, 4 * anchors).fill(0.5, 5 * anchors);
    for (let anchor = 0; anchor < anchors; anchor++)
      [head[anchor], head[anchors + anchor]] = [2 + (anchor % 256) * 3, 300 + (anchor >> 8) * 3];
    const model = file("crowd.onnx", tinyDetector({ size: [side, side], head }));
    const { stdout } = saccade("predict", samplePicture, "-m", model, "--max-detections", "30000", "--json");
    expect(JSON.parse(stdout)[0].detections).toHaveLength(anchors);
  });

  test("widens a float16 model, and finds its weights beside it", () => {
    file("half.onnx.data", tinyHead());
    const model = file("half.onnx", tinyDetector({ halfInput: true, weightsIn: "half.onnx.data" }));
    for (const engine of ["builtin", "onnxruntime"]) {
      expect(saccade("predict", samplePicture, "--model", model, "--engine", engine)).toMatchObject({
        status: 0,
        stdout: expect.stringContaining("dog"),
      });
    }
  });

  test.skipIf(!hasData).each([
    [["-m", dataFile("models/yolov8n-seg_fp16.onnx")], /bear +0\.\d\d +\[.*\] +mask of \d+ pixels/],
    [["-m", dataFile("models/mobilenet_v1_0.25_128_quant.tflite")], /brown bear/],
    [
      [
        "-m",
        dataFile("models/yolo11n.onnx"),
        "--classifier",
        dataFile("models/mobilenet_v2_qdq.onnx"),
        "--classifier-family=imagenet",
      ],
      /bear .*class_294/,
    ],
  ])("runs other tasks: %j", (args, expected) => {
    expect(saccade("predict", dataFile("images/coco_000000000285_bear.jpg"), ...args).stdout).toMatch(
      expected,
    );
  });
});

test("inspect prints the header", () => {
  const { status, stdout } = saccade("inspect", file("tiny.onnx", tinyDetector()));
  expect(status).toBe(0);
  expect(stdout).toMatch(/ONNX, opset 17\nInputs\n {2}images +float32 +\[1, 3, 32, 32\][\s\S]*cat, dog/);
  expect(stdout).toMatch(/Engine\n {2}builtin\n$/);
});

test("inspect says why a file needs another engine, or loads on none", () => {
  const choiceFor = (options) =>
    JSON.parse(saccade("inspect", file("other.onnx", tinyDetector(options)), "--json").stdout);
  expect(choiceFor({ op: "Det" })).toMatchObject({
    engine: "onnxruntime",
    fallbackReason: expect.stringMatching(/^The builtin.*Det[^`]*$/),
  });
  const { engine, fallbackReason } = choiceFor({ weightsIn: "absent.data" });
  expect([engine, fallbackReason]).toEqual([undefined, expect.stringContaining("absent.data")]);
});

test.each([
  [["--help"], 0, /predict[\s\S]*inspect/],
  [["predict", "--help"], 0, /--model/],
  [["predict"], 2, /at least one image/],
  [["predict", samplePicture, "--conf", "high"], 2, /--conf must be a number/],
  [["predict", samplePicture, "--colour"], 2, /--colour/],
  [["detect"], 2, /no command "detect"/],
  [["predict", samplePicture, "--model", samplePicture], 1, /not ONNX/],
])("%j exits with %i", (args, code, message) => {
  const { status, stdout, stderr } = saccade(...args);
  expect(status).toBe(code);
  expect(code === 0 ? stdout : stderr).toMatch(message);
});

test.each(["builtin", "onnxruntime"])(
  "a Node process with threads on %s ends by itself, even without dispose",
  (engine) => {
    const script = `
    import { Detector, loadImage } from "${pathToFileURL(projectFile("dist/index.js"))}";
    const detector = await Detector.create("models/codes.onnx", { engine: "${engine}", threads: 2 });
    const [result] = await detector.predict(await loadImage("models/sample.jpg"));
    console.log(detector.session.threads, result.length);`;
    expect(node("--input-type=module", "-e", script)).toMatchObject({
      status: 0,
      stdout: expect.stringMatching(/^[12] 4\n$/),
    });
    const imported = node(
      "-e",
      `import(${JSON.stringify(`data:text/javascript,${encodeURIComponent(script)}`)})`,
    );
    expect(imported).toMatchObject({ status: 0, stdout: "2 4\n" });
  },
);
