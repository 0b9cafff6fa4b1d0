import { absoluteUrl } from "../assets.js";
import { messageOf } from "../errors.js";
import { abortable } from "../host/abort.js";
import type { FetchOptions } from "../types.js";
import { checkSize, type FileKind, fileError, type LoadedFile } from "./loaded-file.js";
import { openCacheEntry } from "./model-cache.js";

const GONE_OR_FORBIDDEN = [401, 403, 404, 410];
// Each Blob has a fixed cost, and one for a whole model would stall the page.
const PART_BYTES = 1024 * 1024;

type Origin = Omit<LoadedFile, "blob">;

/** A file beside this one is asked for with the same query and headers, which may be what grants access. */
function originOf(url: string, kind: FileKind, request?: Request): Origin {
  if (!/^https?:/.test(url)) return { name: `The ${kind}` };
  const { origin, pathname, search } = new URL(url);
  const { headers, credentials } = request ?? {};
  return {
    name: origin + pathname,
    fileName: decodeURIComponent(
      pathname.slice(pathname.lastIndexOf("/") + 1).replace(/%(?![\da-f]{2})/gi, "%25"),
    ),
    beside: (path) =>
      new Request(new URL(path.split("/").map(encodeURIComponent).join("/") + search, url), {
        headers,
        credentials,
      }),
  };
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

/** Reads a body chunk by chunk, to report on it and to stop one that never ends. */
async function readInChunks(
  response: Response,
  kind: FileKind,
  name: string,
  { signal, onProgress }: FetchOptions,
  cutShort: (error: unknown) => never,
): Promise<Blob> {
  const reader = (response.body ?? new Blob().stream()).getReader();
  let total = declaredSize(response);
  let loaded = 0;
  const parts: Blob[] = [];
  const batch: Uint8Array<ArrayBuffer>[] = [];
  let batchEnd = PART_BYTES;
  try {
    for (;;) {
      const { done, value } = await abortable(reader.read(), signal).catch(cutShort);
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
  options: FetchOptions,
): Promise<Blob> {
  const size = declaredSize(response);
  const cutShort = (error: unknown): never => {
    options.signal?.throwIfAborted();
    throw fileError(kind, "truncated", name, `The download was cut short (${messageOf(error)}). Try again.`);
  };
  try {
    if (!response.ok) throw statusError(response, kind, name);
    checkSize(kind, name, size ?? 0);
  } catch (error) {
    discard(response);
    throw error;
  }
  // The browser fills a Blob faster by itself.
  if (size && !options.onProgress) return abortable(response.blob(), options.signal).catch(cutShort);
  return readInChunks(response, kind, name, options, cutShort);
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

/** Fetches a file, through the model cache unless `options.cache` is false. */
export async function download(
  source: string | Request,
  kind: FileKind,
  options: FetchOptions,
): Promise<LoadedFile> {
  const request = toRequest(source, kind);
  const origin = originOf(request.url, kind, request);
  const { name } = origin;
  const { onProgress } = options;
  const signal = options.signal ?? request.signal;
  // With "no-cache" the browser revalidates with conditional headers of its own, which need no preflight.
  const mode = kind === "model" && request.cache === "default" ? "no-cache" : request.cache;
  const [response, entry] = await Promise.all([
    fetch(request, { signal, cache: mode }).catch(messageOf),
    openCacheEntry(request, options.cache),
  ]);
  signal.throwIfAborted();

  const reached = typeof response !== "string";
  const stored =
    !reached || response.status >= 500 || entry?.matches(response) ? await entry?.read() : undefined;
  if (stored) {
    if (reached) discard(response);
    onProgress?.({ stage: "download", loaded: stored.size, total: stored.size, name });
    return { ...origin, blob: stored, settle: async (good) => (good ? undefined : entry?.evict()) };
  }
  if (!reached) {
    const advice = "Check the URL and the network, and that a server on another origin allows CORS.";
    throw fileError(kind, "unreachable", name, `It cannot be fetched (${response}). ${advice}`);
  }
  if (GONE_OR_FORBIDDEN.includes(response.status)) await entry?.evict();
  const blob = await readBody(response, kind, name, { signal, onProgress });
  return { ...origin, blob, settle: async (good) => (good ? entry?.store(response, blob) : undefined) };
}
