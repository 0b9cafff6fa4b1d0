import { abortable } from "../../shared/abort.js";
import { VisionError } from "../../shared/errors.js";
import { nextTask } from "../../shared/next-task.js";
import { requirePlatform } from "../../shared/platform.js";
import type { Answer, Arguments, Method } from "../../shared/protocol.js";
import { runsInWorker } from "../../shared/start-worker.js";
import { type CallOptions, Connection, type ConnectionOptions } from "./connection.js";

const disposedError = () => new VisionError("disposed", "It has been disposed. Create a new one.");

/** A worker is never collected, so it is stopped once its idle host has been. */
const idleHosts = new FinalizationRegistry<Connection>((connection) => connection.close(disposedError()));

/** Runs calls in order on a runtime, in a worker or on this thread, and starts a new runtime if that one fails. */
export class Host {
  /** Brings a new runtime to the state of the one that it replaces. */
  restore: ((connection: Connection) => Promise<unknown>) | undefined;
  private connection: Connection;
  private queue: Promise<unknown> = Promise.resolve();
  private readonly closed = new AbortController();
  private readonly options: ConnectionOptions;

  /** The runtime starts at once, so that it loads while the caller downloads something for it. */
  constructor(options: ConnectionOptions) {
    requirePlatform();
    this.options = options;
    this.connection = new Connection(options);
  }

  call<Name extends Method>(
    method: Name,
    args: Arguments<Name>,
    options: CallOptions = {},
  ): Promise<Answer<Name>> {
    const liveAtCall = this.connection.failure ? undefined : this.connection;
    const turn = this.queue.then(async () => {
      // On the caller's thread, a run of calls would otherwise keep its timers, aborts and requests waiting.
      if (!runsInWorker(this.options)) await nextTask();
      this.closed.signal.throwIfAborted();
      options.signal?.throwIfAborted();
      if (liveAtCall?.failure?.code === "worker-died") throw liveAtCall.failure;
      idleHosts.unregister(this);
      try {
        if (this.connection.failure) await this.restart();
        return await this.connection.call(method, args, options);
      } finally {
        idleHosts.register(this, this.connection, this);
      }
    });
    this.queue = turn.then(
      () => {},
      () => {},
    );
    return abortable(turn as Promise<Answer<Name>>, options.signal);
  }

  /** Rejects every call that has not finished, and all later ones. */
  close(): void {
    const reason = disposedError();
    this.closed.abort(reason);
    this.connection.close(reason);
  }

  private async restart(): Promise<void> {
    this.connection = new Connection(this.options);
    try {
      await this.restore?.(this.connection);
    } catch (error) {
      this.connection.close(error as VisionError);
      throw error;
    }
  }
}

/** Gives `use` a runtime of its own, for a job that keeps nothing. */
export async function withHost<Value>(
  options: ConnectionOptions,
  use: (host: Host) => Promise<Value>,
): Promise<Value> {
  const host = new Host(options);
  try {
    return await use(host);
  } finally {
    host.close();
  }
}
