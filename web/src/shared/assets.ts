// Where the package's own files and its dependencies' files are.
import { ModelLoadError, messageOf } from "./errors.js";
import { importAtRunTime, inNode, nodeModule, resolveInNode } from "./platform.js";
import { STALL_MS, within } from "./stall-watch.js";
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

/** The file is there, as far as anyone knows, but its server has gone silent. */
export class StalledAssetError extends ModelLoadError {
  constructor(url: string) {
    super(
      "asset-unavailable",
      `${url}, which saccade-vision needs, has sent nothing for ${STALL_MS / 1000} s. Check the connection, and try again.`,
    );
  }
}

/** Gives what `read` makes of one of those files, and rejects where the server sends something else or goes silent. */
export async function fetchAsset<Value>(
  url: string,
  read: (response: Response) => Promise<Value>,
): Promise<Value> {
  const request = new AbortController();

  async function arrival<Part>(part: Promise<Part>): Promise<Part> {
    const arrived = await within(STALL_MS, part).catch((error) => {
      throw assetError(url, `cannot be fetched (${messageOf(error)})`);
    });
    if (arrived) return arrived;
    request.abort();
    throw new StalledAssetError(url);
  }

  const response = await arrival(fetch(url, { signal: request.signal }));
  if (!response.ok) throw assetError(url, `answers with status ${response.status}`);
  // A copy is watched, because browsers cache compiled wasm only for the response that they fetched.
  const copy = response.clone().body?.getReader();
  const value = read(response);
  value.catch(() => {}); // reported below, unless the download fails
  while (copy && !(await arrival(copy.read())).done);
  return value;
}

const SILENCE_MS = 3000;

/**
 * Settles as the `loading` of a script does. That shows no progress, so a late script is also fetched, to tell a slow
 * server from a silent one. `check` then sees its text, and may throw.
 */
export function unlessStalled<Value>(
  url: string,
  loading: Promise<Value>,
  check?: (script: string) => void,
): Promise<Value> {
  if (inNode) return loading;
  const settled = Promise.allSettled([loading]);
  async function watch(): Promise<Value> {
    if (await within(SILENCE_MS, settled)) return loading;
    const script = await fetchAsset(url, (response) => response.text()).catch((error) => {
      if (error instanceof StalledAssetError) throw error;
    });
    if (typeof script === "string") check?.(script);
    if (await within(STALL_MS, settled)) return loading;
    throw new StalledAssetError(url);
  }
  return Promise.race([loading, watch()]);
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
  const loading = importAtRunTime<Module>(specifier).catch((error) => {
    throw assetError(url, `cannot be imported (${messageOf(error)})`);
  });
  return unlessStalled(url, loading);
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

/** Imports a script for a library that will import it too, and gives the URL at which that finds it loaded. */
export async function preloadAsset(url: string): Promise<string> {
  await importAsset(url);
  return retries.get(url) ?? url;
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

export type Wasm = Response | Uint8Array<ArrayBuffer>;

/** Node reads the bytes instead: its `Response` takes longer to load than the core takes to compile. */
export async function fetchWasm<Value>(url: string, read: (wasm: Wasm) => Promise<Value>): Promise<Value> {
  if (inNode && url.startsWith("file:"))
    return read(await nodeModule("fs/promises").readFile(nodeModule("url").fileURLToPath(url)));
  return fetchAsset(url, async (response) => {
    if (response.headers.get("content-type") === "application/wasm") return read(response);
    const start = await (await response.clone().blob()).slice(0, 4).text();
    if (start !== "\0asm") throw assetError(url, "is an HTML page or some other file, not WebAssembly");
    return read(response);
  });
}

export async function bytesOf(wasm: Wasm): Promise<BufferSource> {
  return ArrayBuffer.isView(wasm) ? wasm : wasm.arrayBuffer();
}
