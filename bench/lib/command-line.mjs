import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { root } from "../../scripts/toolchain/shell.mjs";

const PRINT_PEAK = `data:text/javascript,process.on("exit",()=>console.error(process.resourceUsage().maxRSS))`;
// A process starts with its parent's peak memory, so its parent has to be small.
const FROM_A_SHELL = ["-c", '"$@"; exit', "sh"];

/** Times one run of the command, from the start of Node to its exit. */
export function timeCommand({ model, classifier, options }, file) {
  const flags = {
    model,
    classifier,
    family: options.family,
    "classifier-family": options.classifier?.family,
    "tile-size": options.tiles?.size,
  };
  const given = Object.entries(flags).flatMap(([flag, value]) => (value ? [`--${flag}=${value}`] : []));
  const command = [join(root, "dist/cli.js"), model ? "predict" : "tiles", file, "--json", ...given];
  const start = performance.now();
  const { stdout, stderr } = spawnSync(
    "sh",
    [...FROM_A_SHELL, process.execPath, "--import", PRINT_PEAK, ...command],
    {
      encoding: "utf8",
      maxBuffer: 2 ** 30,
    },
  );
  const whole = performance.now() - start;
  const { speed, detections, error } = stdout ? [JSON.parse(stdout)].flat()[0] : { error: {} };
  if (error && error.code !== "image-too-large") throw new Error(stderr);
  const peakMib = Number(stderr.trim().split("\n").at(-1)) / 1024;
  return {
    whole,
    inference: speed?.inference,
    found: detections?.length,
    isRefused: Boolean(error),
    peakMib,
  };
}
