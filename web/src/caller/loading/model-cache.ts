// Models in Cache Storage. Nothing here rejects: a full or forbidden cache costs only speed.

const CACHE_NAME = "saccade-vision-models-1";
const CAP_BYTES = 512 * 1024 * 1024;
const VALIDATORS = ["etag", "last-modified"];
const SIZE_HEADER = "x-saccade-size";

export interface CacheEntry {
  isStored: boolean;
  /** Whether the server's answer is the file that is stored. */
  matches(response: Response): boolean;
  read(): Promise<Blob | undefined>;
  store(response: Response, blob: Blob): Promise<void>;
  evict(): Promise<void>;
}

const ignore = () => undefined;

/** Deletes the oldest entries until `incoming` more bytes fit. */
async function makeRoom(cache: Cache, incoming: number): Promise<void> {
  let total = incoming;
  for (const key of [...(await cache.keys())].reverse()) {
    total += Number((await cache.match(key))?.headers.get(SIZE_HEADER));
    if (total > CAP_BYTES) await cache.delete(key);
  }
}

function isSameFile(stored: Headers, { ok, type, headers }: Response): boolean {
  if (!ok) return false;
  if (headers.has("etag")) return headers.get("etag") === stored.get("etag");
  // Another origin may hide a changed ETag, and a date alone does not tell two builds apart.
  const sameDate =
    headers.has("last-modified") && headers.get("last-modified") === stored.get("last-modified");
  return type === "basic" && sameDate && headers.get("content-length") === stored.get(SIZE_HEADER);
}

/** The place of one URL in the cache, or undefined where that file is not to be cached. */
export async function openCacheEntry(
  request: Request,
  wanted: boolean | undefined,
): Promise<CacheEntry | undefined> {
  const isPrivate = request.headers.has("authorization") || request.cache === "no-store";
  if (!(wanted ?? !isPrivate) || request.method !== "GET" || !request.url.startsWith("http"))
    return undefined;
  const { url } = request;
  let cache: Cache;
  let stored: Response | undefined;
  try {
    cache = await caches.open(CACHE_NAME);
    stored = await cache.match(url);
  } catch {
    return undefined;
  }
  const mayKeep = (response: Response) =>
    wanted || !/\bno-store\b/i.test(response.headers.get("cache-control") ?? "");

  async function store(response: Response, blob: Blob): Promise<void> {
    // First, so that a file that cannot be stored does not leave its predecessor to be used offline.
    await cache.delete(url);
    if (!mayKeep(response) || blob.size > CAP_BYTES) return;
    const validators = [...response.headers].filter(([name]) => VALIDATORS.includes(name));
    await makeRoom(cache, blob.size);
    await cache.put(url, new Response(blob, { headers: [...validators, [SIZE_HEADER, String(blob.size)]] }));
  }

  return {
    isStored: stored !== undefined,
    matches: (response) => stored !== undefined && mayKeep(response) && isSameFile(stored.headers, response),
    read: async () => stored?.blob().catch(ignore),
    store: (response, blob) => store(response, blob).catch(ignore),
    evict: () => cache.delete(url).then(ignore, ignore),
  };
}
