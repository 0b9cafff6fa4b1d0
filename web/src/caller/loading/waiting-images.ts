// Bounds the memory that calls hold while they wait for their turn.

import { abortable } from "../../shared/abort.js";
import { VisionError } from "../../shared/errors.js";
import { classOf } from "../../shared/platform.js";
import type { ImageSource, InputTensor } from "../../shared/types.js";
import { isDrawable, sizeOfDrawable } from "./image-snapshot.js";

const MAX_COPIED_BYTES = 2 ** 30;
const MAX_READERS = 16;

/** Whether an image cannot change after the call, so that it can be read in its turn rather than copied at once. */
export function canBeReadLater(image: ImageSource): boolean {
  return /^(String|URL|Request|Response|Blob|File)$/.test(classOf(image));
}

function copiedBytes(input: ImageSource | InputTensor): number {
  const image = input as ImageSource;
  if (!isDrawable(image))
    return ((input as InputTensor | undefined)?.data ?? (image as ArrayBuffer))?.byteLength || 0;
  const { width, height } = sizeOfDrawable(image);
  return width * height * 4;
}

let waitingBytes = 0;

/** Runs `call`, which copies these images or tensors, unless the copies that wait would then be past the limit. */
export async function withRoomFor<Value>(
  images: readonly (ImageSource | InputTensor)[],
  call: () => Promise<Value>,
): Promise<Value> {
  // One that is too large alone gets the message of the limit on pictures.
  const bytes = images.map(copiedBytes).reduce((sum, one) => sum + (one > MAX_COPIED_BYTES ? 0 : one), 0);
  if (bytes > 0 && waitingBytes + bytes > MAX_COPIED_BYTES) {
    throw new VisionError(
      "queue-full",
      "The inputs that wait for their turn would be past the limit of 1 GiB. Await earlier calls first, give " +
        "fewer pictures at a time, or give their URLs, paths or Blobs, which are read only in their turn.",
    );
  }
  waitingBytes += bytes;
  try {
    return await call();
  } finally {
    waitingBytes -= bytes;
  }
}

/** Lets a few calls at a time hold the files that they have read. The others wait with only a URL or a path. */
export class Readers {
  private free = MAX_READERS;
  private readonly waiting = new Set<() => void>();

  /** Resolves to the function that ends the turn. */
  async enter(signal: AbortSignal | undefined): Promise<() => void> {
    const turn = new Promise<void>((resolve) => {
      if (this.free-- > 0) resolve();
      else this.waiting.add(resolve);
    });
    const leave = () => {
      this.free++;
      const [next] = this.waiting;
      if (next && this.waiting.delete(next)) next();
    };
    await abortable(turn, signal).catch((reason) => {
      turn.then(leave);
      throw reason;
    });
    return leave;
  }
}
