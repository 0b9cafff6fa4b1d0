import { ImageLoadError, VisionError } from "../../shared/errors.js";
import { namingImage } from "../../shared/image-errors.js";
import type { Lfm2VlInputs, Lfm2VlSettings } from "../../shared/lfm2-types.js";
import type { AlphaOptions, HostOptions, ImageSource, RgbaPixels } from "../../shared/types.js";
import { Host } from "../host/host.js";
import { discardAll, sendImages, toPayload } from "../loading/image-source.js";
import { SpareBuffer } from "../loading/spare-buffer.js";

// Transformers drops the alpha of a file that it loads.
const DEFAULT_ALPHA = "ignore";

/** Sends pictures to service.ts. The first one starts the worker, so an app that only counts tokens has none. */
export class PictureClient {
  private readonly settings: Lfm2VlSettings;
  private readonly options: HostOptions;
  private host: Host | undefined;
  private closed = false;
  private readonly spare = new SpareBuffer();

  constructor(settings: Lfm2VlSettings, options: HostOptions) {
    this.settings = settings;
    this.options = options;
  }

  async inputs(
    sources: ImageSource[],
    signal: AbortSignal | undefined,
    alpha: AlphaOptions["alpha"] = DEFAULT_ALPHA,
  ): Promise<Lfm2VlInputs> {
    if (sources.length === 0)
      throw new ImageLoadError("image-invalid", "`process` needs at least one image.");
    const copies = sources.map((source, index) =>
      toPayload(source, { signal, alpha, allocate: this.spare.allocate }).catch((error) => {
        throw namingImage(index, sources.length, error);
      }),
    );
    const images = await Promise.all(copies).catch((error) => {
      discardAll(copies);
      throw error;
    });
    const job = { settings: this.settings, images };
    const { inputs, spare } = await sendImages(images, (transfer) =>
      this.open().call("lfm2Inputs", job, { transfer, signal }),
    );
    this.spare.keep(spare);
    return inputs;
  }

  async views(
    source: ImageSource,
    signal: AbortSignal | undefined,
    alpha: AlphaOptions["alpha"] = DEFAULT_ALPHA,
  ): Promise<RgbaPixels[]> {
    const job = { settings: this.settings, payload: await toPayload(source, { signal, alpha }) };
    return sendImages([job.payload], (transfer) => this.open().call("lfm2Views", job, { transfer, signal }));
  }

  close(): void {
    this.closed = true;
    this.spare.drop();
    this.host?.close();
  }

  private open(): Host {
    if (this.closed) throw new VisionError("disposed", "The processor has been disposed. Create a new one.");
    this.host ??= new Host(this.options);
    return this.host;
  }
}
