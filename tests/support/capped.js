// Runs part of a test in a Node process of its own, which the system stops if it takes too much.
import { execFile } from "node:child_process";
import { promisify } from "node:util";

/**
 * Calls `work(vision, argument)` in a new process, where `vision` is the package. `work` travels as its source
 * text, so it can use nothing around it, and reaches Node's modules by `process.getBuiltinModule`. The argument
 * and the result travel as JSON.
 *
 * Resolves to `{ value }` or `{ error: { name, code, message } }`, with the process's `peakMegabytes` and
 * `cpuSeconds`. Rejects if the process is stopped. Past `megabytes` of writable memory, allocations fail. The cap
 * on time counts the processor's, so a busy machine does not trip it.
 */
export async function runCapped(work, argument, { megabytes = 600, seconds = 10 } = {}) {
  const script = `
    const vision = await import("saccade-vision");
    const outcome = await (async () => (${work})(vision, ${JSON.stringify(argument)}))().then(
      (value) => ({ value }),
      ({ name, code, message }) => ({ error: { name, code, message } }),
    );
    const { maxRSS, userCPUTime, systemCPUTime } = process.resourceUsage();
    const cost = { peakMegabytes: maxRSS / 1024, cpuSeconds: (userCPUTime + systemCPUTime) / 1e6 };
    console.log(JSON.stringify({ ...outcome, ...cost }));`;
  // V8 reserves gigabytes of addresses for each wasm memory, so the cap is on data and not on addresses.
  const shell = `ulimit -d ${megabytes * 1024} -t ${seconds} -c 0 && exec "$0" --input-type=module -e "$1"`;
  const { stdout } = await promisify(execFile)("bash", ["-c", shell, process.execPath, script], {
    cwd: new URL("../..", import.meta.url),
  });
  return JSON.parse(stdout);
}
