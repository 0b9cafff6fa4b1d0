import { isFatal, reviveError, type VisionError } from "../../shared/errors.js";
import type { Answer, Arguments, Method, Reply, Request } from "../../shared/protocol.js";
import { canStartWorkers } from "../../shared/start-worker.js";
import type { HostOptions, Progress } from "../../shared/types.js";
import { type Channel, openChannel, runtimeUrl } from "./channel.js";
import { compileCore } from "./compile-core.js";

export interface CallOptions {
  transfer?: Transferable[];
  signal?: AbortSignal | undefined;
  onProgress?: ((progress: Progress) => void) | undefined;
}

export interface ConnectionOptions extends HostOptions {
  threads?: number;
}

interface Pending {
  progress?(progress: Progress): void;
  resolve(value: never): void;
  reject(error: unknown): void;
}

/** One runtime, from its start to its end. It takes one call at a time. */
export class Connection {
  /** Set once this can take no more calls. */
  failure: VisionError | undefined;
  private pending: Pending | undefined;
  private readonly channel: Promise<Channel>;
  private readonly ready: Promise<void>;

  constructor(options: ConnectionOptions) {
    const { threads = 1 } = options;
    this.channel = openChannel(options, {
      onReply: (reply) => this.receive(reply),
      onDeath: (error) => this.close(error),
    });
    this.ready = this.setUp(canStartWorkers() ? threads : 1, options).catch((error) => this.close(error));
  }

  async call<Name extends Method>(
    method: Name,
    args: Arguments<Name>,
    options: CallOptions = {},
  ): Promise<Answer<Name>> {
    await this.ready;
    if (this.failure) throw this.failure;
    const channel = await this.channel;
    const { transfer, signal, onProgress } = options;
    signal?.throwIfAborted();
    const abort = () => channel.send({ type: "abort" });
    signal?.addEventListener("abort", abort);
    // What `onProgress` throws ends the call as an abort does, and is its outcome.
    const thrown: unknown[] = [];
    const progress = (update: Progress) => {
      try {
        onProgress?.(update);
      } catch (error) {
        thrown.push(error);
        abort();
      }
    };
    const [outcome] = await Promise.allSettled([
      this.exchange<Answer<Name>>(channel, { type: "call", method, args }, transfer, progress),
    ]);
    signal?.removeEventListener("abort", abort);
    if (thrown.length > 0) throw thrown[0];
    if (outcome.status === "rejected") throw outcome.reason;
    return outcome.value;
  }

  close(reason: VisionError): void {
    if (this.failure) return;
    this.failure = reason;
    this.pending?.reject(reason);
    this.channel.then((channel) => channel.close()).catch(() => {});
  }

  private async setUp(threads: number, options: HostOptions): Promise<void> {
    const [channel, core] = await Promise.all([this.channel, compileCore(threads > 1, options)]);
    const setup = { core, threads, runtimeUrl: runtimeUrl(options) };
    const started = await this.exchange<boolean>(channel, { type: "setup", setup });
    if (!started) await this.setUp(1, options);
  }

  private exchange<Value>(
    channel: Channel,
    request: Request,
    transfer?: Transferable[],
    progress?: Pending["progress"],
  ): Promise<Value> {
    return new Promise<Value>((resolve, reject) => {
      if (this.failure) throw this.failure;
      this.pending = { progress, resolve, reject };
      channel.send(request, transfer);
    }).finally(() => {
      this.pending = undefined;
    });
  }

  private receive(reply: Reply): void {
    if (reply.type === "progress") this.pending?.progress?.(reply.progress);
    else if (reply.type === "answer") this.pending?.resolve(reply.value as never);
    else if (isFatal(reply.error)) this.close(reviveError(reply.error));
    else this.pending?.reject(reviveError(reply.error));
  }
}
