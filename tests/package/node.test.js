import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { beforeAll, expect, test } from "vitest";
import { root, toolchain } from "../../scripts/toolchain/shell.mjs";
import { samplePicture } from "../support/env.js";
import { COLOUR_SIDECAR, colourMeans } from "../support/tflite.js";
import { ENGINES, expectSample } from "./support/pages.js";
import {
  codeBlocks,
  exec,
  installInEmptyFolder,
  prepareProject,
  project,
  scratch,
  tarball,
} from "./support/workspace.js";

beforeAll(prepareProject);

test.for(ENGINES)("the packed package detects on %s, and the process ends by itself", async (engine) => {
  const answer = JSON.parse(await exec(process.execPath, ["node.js", engine]));
  expectSample(answer);
  expect(answer.session.engine).toBe(engine);
});

test("every entry point can be imported where there is no DOM, and defines no global", async () => {
  const script = `const before = Object.getOwnPropertyNames(globalThis);
    for (const entry of ["", "/draw", "/webgpu", "/litert", "/service-worker"]) await import("saccade-vision" + entry);
    console.log(Object.getOwnPropertyNames(globalThis).filter((name) => !before.includes(name)));`;
  expect((await exec(process.execPath, ["--input-type=module", "--eval", script])).trim()).toBe("[]");
});

test("npx runs the command line", async () => {
  const [result] = JSON.parse(
    await exec("npx", ["--no", "saccade-vision", "predict", samplePicture, "--json", "--out", "out"]),
  );
  expectSample({ result });
  expect(result.output).toBe("out/sample.jpg");
});

test.for([[[]], [["--module", "preserve", "--moduleResolution", "bundler"]]])(
  "the types and the docs' recipes compile strictly, without Node's types %j",
  async ([flags]) => {
    expect(
      await exec(process.execPath, [join(root, "node_modules/typescript/bin/tsc"), "-p", "types", ...flags]),
    ).toBe("");
  },
);

test("Jest with jsdom works by the manual's recipe", async () => {
  const recipe = (language, text) => codeBlocks("bundlers.md", language).find((code) => code.includes(text));
  writeFileSync(join(project, "jsdom-environment.mjs"), recipe("js", "TestEnvironment"));
  const printed = await exec("sh", ["-c", `${recipe("sh", "jest").trim()} --json jsdom.spec.js`]);
  expect(JSON.parse(printed)).toMatchObject({ success: true, numPassedTests: 2 });
});

test("an app with another version of LiteRT.js installs, runs both formats, and is told what the litert engine needs", async () => {
  const cwd = scratch("other-litert");
  await installInEmptyFolder(cwd, ["--omit=optional", "--save-exact", "@litertjs/core@2.5.2", tarball]);
  expectSample(JSON.parse(await exec(process.execPath, ["node.js", "builtin"], { cwd })));

  writeFileSync(join(cwd, "model.tflite"), colourMeans());
  const engineFor = (engine) => {
    const script = `import { load } from "saccade-vision";
      await load("model.tflite", ${JSON.stringify({ engine, sidecar: COLOUR_SIDECAR })}).then(
        (task) => console.log(task.session.engine), (error) => console.log(error.code, error.message));`;
    return exec(process.execPath, ["--input-type=module", "--eval", script], { cwd });
  };
  expect((await engineFor("auto")).trim()).toBe("builtin");
  expect(await engineFor("litert")).toMatch(
    /^litert-missing .*npm install @litertjs\/core@[\d.]+.*No other version works/,
  );
});

test("installed from a git URL, the last commit builds itself and detects", {
  timeout: 1_200_000,
}, async () => {
  const cwd = scratch("from-git");
  const commit = (await exec("git", ["rev-parse", "HEAD"], { cwd: root })).trim();
  await installInEmptyFolder(cwd, [`git+${pathToFileURL(root)}#${commit}`], {
    SACCADE_TOOLCHAIN: toolchain,
    SACCADE_QUICK: "1",
  });
  expectSample(JSON.parse(await exec(process.execPath, ["node.js", "builtin"], { cwd })));
});
