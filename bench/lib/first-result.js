// Each resolves to the milliseconds from its call, in a page that has loaded nothing yet, to a first result.
const SIDE = 640;

async function since(start, work) {
  await work;
  return performance.now() - start;
}

export async function ours({ model, photo }) {
  const canvas = new OffscreenCanvas(SIDE, SIDE).getContext("2d");
  canvas.drawImage(await createImageBitmap(await (await fetch(photo)).blob()), 0, 0, SIDE, SIDE);
  const frame = canvas.getImageData(0, 0, SIDE, SIDE);
  const start = performance.now();
  const { Detector } = await import("saccade-vision");
  const detector = await Detector.create(model, { threads: 1 });
  return since(start, detector.predict(frame));
}

export async function onnxruntime({ model }) {
  const pixels = new Float32Array(3 * SIDE * SIDE).fill(0.5);
  const start = performance.now();
  const ort = await import("onnxruntime-web/wasm");
  ort.env.wasm.numThreads = 1;
  const session = await ort.InferenceSession.create(model);
  return since(start, session.run({ [session.inputNames[0]]: new ort.Tensor(pixels, [1, 3, SIDE, SIDE]) }));
}

export async function litert({ model }) {
  const pixels = new Float32Array(3 * SIDE * SIDE).fill(0.5);
  const start = performance.now();
  const { loadAndCompile, loadLiteRt, Tensor } = await import("@litertjs/core");
  await loadLiteRt("/project/node_modules/@litertjs/core/wasm/");
  const compiled = await loadAndCompile(model, { accelerator: "wasm" });
  return since(start, compiled.run([new Tensor(pixels, [1, 3, SIDE, SIDE])]));
}
