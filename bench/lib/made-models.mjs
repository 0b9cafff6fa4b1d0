// The models that the sections make from others, once, in .cache/.
import { existsSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { fuseDetectClassify } from "saccade-vision";
import { pythonEnvironment, readRequirements } from "../../scripts/toolchain/python.mjs";
import { root, run } from "../../scripts/toolchain/shell.mjs";

export const classifierFile = (suffix) => `.cache/networks/mobilenet_v2_224x224${suffix}.onnx`;

async function makeWithPython(target, ...args) {
  if (existsSync(join(root, target))) return;
  const bin = await pythonEnvironment("reference", readRequirements("tests/reference/requirements.txt"));
  run(join(bin, "python"), args);
}

export async function exportClassifiers() {
  const [full, half] = ["", "_fp16"].map(classifierFile);
  await makeWithPython(full, "bench/export_networks.py", "mobilenet_v2");
  await makeWithPython(half, "bench/halve_network.py", full, half);
}

/** Fuses a detector with MobileNetV2, with the default number of rows. */
export async function fuseWithClassifier(detector, target) {
  if (existsSync(target)) return;
  await exportClassifiers();
  const options = { normalization: "imagenet", validate: false };
  writeFileSync(target, await fuseDetectClassify(detector, join(root, classifierFile("")), options));
}

/** Resolves to the path of a quantised file's float twin within the project. */
export async function floatTwin(file) {
  const twin = `.cache/twins/${basename(file)}`;
  await makeWithPython(twin, "bench/float_twins.py", ".cache/twins", file);
  return twin;
}
