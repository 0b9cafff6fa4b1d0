import { join } from "node:path";
import { condaClient, condaEnvironment } from "./conda.mjs";
import { once, run, toolchain } from "./shell.mjs";

const NEWEST = 26;

async function fromNpm() {
  const prefix = join(toolchain, "node");
  const name = `node-${process.platform === "darwin" && process.arch === "arm64" ? "bin-" : ""}${process.platform}-${process.arch}`;
  await once(join(prefix, ".installed"), [name, String(NEWEST)], () => {
    run("npm", ["install", "--no-audit", "--no-fund", "--prefix", prefix, `${name}@${NEWEST}`]);
  });
  return join(prefix, "node_modules", name);
}

/** The program of a second Node to test in: `SACCADE_NODE`, or else the newest release. */
export async function ensureOtherNode() {
  if (process.env.SACCADE_NODE) return process.env.SACCADE_NODE;
  return join(await (condaClient ? condaEnvironment("node", [`nodejs=${NEWEST}`]) : fromNpm()), "bin/node");
}
