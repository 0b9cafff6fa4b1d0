// CI does not run scripts/libreyolo/check-exports.mjs, so these keep the table's claims in step with that script.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { familyRows } from "../../scripts/models-matrix.mjs";
import { readRequirements } from "../../scripts/toolchain/python.mjs";
import { root } from "../../scripts/toolchain/shell.mjs";

const FORMATS = ["onnx", "tflite"];

const claims = familyRows().flatMap((row) =>
  FORMATS.filter((format) => row[format].checkedBy === "script").map((format) => ({
    file: `${row.family}-${row.task}.${format}`,
    toolkit: row[format].toolkit,
  })),
);

test("the table names the release of LibreYOLO that the script installs", () => {
  const pin = readRequirements("scripts/libreyolo/requirements.txt").find((line) =>
    line.startsWith("libreyolo"),
  );
  expect(new Set(claims.map(({ toolkit }) => toolkit))).toEqual(new Set([`LibreYOLO ${pin.split("==")[1]}`]));
});

test("the table credits the script with exactly the files that it exports", () => {
  const script = readFileSync(join(root, "scripts/libreyolo/export_seeded.py"), "utf8");
  const exported = [...script.matchAll(/^ +Export\("(\w+)", "(\w+)",(.*)/gm)].flatMap(
    ([, family, task, rest]) =>
      (rest.includes('("onnx",)') ? ["onnx"] : FORMATS).map((format) => `${family}-${task}.${format}`),
  );
  expect(claims.map(({ file }) => file).sort()).toEqual(exported.sort());
});
