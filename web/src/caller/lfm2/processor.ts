import { VisionError } from "../../shared/errors.js";
import type { Lfm2VlConfig, Lfm2VlInputs, Lfm2VlLayout, Lfm2VlSettings } from "../../shared/lfm2-types.js";
import type { Planner } from "../../shared/local-core.js";
import { asyncDispose } from "../../shared/platform.js";
import type {
  AlphaOptions,
  FetchOptions,
  FileSource,
  HostOptions,
  ImageSource,
  RgbaPixels,
} from "../../shared/types.js";
import { type LocalObject, startLocalCore } from "../host/local-object.js";
import { withRoomFor } from "../loading/waiting-images.js";
import { checkOptions } from "../options/check.js";
import { ALPHA_RULES, FETCH_RULES, HOST_RULES } from "../options/rules.js";
import { isCount, MOST_TILES, readSettings } from "./config.js";
import { PictureClient } from "./picture-client.js";

const IMAGE_TOKEN = "<image>";

type PictureOptions = AlphaOptions & Pick<FetchOptions, "signal">;

const PICTURE_RULES = { ...ALPHA_RULES, signal: FETCH_RULES.signal };

function isLayout(layout: Lfm2VlLayout | undefined): boolean {
  const sides = [layout?.columns, layout?.rows].every((side) => isCount(side, MOST_TILES));
  return sides && isCount(layout?.preview?.width) && isCount(layout?.preview?.height);
}

/** Prepares pictures and prompts for LFM2-VL and LFM2.5-VL models, exactly as Transformers does. */
export class Lfm2VlProcessor {
  readonly settings: Readonly<Lfm2VlSettings>;
  // Functions keep these out of reach of reactive proxies, such as Vue's.
  private readonly plan: <Value>(job: (planner: Planner) => Value) => Value;
  private readonly pictures: () => PictureClient;

  private constructor(settings: Lfm2VlSettings, planner: LocalObject<Planner>, hostOptions: HostOptions) {
    const pictures = new PictureClient(settings, hostOptions);
    this.settings = Object.freeze(settings);
    this.plan = planner.use;
    this.pictures = () => pictures;
  }

  /**
   * @param config The model's `processor_config.json` or `preprocessor_config.json`, or an object with its keys.
   * The defaults are LFM2.5-VL's.
   */
  static async create(
    config: Lfm2VlConfig | FileSource = {},
    given?: HostOptions & FetchOptions,
  ): Promise<Lfm2VlProcessor> {
    const options = checkOptions(given, { ...HOST_RULES, ...FETCH_RULES });
    const hostOptions = { worker: options.worker, assetsUrl: options.assetsUrl };
    const [settings, hold] = await Promise.all([readSettings(config, options), startLocalCore(hostOptions)]);
    options.signal?.throwIfAborted();
    const planner = hold((core) => new core.Lfm2Planner(settings));
    planner.use(() => {}); // the core checks the settings
    return new Lfm2VlProcessor(settings, planner, hostOptions);
  }

  /** The grid and the token count for a picture of this size. */
  layout(width: number, height: number): Lfm2VlLayout {
    if (!isCount(width) || !isCount(height)) {
      throw new VisionError(
        "invalid-option",
        `A size is two whole numbers from 1 up. This is ${width}x${height}.`,
      );
    }
    return this.plan((planner) => planner.layout(width, height));
  }

  /** The vision encoder's three inputs, for all the pictures of a prompt. */
  async process(
    images: ImageSource | readonly ImageSource[],
    options?: PictureOptions,
  ): Promise<Lfm2VlInputs> {
    const { signal, alpha } = checkOptions(options, PICTURE_RULES);
    const list = Array.isArray(images) ? images : [images as ImageSource];
    return withRoomFor(list, () => this.pictures().inputs(list, signal, alpha));
  }

  /** What the model sees of a picture: its tiles row by row, then its preview. */
  async views(image: ImageSource, options?: PictureOptions): Promise<RgbaPixels[]> {
    const { signal, alpha } = checkOptions(options, PICTURE_RULES);
    return withRoomFor([image], () => this.pictures().views(image, signal, alpha));
  }

  /** Replaces each `<image>` in `text` with its picture's image, row, column and thumbnail tokens. */
  expandPrompt(text: string, layouts: Lfm2VlLayout | readonly Lfm2VlLayout[]): string {
    const all = [layouts].flat();
    if (typeof text !== "string" || !all.every(isLayout)) {
      throw new VisionError(
        "invalid-option",
        "`expandPrompt` takes a string, and layouts from `layout` or `process`.",
      );
    }
    const [start = "", ...rest] = text.split(IMAGE_TOKEN);
    if (rest.length !== all.length) {
      throw new VisionError(
        "prompt-image-count",
        `The prompt has ${rest.length} ${IMAGE_TOKEN} token(s) for ${all.length} image(s). Write one where each image belongs.`,
      );
    }
    return (
      start +
      all.map((layout, index) => this.plan((planner) => planner.promptText(layout)) + rest[index]).join("")
    );
  }

  /** Stops the worker. `layout` and `expandPrompt` work on. */
  async dispose(): Promise<void> {
    this.pictures().close();
  }

  [asyncDispose](): Promise<void> {
    return this.dispose();
  }
}
