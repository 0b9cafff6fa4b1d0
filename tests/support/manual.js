// The README and docs/, as tests read them.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { root } from "../../scripts/toolchain/shell.mjs";

const names = readdirSync(join(root, "docs")).filter((name) => name.endsWith(".md"));

/** Each page's text, by its path. */
export const pages = Object.fromEntries(
  ["README.md", "CHANGELOG.md", ...names.map((name) => `docs/${name}`)].map((path) => [
    path,
    readFileSync(join(root, path), "utf8"),
  ]),
);

export const codeBlocks = Object.entries(pages).flatMap(([page, text]) =>
  Array.from(text.matchAll(/^```(\w*)\n(.*?)^```$/gms), ([, language, code]) => ({ page, language, code })),
);
