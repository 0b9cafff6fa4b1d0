// The peers' bare inference, in a page or in Node. Each resolves to a function that runs the model once.

// Their speed does not depend on the pixels.
function noise(Type, shape) {
  const scale = Type.name.startsWith("Float") ? 1 : 255;
  return Type.from({ length: shape.reduce((a, b) => a * b) }, () => scale * Math.random());
}

/** `{ dims }` is a picture, and `{ dims, fill }` is a tensor of that whole number. */
export function tensorOf({ dims, fill }, Type = Float32Array) {
  if (fill === undefined) return { data: noise(Type, dims), dims };
  return { data: new BigInt64Array(dims.reduce((a, b) => a * b)).fill(BigInt(fill)), dims };
}

/** `inputs` has, in the file's order, those that are not pictures of a size that the file declares. */
async function onnxruntime(model, { inputs = [], threads, weights }) {
  const ort = await import(globalThis.process ? "onnxruntime-web" : "onnxruntime-web/wasm");
  ort.env.wasm.numThreads = threads;
  const externalData = weights && [{ path: weights.split("/").at(-1), data: weights }];
  const session = await ort.InferenceSession.create(model, { externalData });
  const feeds = {};
  for (const [index, { name, type, shape }] of session.inputMetadata.entries()) {
    const Type = type === "float16" ? Float16Array : Float32Array;
    const { data, dims } = tensorOf(inputs[index] ?? { dims: [1, ...shape.slice(1)] }, Type);
    feeds[name] = new ort.Tensor(type, data, dims);
  }
  return () => session.run(feeds);
}

async function litert(model, { threads }) {
  const { loadAndCompile, loadLiteRt, Tensor } = await import("@litertjs/core");
  await loadLiteRt("/project/node_modules/@litertjs/core/wasm/", { threads: threads > 1 });
  const compiled = await loadAndCompile(model, { accelerator: "wasm", cpuOptions: { numThreads: threads } });
  const [{ dtype, shape }] = compiled.getInputDetails();
  const Type = { float32: Float32Array, uint8: Uint8Array, int8: Int8Array }[dtype];
  const input = new Tensor(noise(Type, shape), [...shape]);
  return async () => {
    for (const output of await compiled.run([input])) output.delete();
  };
}

export const PEERS = { onnxruntime, litert };
