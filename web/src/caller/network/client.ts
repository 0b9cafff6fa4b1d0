import { abortable } from "../../shared/abort.js";
import type { Methods, ModelJob, NetworkInput } from "../../shared/jobs.js";
import type { AlphaOptions, ImageSource, Profile, Session, Tensor, TensorInfo } from "../../shared/types.js";
import type { Host } from "../host/host.js";
import { sendImages, toPayload } from "../loading/image-source.js";
import { SpareBuffer } from "../loading/spare-buffer.js";
import { canBeReadLater, Readers, withRoomFor } from "../loading/waiting-images.js";
import { updatedSession } from "../tasks/load-model.js";
import { checkTensors, copyTensor, isPicture } from "./tensors.js";

export interface RunOptions extends AlphaOptions {
  signal?: AbortSignal;
}

export type Opened = Exclude<ReturnType<Methods["loadNetwork"]>, { needs: unknown }>;

/** The caller's side of a network that is loaded in a runtime. */
export class NetworkClient {
  session: Session;
  private readonly inputs: TensorInfo[];
  private readonly outputs: TensorInfo[];
  private readonly host: Host;
  private readonly alpha: AlphaOptions["alpha"];
  /** One for each input. */
  private readonly spares: SpareBuffer[] = [];
  private readonly readers = new Readers();

  constructor(host: Host, job: ModelJob, { inputs, outputs, session }: Opened, { alpha }: AlphaOptions) {
    host.restore = (connection) => connection.call("loadNetwork", job);
    this.host = host;
    this.inputs = inputs;
    this.outputs = outputs;
    this.session = session;
    this.alpha = alpha;
  }

  async run(given: unknown, options: RunOptions): Promise<Record<string, Tensor>> {
    const { signal } = options;
    const { outputs, spares, running } = await this.send(given, options, (input, transfer) =>
      this.host.call("runNetwork", input, { transfer, signal }),
    );
    for (const [index, buffer] of spares.entries()) this.spareFor(index).keep(buffer);
    this.session = updatedSession(this.session, running);
    return Object.fromEntries(this.outputs.map(({ name }, index) => [name, outputs[index] as Tensor]));
  }

  profile(given: unknown, options: RunOptions): Promise<Profile> {
    const { signal } = options;
    return this.send(given, options, (input, transfer) =>
      this.host.call("profileNetwork", input, { transfer, signal }),
    );
  }

  dispose(): void {
    this.spares.length = 0;
    this.host.close();
  }

  private spareFor(index: number): SpareBuffer {
    this.spares[index] ??= new SpareBuffer();
    return this.spares[index];
  }

  /** Copies what the caller might overwrite before it first waits. A file is read in its turn. */
  private send<Answer>(
    given: unknown,
    { signal, alpha = this.alpha }: RunOptions,
    call: (input: NetworkInput, transfer: Transferable[]) => Promise<Answer>,
  ): Promise<Answer> {
    signal?.throwIfAborted();
    if (!isPicture(given)) {
      const tensors = checkTensors(this.inputs, given);
      return withRoomFor(tensors, () => {
        const copies = tensors.map((tensor, index) => copyTensor(tensor, this.spareFor(index).allocate));
        return call(
          copies,
          copies.map(({ bytes }) => bytes.buffer),
        );
      });
    }
    const image = given as ImageSource;
    return withRoomFor([image], async () => {
      const leave = canBeReadLater(image) ? await this.readers.enter(signal) : undefined;
      try {
        const { allocate } = this.spareFor(0);
        const payload = await abortable(toPayload(image, { signal, alpha, allocate }), signal);
        return await sendImages([payload], (transfer) => call(payload, transfer));
      } finally {
        leave?.();
      }
    });
  }
}
