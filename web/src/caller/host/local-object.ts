import { isFatal, reviveError } from "../../shared/errors.js";
import type { Handle, LocalCore } from "../../shared/local-core.js";
import { requirePlatform } from "../../shared/platform.js";
import type { HostOptions } from "../../shared/types.js";
import { importRuntime } from "./channel.js";
import { compileCore } from "./compile-core.js";

/** A bare core on the calling thread. */
export async function instantiateHere(options: HostOptions = {}): Promise<LocalCore> {
  requirePlatform();
  const [runtime, compiled] = await Promise.all([importRuntime(options), compileCore(false, options)]);
  return runtime.instantiateCore(compiled).catch((thrown) => {
    throw reviveError(thrown);
  });
}

/** A C++ object on the calling thread, for quick, synchronous jobs. Closures keep it out of reach of proxies. */
export interface LocalObject<Held> {
  /** Throws a failure as one of our errors. After a trap or an out-of-memory, the next job gets a new object. */
  use<Value>(job: (held: Held) => Value): Value;
  /** The next job gets a new object. */
  drop(): void;
}

function hold<Held extends Handle>(core: LocalCore, create: (core: LocalCore) => Held): LocalObject<Held> {
  // Starting another core would take a promise, so a crashed one gets back the memory that it started with.
  const pristine = new Uint8Array(core.memory.buffer).slice();
  let held: Held | undefined;

  function guarded<Value>(job: () => Value): Value {
    try {
      return job();
    } catch (thrown) {
      const error = core.explain(thrown);
      if (isFatal(error)) {
        held = undefined;
        new Uint8Array(core.memory.buffer).set(pristine);
      }
      throw reviveError(error);
    }
  }

  return {
    use: (job) =>
      guarded(() => {
        held ??= create(core);
        return job(held);
      }),
    drop: () =>
      guarded(() => {
        held?.delete();
        held = undefined;
      }),
  };
}

/** Starts a core on the calling thread, for the one object that is then given to it. It goes when that is collected. */
export async function startLocalCore(
  options: HostOptions = {},
): Promise<<Held extends Handle>(create: (core: LocalCore) => Held) => LocalObject<Held>> {
  const core = await instantiateHere(options);
  return (create) => hold(core, create);
}
