import { existsSync, readdirSync } from "node:fs";
import { delimiter, join } from "node:path";
import { debianPackages, hasApt } from "./debian.mjs";
import { run, toolchain, which } from "./shell.mjs";

/** Unpacks a browser, and lets child processes find its libraries. Returns its `usr/lib`. */
async function debianBrowser(name, packages) {
  const prefix = await debianPackages(name, packages);
  const lib = join(prefix, "usr/lib");
  const multiarch = readdirSync(lib).filter((folder) => folder.includes("-linux-"));
  const folders = multiarch.flatMap((folder) => [
    join(lib, folder),
    join(lib, folder, "pulseaudio"),
    join(prefix, "lib", folder),
  ]);
  process.env.LD_LIBRARY_PATH = [...folders, process.env.LD_LIBRARY_PATH].filter(Boolean).join(delimiter);
  return lib;
}

async function debianChromium() {
  return join(await debianBrowser("chromium", ["chromium", "chromium-common"]), "chromium/chromium");
}

async function playwrightChromium() {
  process.env.PLAYWRIGHT_BROWSERS_PATH = join(toolchain, "playwright");
  run("npx", ["playwright", "install", "--no-shell", "chromium"]);
  return (await import("playwright")).chromium.executablePath();
}

/** Sets `SACCADE_CHROMIUM` to a browser that works, installing one if there is none. */
export async function ensureChromium() {
  process.env.SACCADE_CHROMIUM ??=
    which("chromium", "chromium-browser", "google-chrome") ??
    (await (hasApt ? debianChromium() : playwrightChromium()));
  return process.env.SACCADE_CHROMIUM;
}

async function debianFirefox() {
  if (!hasApt) throw new Error("Install Firefox, and set SACCADE_FIREFOX to its program.");
  return join(await debianBrowser("firefox", ["firefox-esr"]), "firefox-esr/firefox-esr");
}

/** The same for `SACCADE_FIREFOX`. Any stock Firefox will do. */
export async function ensureFirefox() {
  process.env.SACCADE_FIREFOX ??= which("firefox-esr", "firefox") ?? (await debianFirefox());
  return process.env.SACCADE_FIREFOX;
}

/** WebKitGTK's own small browser: `SACCADE_WEBKIT`, or the system's. Undefined without it, or without Xvfb. */
export function findWebKit() {
  if (!which("Xvfb")) return undefined;
  const folders = readdirSync("/usr/lib").filter((folder) => folder.includes("-linux-"));
  const programs = folders.map((folder) => join("/usr/lib", folder, "webkit2gtk-4.1/MiniBrowser"));
  return process.env.SACCADE_WEBKIT ?? programs.find(existsSync);
}

// GStreamer's play its video.
const WEBKIT_PACKAGES = [
  "webkit2gtk-driver",
  "xvfb",
  "gstreamer1.0-gl",
  "gstreamer1.0-libav",
  "gstreamer1.0-plugins-bad",
];

/** WebKit starts its helpers from fixed paths, so it cannot be unpacked elsewhere. This needs root. */
export function installWebKit() {
  if (findWebKit()) return;
  run("apt-get", ["-qq", "update"]);
  run("apt-get", ["-qq", "-y", "--no-install-recommends", "install", ...WEBKIT_PACKAGES], {
    env: { ...process.env, DEBIAN_FRONTEND: "noninteractive" },
  });
  if (!findWebKit())
    throw new Error("WebKitGTK is installed, but its MiniBrowser is not found. Set SACCADE_WEBKIT.");
}
