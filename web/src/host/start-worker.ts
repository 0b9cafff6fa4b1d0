import { assetError, fetchAsset } from "../assets.js";
import { WORKER_NAME } from "./protocol.js";

const copies = new Map<string, string>();

/** A worker can start only from the page's own origin, so a script on a CDN starts from a copy. */
async function sameOriginUrl(url: string): Promise<string> {
  if (new URL(url).origin === location.origin) return url;
  if (!copies.has(url)) {
    const file = await (await fetchAsset(url)).blob();
    if (file.type.startsWith("text/html")) throw assetError(url, "is an HTML page, not a script");
    const script = new Blob([file], { type: "text/javascript" });
    copies.set(url, URL.createObjectURL(script));
  }
  return copies.get(url) as string;
}

/** Starts the runtime's script as a web worker. A script that fails to load fires the worker's `error` event. */
export async function startWorker(url: string): Promise<Worker> {
  const script = await sameOriginUrl(url);
  try {
    return new Worker(script, { type: "module", name: WORKER_NAME });
  } catch {
    throw assetError(url, "is not allowed to start as a worker");
  }
}
