// Where the package's own files and its dependencies' files are.
import { ModelLoadError, messageOf } from "./errors.js";
import { importAtRunTime, inNode, nodeModule, resolveInNode } from "./platform.js";
import type { HostOptions } from "./types.js";

export type AssetsUrl = HostOptions["assetsUrl"];

export function absoluteUrl(url: string | URL): string {
  return new URL(url, globalThis.document?.baseURI ?? globalThis.location?.href).href;
}

/** `bundled` is a literal `new URL(..., import.meta.url)`, which bundlers rewrite. */
export function assetUrl(file: string, bundled: URL, assetsUrl: AssetsUrl): string {
  if (assetsUrl) return absoluteUrl(`${String(assetsUrl).replace(/\/$/, "")}/${file}`);
  // Before version 8, Vite's dev server moves our module to its cache and leaves the other files behind.
  return absoluteUrl(bundled).replace("/node_modules/.vite/deps/", "/node_modules/saccade-vision/dist/");
}

/** One of our files that only Node needs, spelled so that no bundler takes it for a file to ship. */
export function ownFileInNode(file: string): string {
  return new URL(`dist/${file}`, resolveInNode("saccade-vision/package.json")).href;
}

export interface Dependency {
  name: string;
  /** Exactly as package.json pins it. */
  version: string;
}

/**
 * The URL of the file at `path` in a dependency. `bundled` is a literal `new URL("package/file", import.meta.url)`.
 * Bundlers resolve the package's name there. Without one, the name is left as a folder of ours that does not exist,
 * and the real package lies beside ours: in node_modules, or on a CDN that versions its folders.
 */
export function dependencyUrl(
  { name, version }: Dependency,
  path: string,
  bundled: URL,
  assetsUrl: AssetsUrl,
): string {
  const url = assetUrl(`${name}/${path}`, bundled, assetsUrl);
  const unresolved = new RegExp(`/saccade-vision(@[^/]+)?/dist/${name}/.*`);
  return url.replace(unresolved, (_, versioned) => `/${name}${versioned ? `@${version}` : ""}/${path}`);
}

export function assetError(url: string, problem: string): ModelLoadError {
  return new ModelLoadError(
    "asset-unavailable",
    `${url}, which saccade-vision needs, ${problem}. Publish the files that your bundler emits, or set ` +
      "`assetsUrl` to a folder that holds them.",
  );
}

let imports = 0;

/** A module runs once for each URL, and one that has failed to load stays failed. */
export function neverImported(url: string): string {
  return `${url}#${++imports}`;
}

async function importAs<Module>(url: string, specifier: string): Promise<Module> {
  if ("ServiceWorkerGlobalScope" in globalThis) {
    throw new ModelLoadError(
      "asset-unavailable",
      `A service worker cannot import ${url}. It needs \`import "saccade-vision/service-worker"\`, and runs only ` +
        "models of the builtin engine.",
    );
  }
  return importAtRunTime<Module>(specifier).catch((error) => {
    throw assetError(url, `cannot be imported (${messageOf(error)})`);
  });
}

/** A new copy of a module, with a state of its own. */
export function importAfresh<Module>(url: string): Promise<Module> {
  return importAs(url, neverImported(url));
}

const retries = new Map<string, string>();

/** Imports one of those files, once. After a failure it asks the server again. */
export function importAsset<Module>(url: string): Promise<Module> {
  return importAs<Module>(url, retries.get(url) ?? url).catch((error) => {
    retries.set(url, neverImported(url));
    throw error;
  });
}

const provided = new Map<string, unknown>();

/** Hands over one of our script files that has been imported statically. */
export function provideModule(file: string, module: unknown): void {
  provided.set(file, module);
}

/** One of our own script files. The parameters are those of `assetUrl`. */
export async function importOwnModule<Module>(
  file: string,
  bundled: URL,
  assetsUrl: AssetsUrl,
): Promise<Module> {
  return (provided.get(file) as Module | undefined) ?? importAsset(assetUrl(file, bundled, assetsUrl));
}

/** Fetches one of those files, and rejects where the server sends something else. */
export async function fetchAsset(url: string): Promise<Response> {
  const response = await fetch(url).catch((error) => {
    throw assetError(url, `cannot be fetched (${messageOf(error)})`);
  });
  if (!response.ok) throw assetError(url, `answers with status ${response.status}`);
  return response;
}

/** Node reads the bytes instead: its `Response` takes longer to load than the core takes to compile. */
export async function fetchWasm(url: string): Promise<Response | Uint8Array<ArrayBuffer>> {
  if (inNode && url.startsWith("file:"))
    return nodeModule("fs/promises").readFile(nodeModule("url").fileURLToPath(url));
  const response = await fetchAsset(url);
  if (response.headers.get("content-type") === "application/wasm") return response;
  const start = await (await response.clone().blob()).slice(0, 4).text();
  if (start !== "\0asm") throw assetError(url, "is an HTML page or some other file, not WebAssembly");
  return response;
}

export async function bytesOf(wasm: Response | Uint8Array<ArrayBuffer>): Promise<BufferSource> {
  return ArrayBuffer.isView(wasm) ? wasm : wasm.arrayBuffer();
}
