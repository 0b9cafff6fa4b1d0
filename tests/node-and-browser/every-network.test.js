// Every real file runs on the builtin engine. tests/reference compares the values with the other engines'.
import { Network } from "saccade-vision";
import { expect, onTestFinished, test } from "vitest";
import { dataFile, hasData, inBrowser, placement } from "../support/env.js";
import { REAL_MODELS } from "../support/real-models.js";

const MAY_FALL_BACK = "zoo/yolov9n_wholebody15_post.onnx";
const SLOW = "zoo/imgly_isnet_small.onnx";
const OPEN_SIDE = { "zoo/ppocrv4_rec.onnx": 48 };

const files = Object.keys(REAL_MODELS).filter(
  (file) => /^(models|zoo)\/.*\.(onnx|tflite)$/.test(file) && !(inBrowser && file === SLOW),
);

function inputFor(file, { type, shape }) {
  const dims = shape.map((size, axis) => (size > 0 ? size : axis === 0 ? 1 : (OPEN_SIDE[file] ?? 128)));
  const count = dims.reduce((product, size) => product * size, 1);
  if (type === "int64") return { data: new BigInt64Array(count).fill(320n), dims };
  const Elements = { uint8: Uint8Array, int8: Int8Array }[type] ?? Float32Array;
  const step = Elements === Float32Array ? 1 / 127 : 1;
  return { data: new Elements(count).map((_, index) => (index % 127) * step), dims };
}

// Where the runtime is makes no difference to which engine takes a file.
test.skipIf(!hasData || placement.worker === false).each(files)(
  "%s runs on the builtin engine",
  async (file) => {
    const network = await Network.create(dataFile(file), { ...placement, threads: file === SLOW ? 2 : 1 });
    onTestFinished(() => network.dispose());
    const outputs = await network.run(
      Object.fromEntries(network.inputs.map((declared) => [declared.name, inputFor(file, declared)])),
    );
    if (file !== MAY_FALL_BACK)
      expect(network.session).toMatchObject({ engine: "builtin", fallbackReason: undefined });
    for (const { name, shape } of network.outputs) {
      const { data, dims } = outputs[name];
      // TFLite declares no shape for what its detection operator gives.
      if (shape.length > 0)
        expect(dims, name).toEqual(shape.map((size) => (size < 0 ? expect.any(Number) : size)));
      expect(data.length, name).toBe(dims.reduce((product, size) => product * size, 1));
      expect(
        data.every((value) => Number.isFinite(Number(value))),
        name,
      ).toBe(true);
    }
  },
);
