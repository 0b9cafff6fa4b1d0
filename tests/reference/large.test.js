import { cropImage, Detector } from "saccade-vision";
import { expect, test } from "vitest";
import { defaultModel, inBrowser, readJson, referenceFile, samplePicture } from "../support/env.js";
import { expectSampleObjects } from "../support/sample.js";
import { digest } from "./noise.js";

const cases = await readJson(referenceFile("large/cases.json"));

test.for(cases)("100 megapixels as $name end in OpenCV's pixels", async ({ name, box, digest: expected }) => {
  const corner = await cropImage(referenceFile(`large/${name}`), box, { alpha: "ignore" });
  expect(await digest(corner.data)).toBe(expected);
});

test.runIf(inBrowser)("100 megapixels as an img that is still loading end in OpenCV's pixels", async () => {
  const [{ name, box, digest: expected }] = cases;
  const corner = await cropImage(Object.assign(new Image(), { src: referenceFile(`large/${name}`) }), box);
  expect(await digest(corner.data)).toBe(expected);
});

test("a detector takes 100 megapixels as pixels and as a file, and then a small picture", async () => {
  const [{ name, box }] = cases;
  const pixels = { data: new Uint8Array(box.x2 * box.y2 * 4), width: box.x2, height: box.y2 };
  const detector = await Detector.create(defaultModel);
  const results = await detector.predict([pixels, referenceFile(`large/${name}`), samplePicture]);
  await detector.dispose();
  expectSampleObjects(results.pop().detections);
  for (const { origShape } of results) expect(origShape).toEqual([box.y2, box.x2]);
});
