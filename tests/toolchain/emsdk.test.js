import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import { emsdkEmscripten, VERSION } from "../../scripts/toolchain/emscripten.mjs";
import { run } from "../../scripts/toolchain/shell.mjs";

/** A repository whose emsdk adds each call to the file `calls`, and fails while there is a file `offline`. */
function mockEmsdk(folder) {
  const script = `#!/bin/sh\necho "$@" >> "${folder}/calls"\ntest ! -e "${folder}/offline"\n`;
  writeFileSync(join(folder, "emsdk"), script, { mode: 0o755 });
  const git = (...args) => run("git", args, { cwd: folder, stdio: "ignore" });
  git("init", `--initial-branch=${VERSION}`);
  git("add", "emsdk");
  git(
    "-c",
    "user.name=Test",
    "-c",
    "user.email=test@example.com",
    "commit",
    "--no-gpg-sign",
    "-m",
    "Add emsdk",
  );
  return pathToFileURL(folder).href;
}

test("a download that failed can be tried again, and one that succeeded is not repeated", async () => {
  const folder = mkdtempSync(join(tmpdir(), "saccade-emsdk-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const repository = mockEmsdk(folder);
  const install = () => emsdkEmscripten(repository, join(folder, "sdk"));

  writeFileSync(join(folder, "offline"), "");
  await expect(install()).rejects.toThrow(`install ${VERSION} failed`);
  rmSync(join(folder, "offline"));
  await install();
  await install();

  const calls = readFileSync(join(folder, "calls"), "utf8").trim().split("\n");
  expect(calls).toEqual(["install", "install", "activate"].map((step) => `${step} ${VERSION}`));
});
