// The functions that need no task.

import { abortable } from "../shared/abort.js";
import type { Corners } from "../shared/core-values.js";
import type {
  AlphaOptions,
  FetchOptions,
  HostOptions,
  ImageSource,
  ModelHeader,
  ModelOptions,
  ModelSource,
  RgbaPixels,
} from "../shared/types.js";
import { Host, withHost } from "./host/host.js";
import { sendImages, toPayload } from "./loading/image-source.js";
import { ModelDownload } from "./loading/model-source.js";
import { withRoomFor } from "./loading/waiting-images.js";
import { checkOptions, refuseOption } from "./options/check.js";
import { ALPHA_RULES, FETCH_RULES, HOST_RULES, MODEL_RULES } from "./options/rules.js";

export type ImageOptions = HostOptions & AlphaOptions & Pick<FetchOptions, "signal">;

/** Reads what a model file says of itself. No engine is loaded. */
export async function inspectModel(
  model: ModelSource,
  given?: HostOptions & FetchOptions & Pick<ModelOptions, "sidecar">,
): Promise<ModelHeader> {
  const options = checkOptions(given, { ...HOST_RULES, ...FETCH_RULES, sidecar: MODEL_RULES.sidecar });
  return withHost({ worker: options.worker, assetsUrl: options.assetsUrl }, async (host) => {
    const download = await ModelDownload.start(model, options);
    return (await download.feed((files) => host.call("inspect", files, { signal: options.signal }))).header;
  });
}

const IDLE_MS = 2000;

interface SharedHost {
  host: Host;
  users: number;
  timer?: ReturnType<typeof setTimeout>;
}

const sharedHosts = new Map<string, SharedHost>();

/** Calls that follow each other, such as one crop for each detection, share a runtime until it has been idle a while. */
async function withSharedHost<Value>(
  { worker, assetsUrl }: HostOptions,
  use: (host: Host) => Promise<Value>,
): Promise<Value> {
  const key = `${worker} ${assetsUrl}`;
  const shared = sharedHosts.get(key) ?? { host: new Host({ worker, assetsUrl }), users: 0 };
  sharedHosts.set(key, shared);
  shared.users++;
  clearTimeout(shared.timer);
  try {
    return await use(shared.host);
  } finally {
    if (--shared.users === 0) {
      shared.timer = setTimeout(() => sharedHosts.delete(key) && shared.host.close(), IDLE_MS);
      shared.timer.unref?.(); // in Node, so that the process can end
    }
  }
}

async function pixelsOf(
  image: ImageSource,
  box: Corners | undefined,
  given?: ImageOptions,
): Promise<RgbaPixels> {
  const options = checkOptions(given, { ...HOST_RULES, ...ALPHA_RULES, signal: FETCH_RULES.signal });
  const { signal, alpha } = options;
  return withRoomFor([image], () =>
    withSharedHost(options, async (host) => {
      const payload = await abortable(toPayload(image, { signal, alpha }), signal);
      return sendImages([payload], (transfer) => host.call("pixels", { payload, box }, { transfer, signal }));
    }),
  );
}

/** Decodes any image source to upright RGBA pixels, exactly as a task sees it. */
export function loadImage(image: ImageSource, options?: ImageOptions): Promise<RgbaPixels> {
  return pixelsOf(image, undefined, options);
}

/** The whole pixels that a box touches, as far as they lie inside the picture. */
export async function cropImage(
  image: ImageSource,
  bbox: Corners,
  options?: ImageOptions,
): Promise<RgbaPixels> {
  const { x1, y1, x2, y2 } = bbox ?? {};
  if (![x1, y1, x2, y2].every(Number.isFinite)) refuseOption("bbox", bbox, "{ x1, y1, x2, y2 }");
  return pixelsOf(image, { x1, y1, x2, y2 }, options);
}
