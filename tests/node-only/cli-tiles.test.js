import { spawnSync } from "node:child_process";
import { copyFileSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Lfm2VlProcessor, loadImage } from "saccade-vision";
import { afterAll, expect, test } from "vitest";
import { projectFile, samplePicture } from "../support/env.js";

const folder = mkdtempSync(join(tmpdir(), "saccade-tiles-"));
afterAll(() => rmSync(folder, { recursive: true }));

const tiles = (...args) =>
  spawnSync(process.execPath, [projectFile("dist/cli.js"), "tiles", ...args], { encoding: "utf8" });

test("prints the layout of a size", () => {
  expect(tiles("720x1600")).toMatchObject({
    status: 0,
    stdout: "image    720x1600\ngrid     2x4 tiles of 512x512\npreview  320x736\ntokens   2289\n",
  });
  expect(JSON.parse(tiles("400x600", "--json").stdout)).toEqual({
    width: 400,
    height: 600,
    columns: 1,
    rows: 1,
    preview: { width: 384, height: 608 },
    tokens: 230,
  });
});

test("writes the views that the model sees, with the settings of a config file", async () => {
  const config = { tile_size: 64, min_tiles: 2, max_tiles: 2, min_image_tokens: 4, max_image_tokens: 8 };
  writeFileSync(join(folder, "config.json"), JSON.stringify(config));
  const out = join(folder, "views");
  const { files } = JSON.parse(
    tiles(samplePicture, "--config", join(folder, "config.json"), "-o", out, "--json").stdout,
  );
  expect(readdirSync(out).sort()).toEqual(["preview.png", "row_1_col_1.png", "row_1_col_2.png"]);
  const views = await (await Lfm2VlProcessor.create(config)).views(samplePicture);
  expect(await Promise.all(files.map((file) => loadImage(file)))).toEqual(views);
});

test("does not write a view over its input", () => {
  const input = join(folder, "preview.png");
  copyFileSync(samplePicture, input);
  expect(JSON.parse(tiles(input, "-o", folder, "--json").stdout).files.at(-1)).toBe(
    join(folder, "preview-2.png"),
  );
  expect(readFileSync(input).equals(readFileSync(samplePicture))).toBe(true);
});

test.for([
  [[], 2, /Name one image/],
  [["0x5"], 2, /0x5/],
  [["9x9", "--out", folder], 2, /needs an image/],
  [["missing.jpg"], 1, /missing\.jpg/],
])("fails for %j", ([args, status, message]) => {
  expect(tiles(...args)).toMatchObject({ status, stdout: "", stderr: expect.stringMatching(message) });
});
