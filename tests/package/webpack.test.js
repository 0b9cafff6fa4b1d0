import { writeFileSync } from "node:fs";
import { beforeAll, describe, expect, test } from "vitest";
import { ISOLATION_HEADERS, serveFolders } from "../support/file-server.js";
import { probeInServiceWorker, testOptionalEntries } from "./support/optional.js";
import { expectDetects, expectLean, expectSample, serve, useBrowser } from "./support/pages.js";
import { exec, prepareProject, scratch } from "./support/workspace.js";

beforeAll(prepareProject);
const open = useBrowser();

async function build(name, entry, mode, target = "web") {
  const options = { mode, entry, target, output: { path: scratch(name), clean: true }, performance: false };
  const script = `import webpack from "webpack";
    webpack(${JSON.stringify(options)}, (error, stats) => console.log(error ?? stats.toString("errors-warnings")));`;
  expect((await exec(process.execPath, ["--input-type=module", "--eval", script])).trim()).toBe(
    "webpack compiled successfully",
  );
  writeFileSync(`${scratch(name)}/index.html`, '<!doctype html><script src="main.js"></script>');
}

const openBuild = async (name, headers) =>
  open(`${await serve(serveFolders({ "/app/": scratch(name) }, headers))}/app/`);

describe("a production build", () => {
  beforeAll(() => build("webpack", "./main.js", "production"));

  test("carries only what the app uses", () => expectLean(scratch("webpack")));
  test.for(["probe", "probeInWorker"])("detects: %s", async (name) =>
    expectDetects(await openBuild("webpack"), { name }),
  );
  test("uses threads when isolated", async () =>
    expectDetects(await openBuild("webpack", ISOLATION_HEADERS), { threads: 2 }));
});

describe("a development build with the optional entry points", () => {
  beforeAll(() => build("webpack-optional", "./optional.js", "development"));

  testOptionalEntries(() => openBuild("webpack-optional"));
});

test("a build for a service worker detects", async () => {
  await build("webpack-service-worker", "./service-worker.js", "production", "webworker");
  const { page, probe } = await openBuild("webpack-service-worker");
  await probeInServiceWorker(page, "main.js", "classic");
  expectSample(await probe());
});
