import { type Lfm2VlLayout, Lfm2VlProcessor, loadImage, type RgbaPixels, type Size } from "../../index.js";
import { defineCommand, UsageError } from "../command.js";
import { ON_THIS_THREAD } from "../model-flags.js";
import { openPictureFolder, type WritePicture } from "../output-files.js";
import { printJson, printLines, table } from "../terminal.js";

const sizeText = ({ width, height }: Size) => `${width}x${height}`;

function describe(
  size: Size,
  { columns, rows, preview, tokens }: Lfm2VlLayout,
  { settings }: Lfm2VlProcessor,
): string[] {
  const tile = sizeText({ width: settings.tile_size, height: settings.tile_size });
  const tiled = [
    ["grid", `${columns}x${rows} tiles of ${tile}`],
    ["preview", settings.use_thumbnail ? sizeText(preview) : "none"],
  ];
  const views =
    columns * rows > 1
      ? tiled
      : [
          ["grid", "none"],
          ["view", sizeText(preview)],
        ];
  return table([["image", sizeText(size)], ...views, ["tokens", String(tokens)]]);
}

async function writeViews(
  views: RgbaPixels[],
  { columns, rows }: Lfm2VlLayout,
  write: WritePicture,
): Promise<string[]> {
  const nameOf = (index: number) => {
    if (columns * rows === 1) return "view";
    return index < columns * rows
      ? `row_${Math.floor(index / columns) + 1}_col_${(index % columns) + 1}`
      : "preview";
  };
  return Promise.all(views.map((pixels, index) => write({ name: nameOf(index), format: "png", pixels })));
}

export const tiles = defineCommand({
  summary: "print how LFM2-VL tiles a picture, and its tokens",
  help: `Usage: saccade tiles IMAGE|WxH [--config FILE] [--json] [--out DIR]

Prints the LFM2-VL layout of a picture, or of a size such as 1024x768. The grid is columns x rows.

  --config FILE  the model's processor_config.json or preprocessor_config.json (default: LFM2.5-VL's settings)
  --json         print JSON
  -o, --out DIR  write each view there as a PNG, exactly as the model sees it`,
  flags: { config: { type: "string" }, json: { type: "boolean" }, out: { type: "string", short: "o" } },
  async run([source, ...extra], { config, json, out }) {
    if (!source || extra.length > 0) throw new UsageError("Name one image, or a size such as 1024x768.");
    const sides = /^(\d+)[x×](\d+)$/i.exec(source);
    if (sides && out !== undefined) throw new UsageError("--out needs an image, not a size.");
    const processor = await Lfm2VlProcessor.create(config, ON_THIS_THREAD);
    const image = sides ? undefined : await loadImage(source, { ...ON_THIS_THREAD, alpha: "ignore" });
    const { width, height } = image ?? { width: Number(sides?.[1]), height: Number(sides?.[2]) };
    const layout = processor.layout(width, height);
    const files =
      image && out !== undefined
        ? await writeViews(await processor.views(image), layout, await openPictureFolder(out, [source]))
        : undefined;
    await processor.dispose();
    if (json) printJson({ width, height, ...layout, files });
    else
      printLines([
        ...describe({ width, height }, layout, processor),
        ...(files ?? []).map((file) => `wrote ${file}`),
      ]);
    return 0;
  },
});
