// Writes the facts that C++ and TypeScript share, which stand in the tables of src/, as a TypeScript module.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { root } from "../toolchain/shell.mjs";

/** The arguments of each line such as `LIMIT(ImagePixels, 150000000)`. */
function rowsOf(table) {
  const lines = readFileSync(join(root, "src", table), "utf8").matchAll(/^[A-Z_]+\((.*?)\)/gm);
  return Array.from(lines, ([, values]) => values.split(", "));
}

export function writeFacts() {
  const limits = rowsOf("base/limits.def").map(
    ([name, value]) => `${name[0].toLowerCase()}${name.slice(1)}: ${value}`,
  );
  const tasks = rowsOf("model/tasks.def").map(([, name]) => name);
  const errors = rowsOf("base/error_kinds.def").map(([, className]) => className);
  writeFileSync(
    join(root, "web/src/shared/facts.ts"),
    `// Written by scripts/build/facts.mjs. Change the tables in src/ instead.
export const LIMITS = { ${limits.join(", ")} } as const;
export const TASK_NAMES = [${tasks.join(", ")}] as const;
export type TaskName = (typeof TASK_NAMES)[number];
export type CoreErrorName = ${errors.join(" | ")};
`,
  );
}
