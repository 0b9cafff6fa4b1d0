import { abortable } from "../../shared/abort.js";
import { absoluteUrl } from "../../shared/assets.js";
import { messageOf, type VisionError } from "../../shared/errors.js";
import { STALL_MS, within } from "../../shared/stall-watch.js";
import type { FetchOptions } from "../../shared/types.js";
import { checkSize, type FileKind, fileError, type LoadedFile } from "./loaded-file.js";
import { type CacheEntry, openCacheEntry } from "./model-cache.js";

const GONE_OR_FORBIDDEN = [401, 403, 404, 410];
// Each Blob has a fixed cost, and one for a whole model would stall the page.
const PART_BYTES = 1024 * 1024;

// How long a silent server is waited for where the file is in the cache.
const STALL_WITH_CACHE_MS = 3000;

export interface DownloadOptions extends FetchOptions {
  /** How long a silent server is waited for, where that is not the usual time. */
  stallMs?: number;
}

type Origin = Omit<LoadedFile, "blob">;

/** A file beside this one is asked for with the same query and headers, which may be what grants access. */
function originOf(url: string, kind: FileKind, request?: Request): Origin {
  // Only data: and blob: URLs have no folder. Apps have schemes of their own, such as capacitor: and tauri:.
  const [, folder, fileName, query = ""] = /^([\w+.-]+:\/\/[^?#]*\/)([^?#]*)(\?[^#]*)?/.exec(url) ?? [];
  if (fileName === undefined) return { name: `The ${kind}` };
  const { headers, credentials } = request ?? {};
  const inFolder = (path: string) => new Request(folder + path + query, { headers, credentials });
  return {
    name: folder + fileName,
    fileName,
    beside: (path) => inFolder(path.split("/").map(encodeURIComponent).join("/")),
    withSuffix: (suffix) => inFolder(fileName + suffix),
  };
}

function silenceError(kind: FileKind, name: string, stallMs: number) {
  return fileError(kind, "stalled", name, `The server has sent nothing for ${stallMs / 1000} s. Try again.`);
}

function statusError({ status }: Response, kind: FileKind, name: string) {
  const advice =
    status === 401 || status === 403 ? "Pass a `Request` with the credentials." : "Check the URL.";
  return fileError(
    kind,
    status === 404 ? "not-found" : "http-error",
    name,
    `The server answered ${status}. ${advice}`,
  );
}

/** Content-Length counts compressed bytes. Another origin may hide that they are, so the body can still be longer. */
function declaredSize({ headers }: Response): number | undefined {
  return headers.has("content-encoding") ? undefined : Number(headers.get("content-length")) || undefined;
}

/** Reads a body chunk by chunk, to report on it and to stop one that stalls or never ends. */
async function readInChunks(
  response: Response,
  kind: FileKind,
  name: string,
  { signal, onProgress, stallMs = STALL_MS }: DownloadOptions,
): Promise<Blob> {
  const cutShort = (error: unknown): never => {
    signal?.throwIfAborted();
    throw fileError(kind, "truncated", name, `The download was cut short (${messageOf(error)}). Try again.`);
  };
  const reader = (response.body ?? new Blob().stream()).getReader();
  let total = declaredSize(response);
  let loaded = 0;
  const parts: Blob[] = [];
  const batch: Uint8Array<ArrayBuffer>[] = [];
  let batchEnd = PART_BYTES;
  try {
    for (;;) {
      const chunk = await within(stallMs, abortable(reader.read(), signal).catch(cutShort));
      if (!chunk) throw silenceError(kind, name, stallMs);
      const { done, value } = chunk;
      if (done) break;
      loaded += value.length;
      checkSize(kind, name, loaded);
      if (total && loaded > total) total = undefined;
      batch.push(value);
      if (loaded >= batchEnd) {
        parts.push(new Blob(batch.splice(0)));
        batchEnd = loaded + PART_BYTES;
      }
      onProgress?.({ stage: "download", loaded, total, name });
    }
  } finally {
    reader.cancel().catch(() => {});
  }
  if (total !== loaded) onProgress?.({ stage: "download", loaded, total: loaded, name });
  return new Blob([...parts, ...batch], { type: response.headers.get("content-type") ?? "" });
}

/** Until its body is read or cancelled, a response holds its connection. */
function discard(response: Response): void {
  response.body?.cancel().catch(() => {});
}

async function readBody(
  response: Response,
  kind: FileKind,
  name: string,
  options: DownloadOptions,
): Promise<Blob> {
  try {
    if (!response.ok) throw statusError(response, kind, name);
    checkSize(kind, name, declaredSize(response) ?? 0);
  } catch (error) {
    discard(response);
    throw error;
  }
  return readInChunks(response, kind, name, options);
}

export async function readResponse(
  response: Response,
  kind: FileKind,
  options: FetchOptions,
): Promise<LoadedFile> {
  const origin = originOf(response.url, kind);
  if (response.bodyUsed || response.body?.locked)
    throw fileError(kind, "unreadable", origin.name, "Its Response has been read already. Pass a clone.");
  return { ...origin, blob: await readBody(response, kind, origin.name, options) };
}

function toRequest(source: string | Request, kind: FileKind): Request {
  try {
    return typeof source === "string" ? new Request(absoluteUrl(source)) : source;
  } catch (error) {
    throw fileError(kind, "unreachable", `The ${kind}`, `Its URL is not valid (${messageOf(error)}).`);
  }
}

/** Gives why there is no response, where there is none. `stop` ends the wait for it. */
function ask(request: Request, kind: FileKind, signal: AbortSignal) {
  const asking = new AbortController();
  const stop = () => asking.abort();
  signal.addEventListener("abort", stop);
  // With "no-cache" the browser revalidates with conditional headers of its own, which need no preflight.
  const cache = kind === "model" && request.cache === "default" ? "no-cache" : request.cache;
  const answer = fetch(request, { signal: asking.signal, cache })
    .catch(messageOf)
    .finally(() => signal.removeEventListener("abort", stop));
  return { answer, stop };
}

/** A server that is only slow may still say that the stored file is out of date. The next call then fetches it. */
async function revalidateLate({ answer, stop }: ReturnType<typeof ask>, entry: CacheEntry): Promise<void> {
  const response = await within(STALL_MS, answer);
  stop();
  if (typeof response === "object" && response.status < 500 && !entry.matches(response)) await entry.evict();
}

/** Fetches a file, through the model cache unless `options.cache` is false. */
export async function download(
  source: string | Request,
  kind: FileKind,
  options: DownloadOptions,
): Promise<LoadedFile> {
  const request = toRequest(source, kind);
  const origin = originOf(request.url, kind, request);
  const { name } = origin;
  const { onProgress } = options;
  const signal = options.signal ?? request.signal;
  signal.throwIfAborted();
  const asked = ask(request, kind, signal);
  const entry = await openCacheEntry(request, options.cache);
  const stallMs = options.stallMs ?? (entry?.isStored ? STALL_WITH_CACHE_MS : STALL_MS);
  const response = await within(stallMs, asked.answer);
  signal.throwIfAborted();

  async function fromCache(serverIsSilent: boolean): Promise<LoadedFile | undefined> {
    const blob = await entry?.read();
    if (!blob) return undefined;
    onProgress?.({ stage: "download", loaded: blob.size, total: blob.size, name });
    return { ...origin, blob, serverIsSilent, settle: async (good) => (good ? undefined : entry?.evict()) };
  }

  if (response === undefined) {
    if (entry?.isStored) revalidateLate(asked, entry);
    else asked.stop();
    const stored = await fromCache(true);
    if (stored) return stored;
    throw silenceError(kind, name, stallMs);
  }
  if (typeof response === "string") {
    const stored = await fromCache(false);
    if (stored) return stored;
    const advice = "Check the URL and the network, and that a server on another origin allows CORS.";
    throw fileError(kind, "unreachable", name, `It cannot be fetched (${response}). ${advice}`);
  }
  const stored = response.status >= 500 || entry?.matches(response) ? await fromCache(false) : undefined;
  if (stored) {
    discard(response);
    return stored;
  }
  if (GONE_OR_FORBIDDEN.includes(response.status)) await entry?.evict();
  try {
    const blob = await readBody(response, kind, name, { signal, onProgress, stallMs });
    return { ...origin, blob, settle: async (good) => (good ? entry?.store(response, blob) : undefined) };
  } catch (error) {
    const instead = (error as VisionError | undefined)?.code === `${kind}-stalled` && (await fromCache(true));
    if (instead) return instead;
    throw error;
  }
}
