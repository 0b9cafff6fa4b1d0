import { readFileSync } from "node:fs";
import { expect, test } from "@jest/globals";
import { Detector, Tracker } from "saccade-vision";

const MODELS = "node_modules/saccade-vision/models";
const jpeg = readFileSync(`${MODELS}/sample.jpg`);
const pictures = [jpeg, new File([jpeg], "a.jpg"), `data:image/jpeg;base64,${jpeg.toString("base64")}`];
const { signal } = new AbortController();

test.each([true, false])(
  "detects and tracks beside a DOM (worker: %s)",
  async (worker) => {
    const detector = await Detector.create(`${MODELS}/codes.onnx`, { worker });
    const tracker = await Tracker.create();
    for (const result of await detector.predict(pictures, { signal })) {
      document.body.textContent = tracker
        .update(result)
        .detections.map(({ className }) => className)
        .sort();
      expect(document.body.textContent).toBe("barcode,barcode,qr_code,qr_code");
    }
  },
  120_000,
);
