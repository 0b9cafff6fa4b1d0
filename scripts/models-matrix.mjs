// Writes the family table of the built package into docs/models.md.
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { root } from "./toolchain/shell.mjs";

export const page = join(root, "docs/models.md");

export function familyRows() {
  return JSON.parse(execFileSync(process.execPath, [join(root, "dist/cli.js"), "formats", "--json"]));
}

function cell({ checkedBy, toolkit, reason }) {
  if (reason) return `no: ${reason}`;
  return { ci: "checked in CI", script: `checked by script, with ${toolkit}` }[checkedBy] ?? "yes";
}

/** The page, with today's table between its two markers. */
export function currentPage() {
  const rows = familyRows().map(({ family, task, onnx, tflite }) => [
    `\`${family}\``,
    task,
    cell(onnx),
    cell(tflite),
  ]);
  const lines = [["family", "task", "ONNX", "TFLite"], Array(4).fill("---"), ...rows].map(
    (row) => `| ${row.join(" | ")} |\n`,
  );
  const [, before, after] = /^(.*<!-- matrix[^>]*-->\n).*(<!-- \/matrix -->.*)$/s.exec(
    readFileSync(page, "utf8"),
  );
  return `${before}\n${lines.join("")}\n${after}`;
}

if (process.argv[1] === import.meta.filename) writeFileSync(page, currentPage());
