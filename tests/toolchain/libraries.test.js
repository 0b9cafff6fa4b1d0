// The way that a machine without apt gets its libraries, with a local server in the place of upstream's.
import { createHash } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { ensureCMake } from "../../scripts/toolchain/cpp.mjs";
import { ensureLibrary } from "../../scripts/toolchain/libraries.mjs";
import { run } from "../../scripts/toolchain/shell.mjs";
import { upstream } from "../../scripts/toolchain/source-archives.mjs";

const scratch = mkdtempSync(join(tmpdir(), "saccade-libraries-"));
const newFolder = () => mkdtempSync(join(scratch, "folder-"));

function archive(top, files) {
  const folder = newFolder();
  mkdirSync(join(folder, top));
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, top, name), text);
  run("tar", ["czf", "archive", top], { cwd: folder });
  return readFileSync(join(folder, "archive"));
}

const archives = {
  "/original": archive("lib-1.0", { "lib.h": "good", README: "original" }),
  "/repacked": archive("lib-1.0+ds", { "lib.h": "good" }),
  "/changed": archive("lib-1.0", { "lib.h": "evil" }),
};
const requests = [];
const server = createServer(({ url }, response) => {
  requests.push(url);
  response.writeHead(archives[url] ? 200 : 404).end(archives[url]);
});

beforeAll(() => Promise.all([ensureCMake(), once(server.listen(0, "127.0.0.1"), "listening")]));
afterAll(() => {
  server.close();
  rmSync(scratch, { recursive: true });
});

const release = (version, ...paths) => ({
  version,
  files: /\.h$/,
  sha256: createHash("sha256").update("lib.h 4\ngood").digest("hex"),
  sources: paths.map((path) => upstream(`http://127.0.0.1:${server.address().port}${path}`)),
});

test.each(["/original", "/repacked"])("%s serves the pin, and gives only the hashed files", async (path) => {
  const folder = await ensureLibrary("lib", release("1.0", path), newFolder());
  expect(readdirSync(folder)).toEqual(["lib.h"]);
  expect(readFileSync(join(folder, "lib.h"), "utf8")).toBe("good");
});

test("a source that is gone or has other contents is passed over", async () => {
  const folder = await ensureLibrary("lib", release("1.0", "/gone", "/changed", "/original"), newFolder());
  expect(readFileSync(join(folder, "lib.h"), "utf8")).toBe("good");
});

test("an installed release is not fetched again", async () => {
  const parent = newFolder();
  const folder = await ensureLibrary("lib", release("1.0", "/original"), parent);
  requests.length = 0;
  expect(await ensureLibrary("lib", release("1.0", "/original"), parent)).toBe(folder);
  expect(requests).toEqual([]);
});

test("a failure gives each source's reason, and leaves nothing behind", async () => {
  const parent = newFolder();
  await expect(ensureLibrary("lib", release("1.0", "/gone", "/changed"), parent)).rejects.toThrow(
    /HTTP 404\n.*its files have the hash [0-9a-f]{64}, not/,
  );
  expect(readdirSync(parent)).toEqual([]);
});
