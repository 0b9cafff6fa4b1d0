// The published types name `Symbol.dispose`, so they bring its library to apps whose own `lib` lacks it.
/// <reference lib="esnext.disposable" preserve="true" />
import { VisionError } from "./errors.js";

const nodeProcess = globalThis.process as (NodeJS.Process & { type?: string }) | undefined;

/** Electron's pages and their workers can have Node's modules, but are browsers. */
const hasNode = Boolean(nodeProcess?.versions?.node) && !/renderer|worker/.test(nodeProcess?.type ?? "");

export const inNode = hasNode && typeof nodeProcess?.getBuiltinModule === "function";

export const OLDEST_PLATFORMS = "Chrome 100, Firefox 114, Safari 16.5, or Node 20.16 or 22.3";

// Safari 16.4, and any browser on iOS 16.4. It has every feature, but miscomputes SIMD, so only its name gives it away.
const WEBKIT_16_4 = /\bOS 16_4\D.*AppleWebKit\/605|AppleWebKit\/605.*Version\/16\.4\b/;

/** Looks for the newest features that every task needs. The core's own compilation checks for SIMD. */
export function requirePlatform(): void {
  const tooOld = (hasNode && !inNode) || WEBKIT_16_4.test(globalThis.navigator?.userAgent ?? "");
  if (!tooOld && globalThis.WebAssembly?.Exception && "throwIfAborted" in AbortSignal.prototype) return;
  throw new VisionError(
    "platform-unsupported",
    `This environment is too old, or has WebAssembly turned off. The least that works is ${OLDEST_PLATFORMS}.`,
  );
}

/** Node's own modules, reached so that no bundler sees an import of them. @internal */
export const nodeModule = ((id: string) =>
  nodeProcess?.getBuiltinModule(id)) as NodeJS.Process["getBuiltinModule"];

/** The URL of a package's file, as Node finds it from here. */
export function resolveInNode(specifier: string): string {
  const path = nodeModule("module")
    .createRequire(import.meta.url)
    .resolve(specifier);
  return nodeModule("url").pathToFileURL(path).href;
}

/** Imports a module that bundlers must leave alone. */
export function importAtRunTime<Module>(specifier: string): Promise<Module> {
  return import(/* webpackIgnore: true */ /* @vite-ignore */ specifier);
}

/** Whether this environment can hold float16 tensors. It loads nothing. */
export function hasFloat16Array(): boolean {
  return typeof (globalThis as { Float16Array?: unknown }).Float16Array === "function";
}

/** An object's built-in class name. Unlike `instanceof`, it holds for objects from another realm. */
export function classOf(value: unknown): string {
  return Object.prototype.toString.call(value).slice(8, -1);
}

/** Where the language lacks `Symbol.asyncDispose`, compilers of `await using` look for this one. */
export const asyncDispose: typeof Symbol.asyncDispose =
  Symbol.asyncDispose ?? Symbol.for("Symbol.asyncDispose");
