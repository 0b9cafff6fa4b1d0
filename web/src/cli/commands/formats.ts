import { instantiateHere } from "../../caller/host/local-object.js";
import type { FamilyRow, Support } from "../../shared/local-core.js";
import { defineCommand, UsageError } from "../command.js";
import { printJson, printLines, table } from "../terminal.js";

function select(rows: FamilyRow[], key: "family" | "task", wanted: string | undefined): FamilyRow[] {
  const selected = rows.filter((row) => wanted === undefined || row[key] === wanted);
  if (selected.length > 0) return selected;
  const known = [...new Set(rows.map((row) => row[key]))];
  throw new UsageError(`--${key} must be one of ${known.join(", ")}, not "${wanted}".`);
}

const CHECKS = { ci: "checked in CI", script: "checked by script" };

const status = ({ checkedBy, reason }: Support) => (reason ? "no" : checkedBy ? CHECKS[checkedBy] : "yes");

function describe(rows: FamilyRow[]): string[] {
  const reasons = rows.flatMap(({ family, onnx, tflite }) =>
    Object.entries({ ONNX: onnx, TFLite: tflite })
      .filter(([, { reason }]) => reason)
      .map(([format, { reason }]) => `${family} does not run from ${format}: ${reason}.`),
  );
  const toolkit = rows.flatMap(({ onnx, tflite }) => onnx.toolkit ?? tflite.toolkit ?? [])[0];
  return [
    ...table([
      ["family", "task", "ONNX", "TFLite"],
      ...rows.map(({ family, task, onnx, tflite }) => [family, task, status(onnx), status(tflite)]),
    ]),
    "",
    `${CHECKS.ci}: runs, and is compared with Python on a real export at every change.`,
    ...(toolkit
      ? [`${CHECKS.script}: runs, and was compared with ${toolkit} on a real export, outside CI.`]
      : []),
    "yes: runs, but no real export was tried.",
    ...reasons,
  ];
}

export const formats = defineCommand({
  summary: "list the model families, tasks and formats that run",
  help: `Usage: saccade formats [--family F] [--task T] [--json]

Lists what runs from ONNX and from TFLite, and why the rest does not.

  --family F  only this family, such as yolox
  --task T    only this task, such as classify
  --json      print it as JSON`,
  flags: { family: { type: "string" }, task: { type: "string" }, json: { type: "boolean" } },
  async run(positionals, { family, task, json }) {
    if (positionals.length > 0) throw new UsageError("To see one family, use --family.");
    const all = (await instantiateHere()).families();
    const rows = select(select(all, "family", family), "task", task);
    if (json) printJson(rows);
    else printLines(describe(rows));
    return 0;
  },
});
