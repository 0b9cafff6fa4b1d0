// Runs the manual's examples, from its own text, on the packed package.
import { copyFileSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { transform } from "esbuild";
import * as exported from "saccade-vision";
import { beforeAll, describe, expect, test } from "vitest";
import { root } from "../../scripts/toolchain/shell.mjs";
import { colourClassifier } from "../support/colour-classifier.js";
import { dataFile, defaultModel, hasData, samplePicture } from "../support/env.js";
import { serveFolders } from "../support/file-server.js";
import { codeBlocks } from "../support/manual.js";
import { INT64, input, node, onnxModel, output } from "../support/onnx.js";
import { tinyDetector } from "../support/tiny-models.js";
import { EXAMPLES, GIVEN } from "./support/examples.js";
import { serve, useBrowser } from "./support/pages.js";
import { exec, prepareProject, project } from "./support/workspace.js";

const folder = join(project, "examples");
const real = (path, standIn) => (hasData ? dataFile(path) : standIn);

const ENCODER = onnxModel([
  node("Identity", ["pixel_values"], "image_features"),
  input("pixel_values", ["views", 1024, 768]),
  input("pixel_attention_mask", ["views", 1024], INT64),
  input("spatial_shapes", ["views", 2], INT64),
  output("image_features", ["views", 1024, 768]),
]);
const CONFIG = new TextEncoder().encode('{ "image_processor_type": "Lfm2VlImageProcessor" }');

/** The files that the examples name, as a path to copy or as bytes. */
const FILES = {
  "codes.onnx": defaultModel,
  "model.onnx": defaultModel,
  "birds.onnx": defaultModel,
  "birds.txt": Buffer.from("wren\nrobin\n"),
  "species.onnx": colourClassifier(),
  "det.onnx": tinyDetector(),
  "det_fp16.onnx": tinyDetector({ halfInput: true, halfOutput: true }),
  "garden.jpg": samplePicture,
  "shelf.jpg": samplePicture,
  "photo.jpg": real("images/bus.jpg", samplePicture),
  "street.jpg": real("images/bus.jpg"),
  "boats.jpg": real("images/boats.jpg"),
  "yolo11n.onnx": real("models/yolo11n.onnx", defaultModel),
  "yolo11n-seg.onnx": real("models/yolov8n-seg_fp16.onnx", defaultModel),
  "yolo11n-pose.onnx": real("models/yolo26n-pose_256_qdq.onnx"),
  "yolo11n-obb.onnx": real("models/yolo26n-obb_int8.tflite"),
  "yolo11n-cls.onnx": real("models/yolo26n-cls_int8.tflite"),
  "model.tflite": real("baseline/yolo11n_float32.tflite"),
  "models/yolox.tflite": real("models/yolo11n_256_full_int8.tflite"),
  "LFM2.5-VL-450M/processor_config.json": CONFIG,
  "LFM2.5-VL-450M/onnx/embed_images.onnx": ENCODER,
  "preprocessor_config.json": CONFIG,
};

const installed = (path) => `/node_modules/${path}`;
const IMPORTS = {
  "saccade-vision": installed("saccade-vision/dist/index.js"),
  "saccade-vision/draw": installed("saccade-vision/dist/draw.js"),
  "saccade-vision/webgpu": installed("saccade-vision/dist/webgpu.js"),
  "saccade-vision/litert": installed("saccade-vision/dist/litert.js"),
  "onnxruntime-web": installed("onnxruntime-web/dist/ort.wasm.min.mjs"),
};
const PAGE = `<!doctype html><script type="importmap">${JSON.stringify({ imports: IMPORTS })}</script>
  <img src="/garden.jpg" width="640"><canvas></canvas>`;

const scripts = codeBlocks.filter(({ language }) => /^(js|tsx?)$/.test(language));
const blocksOf = ({ has }) => scripts.filter(({ code }) => code.includes(has));
const inBrowser = EXAMPLES.filter(({ outcome }) => outcome);

/** The example as a whole module: with the imports and the variables that it takes for granted. */
function complete(example) {
  const body = `${example.before ?? ""}\n${blocksOf(example)[0].code}`;
  const lacks = (name) =>
    RegExp(`\\b${name}\\b`).test(body + example.outcome) &&
    !RegExp(`(const|let|import \\{[^}]*) ${name}\\b`).test(body);
  return [
    `import { ${Object.keys(exported).filter(lacks)} } from "saccade-vision";`,
    ...Object.entries(GIVEN).flatMap(([name, value]) => (lacks(name) ? `const ${name} = ${value};` : [])),
    body,
  ].join("\n");
}

beforeAll(async () => {
  await prepareProject();
  rmSync(folder, { recursive: true, force: true });
  for (const [name, content] of Object.entries({ ...FILES, "index.html": Buffer.from(PAGE) })) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    if (typeof content === "string") copyFileSync(content, join(folder, name));
    else if (content) writeFileSync(join(folder, name), content);
  }
});

describe("the manual's scripts", () => {
  const open = useBrowser();

  test("each have one entry in support/examples.js", () => {
    expect(EXAMPLES.filter((example) => blocksOf(example).length !== 1)).toEqual([]);
    expect(scripts.filter(({ code }) => !EXAMPLES.some(({ has }) => code.includes(has)))).toEqual([]);
  });

  test("compile strictly", async () => {
    for (const [index, example] of inBrowser.entries())
      writeFileSync(join(folder, `${index}.ts`), complete(example));
    const config = {
      extends: "../types/tsconfig.json",
      compilerOptions: { skipLibCheck: true },
      include: ["*.ts"],
    };
    writeFileSync(join(folder, "tsconfig.json"), JSON.stringify(config));
    expect(await exec(process.execPath, [join(root, "node_modules/typescript/bin/tsc"), "-p", folder])).toBe(
      "",
    );
  });

  test.for(inBrowser)("run in Chromium: $has", async (example, { skip }) => {
    skip(example.real === true && !hasData);
    const module = `${complete(example)}\nexport default await (async () => ${example.outcome})();`;
    writeFileSync(join(folder, "example.js"), (await transform(module, { loader: "ts" })).code);
    const { page } = await open(
      await serve(serveFolders({ "/node_modules/": join(project, "node_modules"), "/": folder })),
    );
    const outcome = await page.evaluate(`(async () => {
      globalThis.logged = [];
      console.log = (...values) => logged.push(values);
      return (await import("/example.js")).default;
    })()`);
    expect(outcome).toEqual(example.expected);
  });

  test.for(EXAMPLES.filter(({ writes }) => writes))("run in Node: $has", async (example) => {
    writeFileSync(join(folder, "in-node.js"), complete(example));
    await exec(process.execPath, ["in-node.js"], { cwd: folder });
    const [before, after] = await Promise.all(
      [example.reads, example.writes].map((file) => exported.loadImage(join(folder, file))),
    );
    expect([after.width, after.height]).toEqual([before.width, before.height]);
    expect(Buffer.from(after.data).equals(Buffer.from(before.data))).toBe(false);
  });
});

const commands = codeBlocks.flatMap(({ code }) =>
  Array.from(
    code.matchAll(/^(\$ )?npx (saccade.*)\n((?:(?!\$ |npx ).*\n)*)/gm),
    ([, prompt, line, rest]) => ({
      line,
      prints: prompt ? rest : "",
    }),
  ),
);

test.for(commands)("the manual's command runs: $line", async ({ line, prints }) => {
  expect(line).toMatch(/^saccade-vision /);
  const printed = await exec("sh", ["-c", `npx --no ${line}`], { cwd: folder });
  const [, redirected] = / > (\S+)/.exec(line) ?? [];
  if (redirected) expect(JSON.parse(readFileSync(join(folder, redirected), "utf8"))[0].task).toBe("detect");
  else expect(printed).toEqual(prints || expect.stringMatching(/\w/));
});
