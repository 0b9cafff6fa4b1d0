// What a test needs in order to run unchanged in Node and in Chromium.
import { inject } from "vitest";

export const inBrowser = typeof document !== "undefined";
export const inWebKit = inBrowser && navigator.userAgent.includes("AppleWebKit/605");

/** Whether SACCADE_DATA names the folder of real models and photos. Tests that need it skip without it. */
export const hasData = Boolean(inject("folders")["/data/"]);

/** Options for every `create`: they put the task in a worker or not, as this run of the suite wants. */
export const placement = inject("placement");

const locate = (prefix, path) => (inBrowser ? prefix + path : `${inject("folders")[prefix]}/${path}`);

// Each gives a path in Node and a URL in the browser.
export const dataFile = (path) => locate("/data/", path);
export const projectFile = (path) => locate("/project/", path);
export const referenceFile = (path) => locate("/project/", `.cache/reference/${path}`);

export const defaultModel = projectFile("models/codes.onnx");
export const samplePicture = projectFile("models/sample.jpg");

export async function readBytes(file) {
  if (!inBrowser) return new Uint8Array(await process.getBuiltinModule("fs").promises.readFile(file));
  const response = await fetch(file);
  if (!response.ok) throw new Error(`${file} answered ${response.status}`);
  return new Uint8Array(await response.arrayBuffer());
}

export async function readJson(file) {
  return JSON.parse(new TextDecoder().decode(await readBytes(file)));
}
