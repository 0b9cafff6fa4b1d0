/** A download that gives no byte for this long has failed. */
export const STALL_MS = 30_000;

/** Settles as `work` does, or gives undefined if that takes longer than `ms`. */
export function within<Value>(ms: number, work: Promise<Value>): Promise<Value | undefined> {
  let timer: ReturnType<typeof setTimeout>;
  const late = new Promise<undefined>((resolve) => {
    // A thread that was busy meanwhile gets one more turn, to see what has arrived.
    timer = setTimeout(() => {
      timer = setTimeout(() => resolve(undefined), 20);
    }, ms);
  });
  return Promise.race([work, late]).finally(() => clearTimeout(timer));
}
