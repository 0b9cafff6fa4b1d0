// `npm run bench -- [NAME...]` runs the named files of bench/sections, or all of them, and prints Markdown tables.
// `--only A,B` narrows the breadth, files, interfaces and scaling sections to the cases whose names start so.
// A section's default export is an async function that gets a `Bench` (lib/bench.mjs). It measures in Chromium
// with `bench.inPage("lib/FILE.js", "exportedFunction", argument)`, which calls that function in a fresh page and
// returns its result. Such a module imports "saccade-vision", "onnxruntime-web/wasm" and "@litertjs/core" by name,
// and finds the project under /project/ and the shared data under /data/. lib/timing.js has `interleave`, which
// times rivals in turn, and lib/report.mjs prints samples and ratios with their spread. A section that needs the
// shared data exports `needsData = true`.
import { readdirSync } from "node:fs";
import { basename } from "node:path";
import { parseArgs } from "node:util";
import { Bench } from "./lib/bench.mjs";

const folder = new URL("sections/", import.meta.url);
const known = readdirSync(folder).map((file) => basename(file, ".mjs"));
const { positionals, values } = parseArgs({ allowPositionals: true, options: { only: { type: "string" } } });
const names = positionals.length > 0 ? positionals : known;
const unknown = names.filter((name) => !known.includes(name));
if (unknown.length > 0) {
  console.error(`No section is named ${unknown.join(" or ")}. There are: ${known.join(", ")}.`);
  process.exit(2);
}

const bench = await Bench.start(values.only?.split(","));
try {
  console.log(`${bench.machine}\n`);
  for (const name of names) {
    const section = await import(new URL(`${name}.mjs`, folder));
    if (section.needsData && !bench.data) console.log(`Skipped ${name}: SACCADE_DATA is not set.\n`);
    else await section.default(bench);
  }
} finally {
  await bench.close();
}
