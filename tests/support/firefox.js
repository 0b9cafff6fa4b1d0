import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { ensureFirefox } from "../../scripts/toolchain/browser.mjs";
import { listen } from "./chromium.js";
import { stockBrowser } from "./stock-browser.js";

/** What Firefox still wants from outside goes to a proxy of ours, which refuses it. Loopback addresses pass it by. */
const preferences = (proxyPort) => ({
  "network.proxy.type": 1,
  "network.proxy.http": "127.0.0.1",
  "network.proxy.http_port": proxyPort,
  "network.proxy.ssl": "127.0.0.1",
  "network.proxy.ssl_port": proxyPort,
  "network.proxy.failover_direct": false,
  "network.proxy.allow_bypass": false,
  "network.trr.mode": 5,
  "network.dns.disablePrefetch": true,
  "network.captive-portal-service.enabled": false,
  "network.connectivity-service.enabled": false,
  "app.normandy.enabled": false,
  "browser.aboutwelcome.enabled": false,
  "browser.preonboarding.enabled": false,
  "browser.newtabpage.enabled": false,
  "browser.region.update.enabled": false,
  "browser.safebrowsing.update.enabled": false,
  "browser.shell.checkDefaultBrowser": false,
  "browser.startup.homepage_override.mstone": "ignore",
  "datareporting.healthreport.uploadEnabled": false,
  "datareporting.policy.dataSubmissionEnabled": false,
  "dom.push.connection.enabled": false,
  "extensions.update.enabled": false,
  "media.gmp-manager.updateEnabled": false,
  "termsofuse.bypassNotification": true,
  "dom.max_script_run_time": 0,
  "media.autoplay.default": 0,
});

async function launch(url) {
  const proxy = await listen((_, response) => response.writeHead(403).end());
  const profile = mkdtempSync(join(tmpdir(), "saccade-firefox-"));
  const lines = Object.entries(preferences(Number(new URL(proxy.origin).port))).map(
    ([name, value]) => `user_pref("${name}", ${JSON.stringify(value)});\n`,
  );
  writeFileSync(join(profile, "user.js"), lines.join(""));
  const browser = spawn(await ensureFirefox(), ["--headless", "--no-remote", "--profile", profile, url], {
    env: { ...process.env, HOME: profile, MOZ_CRASHREPORTER_DISABLE: "1" },
    stdio: "ignore",
  });
  const exited = once(browser, "exit");
  return async () => {
    browser.kill();
    await exited;
    proxy.close();
    rmSync(profile, { recursive: true, force: true, maxRetries: 10 });
  };
}

export const stockFirefox = () => stockBrowser("stock-firefox", launch);
