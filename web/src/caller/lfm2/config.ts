// From a model's processor config to checked settings.
import { ModelLoadError, messageOf, naming } from "../../shared/errors.js";
import type { Lfm2VlConfig, Lfm2VlSettings } from "../../shared/lfm2-types.js";
import { classOf } from "../../shared/platform.js";
import type { FetchOptions, FileSource } from "../../shared/types.js";
import { isFileSource } from "../loading/file-source.js";
import { looksLikeHtml, readTextFile } from "../loading/text-file.js";

type Rule = [wanted: string, accepts: (value: unknown) => boolean];

export function isCount(value: unknown, most = Number.MAX_SAFE_INTEGER): boolean {
  return Number.isInteger(value) && (value as number) >= 1 && (value as number) <= most;
}

export const MOST_TILES = 256;

const isPositive = (value: unknown) => Number.isFinite(value) && (value as number) > 0;
const count = (most: number): Rule => [`a whole number from 1 to ${most}`, (value) => isCount(value, most)];
const oneOf = (...values: unknown[]): Rule => [
  values.map((value) => JSON.stringify(value)).join(" or "),
  (value) => values.includes(value),
];
const perChannel = (wanted: string, accepts: Rule[1]): Rule => [
  `one or three ${wanted}`,
  (value) => accepts(value) || (Array.isArray(value) && value.length === 3 && value.every(accepts)),
];
const flag = oneOf(true, false);
const positive: Rule = ["a positive number", isPositive];

const SETTINGS: { [Key in keyof Lfm2VlSettings]: [byDefault: Lfm2VlSettings[Key], rule: Rule] } = {
  encoder_patch_size: [16, count(128)],
  downsample_factor: [2, count(16)],
  tile_size: [512, count(8192)],
  do_image_splitting: [true, flag],
  min_tiles: [2, count(MOST_TILES)],
  max_tiles: [10, count(MOST_TILES)],
  use_thumbnail: [true, flag],
  min_image_tokens: [64, count(65536)],
  max_image_tokens: [256, count(65536)],
  max_pixels_tolerance: [2, positive],
  resample: [2, ["2 (bilinear) or 3 (bicubic)", oneOf(2, 3)[1]]],
  do_rescale: [true, flag],
  rescale_factor: [1 / 255, positive],
  do_normalize: [true, flag],
  image_mean: [0.5, perChannel("numbers", Number.isFinite)],
  image_std: [0.5, perChannel("positive numbers", isPositive)],
  use_image_special_tokens: [true, flag],
};

const RULES = new Map<string, Rule>([
  ...Object.entries(SETTINGS).map(([key, [, rule]]): [string, Rule] => [key, rule]),
  ["do_pad", oneOf(true)],
  ["image_processor_type", oneOf("Lfm2VlImageProcessor", "Lfm2VlImageProcessorFast")],
  ["processor_class", oneOf("Lfm2VlProcessor")],
]);

// These change nothing that Transformers' LFM2-VL processor gives for an RGB picture.
const IGNORED = new Set(
  (
    "auto_map chat_template crop_size data_format default_to_square device disable_grouping do_center_crop " +
    "do_convert_rgb do_resize input_data_format max_num_patches pad_size patch_size return_row_col_info " +
    "return_tensors size"
  ).split(" "),
);

function refuse(problem: string): never {
  throw new ModelLoadError("config-unsupported", problem);
}

function toSettings(config: unknown): Lfm2VlSettings {
  const { image_processor: nested, ...outer } = (config ?? {}) as Lfm2VlConfig;
  if (classOf(config) !== "Object" || classOf(nested ?? {}) !== "Object") {
    throw new ModelLoadError("config-invalid", "A processor config must be an object of settings.");
  }
  const given = { ...outer, ...(nested as Lfm2VlConfig) };
  const chosen = Object.fromEntries(
    Object.entries(SETTINGS).map(([key, [byDefault]]) => [key, given[key] ?? byDefault]),
  );
  for (const [key, value] of Object.entries(given)) {
    if (value === null || value === undefined || IGNORED.has(key)) continue;
    const [wanted, accepts] =
      RULES.get(key) ?? refuse(`${JSON.stringify(key)} is no setting of the LFM2-VL processor.`);
    if (!accepts(value)) refuse(`\`${key}\` is ${JSON.stringify(value)}, and must be ${wanted}.`);
  }
  // LFM2-VL has both files, and reading the wrong one would silently give LFM2.5-VL's filter.
  if (given.processor_class && !given.image_processor_type && !given.resample) {
    refuse("It holds no image settings. This model keeps them in preprocessor_config.json: pass that file.");
  }

  // Through JSON, because a reactive proxy cannot be sent to a worker.
  const settings = JSON.parse(JSON.stringify(chosen)) as Lfm2VlSettings;
  if (settings.do_image_splitting) {
    if (settings.min_tiles > settings.max_tiles) refuse("`min_tiles` must not be above `max_tiles`.");
    if (settings.tile_size % settings.encoder_patch_size)
      refuse("`tile_size` must be a multiple of `encoder_patch_size`.");
  }
  return settings;
}

function parse(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (cause) {
    const problem = looksLikeHtml(text)
      ? "It is an HTML page. Check the URL."
      : `It is not JSON: ${messageOf(cause)}`;
    throw new ModelLoadError("config-invalid", problem, { cause });
  }
}

function parseSettings(text: string, name: string): Lfm2VlSettings {
  try {
    return toSettings(parse(text));
  } catch (error) {
    throw naming(name, error);
  }
}

export async function readSettings(
  config: Lfm2VlConfig | FileSource,
  options: FetchOptions,
): Promise<Lfm2VlSettings> {
  if (!isFileSource(config)) return toSettings(config);
  return readTextFile(config, { option: "config", code: "config-invalid", parse: parseSettings }, options);
}
