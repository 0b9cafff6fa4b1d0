// Runs the targets in tests/fuzz under libFuzzer, ASan and UBSan: npm run fuzz -- [TARGET...] [--minutes N].
// Corpora and finds are kept in .cache/fuzz. `--replay FILE` runs one find again.
import { mkdirSync, readdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { buildFuzzer } from "./toolchain/cmake.mjs";
import { root, run } from "./toolchain/shell.mjs";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { minutes: { type: "string", default: "10" }, replay: { type: "string" } },
});
const all = readdirSync(join(root, "tests/fuzz")).flatMap((file) => file.match(/^.+(?=_target\.cpp$)/) ?? []);
const fuzzer = await buildFuzzer();

for (const target of positionals.length > 0 ? positionals : all) {
  const corpus = join(root, ".cache/fuzz", target);
  mkdirSync(corpus, { recursive: true });
  const seconds = Math.ceil(values.minutes * 60);
  const search = [
    corpus,
    `-max_total_time=${seconds}`,
    "-max_len=8192",
    "-entropic_scale_per_exec_time=1",
    `-artifact_prefix=${corpus}-`,
  ];
  // The graph target imports a graph again for each node that it adds, and each import may fold 2^25 constants.
  run(
    fuzzer,
    ["-timeout=120", "-rss_limit_mb=2048", ...(values.replay ? [resolve(values.replay)] : search)],
    {
      env: {
        ...process.env,
        SACCADE_FUZZ_TARGET: target,
        SACCADE_FUZZ_CORPUS: corpus,
        UBSAN_OPTIONS: "print_stacktrace=1",
      },
    },
  );
}
