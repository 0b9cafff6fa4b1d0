// Loads LiteRT.js's Emscripten glue, a classic script that exports its factory in CommonJS style.
import { assetError, neverImported, unlessStalled } from "../../../shared/assets.js";
import { messageOf } from "../../../shared/errors.js";
import { importAtRunTime, inNode, nodeModule } from "../../../shared/platform.js";

export type ModuleFactory = (options: object) => Promise<unknown>;

/** Its package declares ES modules, so Node's own `require` would refuse it. */
async function loadInNode(url: string): Promise<ModuleFactory> {
  const filename = nodeModule("url").fileURLToPath(url);
  const source = await nodeModule("fs/promises").readFile(filename, "utf8");
  const module = { exports: {} };
  const scope = { module, exports: module.exports, require: nodeModule, __dirname: "" };
  nodeModule("vm").compileFunction(source, Object.keys(scope), { filename })(...Object.values(scope));
  return module.exports as ModuleFactory;
}

/** A page's other scripts must not see a global `module`, which they would export themselves to. */
function loadInPage(url: string): Promise<ModuleFactory> {
  const script = Object.assign(document.createElement("script"), { src: url, crossOrigin: "anonymous" });
  return new Promise<ModuleFactory>((resolve, reject) => {
    script.onload = () => resolve((globalThis as unknown as { ModuleFactory: ModuleFactory }).ModuleFactory);
    script.onerror = () => reject(new Error("the script did not load"));
    document.head.append(script);
  }).finally(() => script.remove());
}

/** A module worker has no `importScripts`. As a module, the glue can hand over its factory only through `module`. */
async function loadInWorker(url: string): Promise<ModuleFactory> {
  const module = { exports: {} };
  Object.assign(globalThis, { module, exports: module.exports });
  try {
    await importAtRunTime(neverImported(url));
  } finally {
    Reflect.deleteProperty(globalThis, "module");
    Reflect.deleteProperty(globalThis, "exports");
  }
  return module.exports as ModuleFactory;
}

export async function loadGlue(url: string): Promise<ModuleFactory> {
  const load = inNode ? loadInNode : globalThis.document ? loadInPage : loadInWorker;
  const loading = load(url).catch((error) => {
    throw assetError(url, `cannot be loaded (${messageOf(error)})`);
  });
  const factory = await unlessStalled(url, loading);
  if (typeof factory !== "function")
    throw assetError(url, "is an HTML page or some other file, not LiteRT.js");
  return factory;
}
