// What the manual names exists, and what exists is in the manual.
import { spawnSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join, normalize } from "node:path/posix";
import * as exported from "saccade-vision";
import { expect, test } from "vitest";
import { projectFile } from "../support/env.js";
import { pages } from "../support/manual.js";

const manual = Object.values(pages).join("\n");
const captures = (text, pattern) =>
  Array.from(text.matchAll(pattern), ([, ...groups]) => groups.find(Boolean));

const source = ["src", "bindings", "web/src"]
  .flatMap((folder) =>
    readdirSync(projectFile(folder), { recursive: true }).map((name) => `${folder}/${name}`),
  )
  .filter((path) => /\.(cpp|h|ts)$/.test(path))
  .map((path) => readFileSync(projectFile(path), "utf8"))
  .join("\n");

test.each(Object.keys(pages))("every link of %s leads somewhere", (page) => {
  const anchorOf = (heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-");
  const broken = captures(pages[page], /\]\((?!https?:)([^)]+)\)/g).filter((link) => {
    const [file, anchor] = link.split("#");
    const target = file ? normalize(join(dirname(page), file)) : page;
    if (!anchor) return !existsSync(projectFile(target));
    return !captures(pages[target] ?? "", /^#+ (.+)$/gm)
      .map(anchorOf)
      .includes(anchor);
  });
  expect(broken).toEqual([]);
});

test("the page of errors has every code that is thrown, and no other", () => {
  const thrown = captures(
    source,
    /ErrorKind::\w+,\s+"([a-z0-9-]+)"|new \w+Error\(\s*"([a-z0-9-]+)",|\bcode: "([a-z0-9-]+)"/g,
  );
  const listed = captures(
    pages["docs/errors.md"].split("## Limits")[0],
    /(?<=^\|.*)`([a-z][a-z0-9-]+)`(?=.*\|.*\|$)/gm,
  );
  // "aborted" never reaches a caller, who gets the signal's reason.
  expect([...new Set(thrown)].filter((code) => !listed.includes(code) && code !== "aborted")).toEqual([]);
  const inSource = (code) =>
    [code, code.replace(/^(model|image)-/, "")].some((form) => source.includes(`"${form}"`));
  expect(listed.filter((code) => !inSource(code))).toEqual([]);
});

test("every task, function and error class is named", () => {
  const internal = /^(registerBackend|provideModule|checkOptions|rule|Task|BoundingBox|Mask|\w+Result)$/;
  expect(
    Object.keys(exported).filter((name) => !internal.test(name) && !manual.includes(`\`${name}`)),
  ).toEqual([]);
});

test("every flag that the manual names is one of the command line's", () => {
  const help = (...args) =>
    spawnSync(process.execPath, [projectFile("dist/cli.js"), ...args, "--help"]).stdout.toString();
  const allHelp = captures(help(), /^ {2}(\w+) /gm)
    .map((command) => help(command))
    .join("");
  const lines = manual.split("\n").filter((line) => /\bsaccade(-vision)? [a-z]/.test(line));
  const flags = captures([pages["docs/cli.md"], ...lines].join("\n"), /[ `[](--[a-z][a-z-]+)/g);
  expect(flags.length).toBeGreaterThan(10);
  expect(flags.filter((flag) => flag !== "--help" && !allHelp.includes(flag))).toEqual([]);
});
