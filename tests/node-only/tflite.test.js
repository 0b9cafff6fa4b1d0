import { spawnSync } from "node:child_process";
import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { load } from "saccade-vision";
import { describe, expect, onTestFinished, test } from "vitest";
import { currentPage, page } from "../../scripts/models-matrix.mjs";
import { listen } from "../support/chromium.js";
import { projectFile, samplePicture } from "../support/env.js";
import { COLOUR_SIDECAR, colourMeans, colourMeansWithScatter } from "../support/tflite.js";

function folderWith(model) {
  const folder = mkdtempSync(join(tmpdir(), "saccade-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, "m.tflite"), model);
  writeFileSync(join(folder, "m.tflite.json"), JSON.stringify(COLOUR_SIDECAR));
  return folder;
}

const run = (cli, ...args) => spawnSync(process.execPath, [cli, ...args], { encoding: "utf8" });
const saccade = (...args) => run(projectFile("dist/cli.js"), ...args);

describe("a sidecar beside a URL with a query", () => {
  async function serve(answerSidecar) {
    const server = await listen((request, response) =>
      request.url.startsWith("/m.tflite.json") ? answerSidecar(response) : response.end(colourMeans()),
    );
    onTestFinished(() => server.close());
    return `${server.origin}/m.tflite?v=2`;
  }

  test("is found", async () => {
    const task = await load(await serve((response) => response.end(JSON.stringify(COLOUR_SIDECAR))));
    expect(Object.values(task.labels)).toEqual(Object.values(COLOUR_SIDECAR.names));
    await task.dispose();
  });

  test.each([
    ["404", (response) => response.writeHead(404).end()],
    ["HTML page", (response) => response.end("<!doctype html><title>App</title>")],
  ])("is named when the answer is a %s", async (cause, answer) => {
    await expect(load(await serve(answer))).rejects.toThrow(
      new RegExp(`m\\.tflite\\.json is missing.*${cause}`),
    );
  });
});

describe("LiteRT.js in Node", () => {
  const predict = (cli, folder) => run(cli, "predict", "--model", join(folder, "m.tflite"), samplePicture);

  function predictWithoutLitert(model) {
    const folder = folderWith(model);
    for (const name of ["dist", "package.json"])
      cpSync(projectFile(name), join(folder, name), { recursive: true });
    return predict(join(folder, "dist/cli.js"), folder);
  }

  test("loads by itself, silently, and finds the sidecar beside a path", () => {
    const folder = folderWith(colourMeansWithScatter());
    const { stdout, stderr, status } = predict(projectFile("dist/cli.js"), folder);
    expect({ status, stderr }).toEqual({ status: 0, stderr: "" });
    expect(stdout).toContain("grün");
  });

  test("is not needed for a model that the builtin engine runs", () => {
    const { stdout, stderr, status } = predictWithoutLitert(colourMeans());
    expect({ status, stderr }).toEqual({ status: 0, stderr: "" });
    expect(stdout).toContain("grün");
  });

  test("is asked for by its install command when it is missing, with the reason", () => {
    const { stderr, status } = predictWithoutLitert(colourMeansWithScatter());
    expect(status).toBe(1);
    expect(stderr).toMatch(/builtin engine cannot.*`npm install @litertjs\/core@[\d.]+`/);
  });
});

describe("saccade formats", () => {
  test("says why a combination does not run", () => {
    const { stdout } = saccade("formats", "--family", "rfdetr");
    expect(stdout).toMatch(/^rfdetr +detect +checked by script +no$/m);
    expect(stdout).toMatch(/^rfdetr does not run from TFLite: .*STRIDED_SLICE/m);
    expect(stdout).not.toContain("yolox");
  });

  test("narrows by task", () => {
    const rows = JSON.parse(saccade("formats", "--task", "embed", "--json").stdout);
    expect(rows.map(({ family }) => family)).toEqual(["siglip2", "dinov2"]);
  });

  test("answers an unknown family with the known ones", () => {
    const { stderr, status } = saccade("formats", "--family", "yolo99");
    expect(status).toBe(2);
    expect(stderr).toContain("yolo9, yolo9_e2e");
  });

  test("is what docs/models.md shows; `node scripts/models-matrix.mjs` rewrites that", () => {
    expect(readFileSync(page, "utf8")).toBe(currentPage());
  });
});
