// Safari's engine, as WebKitGTK's MiniBrowser on a display of its own.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { findWebKit } from "../../scripts/toolchain/browser.mjs";
import { stockBrowser } from "./stock-browser.js";

async function launch(url) {
  const display = spawn("Xvfb", ["-displayfd", "1", "-nolisten", "tcp"], {
    stdio: ["ignore", "pipe", "ignore"],
  });
  const [number] = await once(display.stdout, "data");
  const home = mkdtempSync(join(tmpdir(), "saccade-webkit-"));
  const browser = spawn(findWebKit(), ["--autoplay-policy=allow", url], {
    env: {
      ...process.env,
      HOME: home,
      DISPLAY: `:${String(number).trim()}`,
      // Safari gives this to isolated pages, and WebKitGTK only on request.
      JSC_useSharedArrayBuffer: "1",
    },
    stdio: "ignore",
  });
  const exited = [browser, display].map((child) => once(child, "exit"));
  return async () => {
    browser.kill();
    display.kill();
    await Promise.all(exited);
    rmSync(home, { recursive: true, force: true, maxRetries: 10 });
  };
}

export const stockWebKit = () => stockBrowser("stock-webkit", launch);
