import type { Size } from "./types.js";

/** The keys of Transformers' `Lfm2VlImageProcessor`, as a model's processor config spells them. */
export interface Lfm2VlSettings {
  encoder_patch_size: number;
  downsample_factor: number;
  tile_size: number;
  do_image_splitting: boolean;
  min_tiles: number;
  max_tiles: number;
  use_thumbnail: boolean;
  min_image_tokens: number;
  max_image_tokens: number;
  max_pixels_tolerance: number;
  /** Pillow's number for the filter: 2 is bilinear, 3 bicubic. */
  resample: number;
  do_rescale: boolean;
  rescale_factor: number;
  do_normalize: boolean;
  image_mean: number | readonly number[];
  image_std: number | readonly number[];
  use_image_special_tokens: boolean;
}

/** Some settings, or a parsed `processor_config.json` or `preprocessor_config.json`. */
export type Lfm2VlConfig = { readonly [Key in keyof Lfm2VlSettings]?: Lfm2VlSettings[Key] | null } & {
  readonly [key: string]: unknown;
};

export interface Lfm2VlLayout {
  /** 1 by 1 when the picture is not tiled. */
  columns: number;
  rows: number;
  /** The size of the thumbnail, or of the single view. */
  preview: Size;
  /** What the picture takes of the prompt, with its marker tokens. */
  tokens: number;
}

export interface Lfm2VlTensor<Data> {
  data: Data;
  dims: number[];
}

/** The vision encoder's inputs. The first axis counts the views of all pictures, in order. */
export interface Lfm2VlInputs {
  /** `[views, patches, patch size² × 3]` */
  pixelValues: Lfm2VlTensor<Float32Array<ArrayBuffer>>;
  /** `[views, patches]`: 1 for a real patch, 0 for padding. */
  pixelAttentionMask: Lfm2VlTensor<BigInt64Array<ArrayBuffer>>;
  /** `[views, 2]`: each view's height and width, in patches. */
  spatialShapes: Lfm2VlTensor<BigInt64Array<ArrayBuffer>>;
  /** One for each picture, for `expandPrompt`. */
  layouts: Lfm2VlLayout[];
}
