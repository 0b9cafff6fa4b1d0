import type { DrawOptions } from "../draw/types.js";
import { classOf } from "../platform.js";
import { checkOptions, flag, type Rules, rule } from "./check.js";

const DRAW_RULES: Rules<DrawOptions> = {
  over: rule("an img, a video or a canvas", (value) =>
    /^HTML(Image|Video|Canvas)Element$/.test(classOf(value)),
  ),
  mirror: flag,
  colors: rule(
    "a list of CSS colours, or one for each class name",
    (value: object) =>
      /^(Array|Object)$/.test(classOf(value)) &&
      Object.values(value).every((color) => typeof color === "string"),
  ),
  label: rule(
    "true, false or a function",
    (value) => typeof value === "boolean" || typeof value === "function",
  ),
};

/** `draw` takes this from the main entry point, so that its errors are of that one's classes. @internal */
export function checkDrawOptions(options: DrawOptions | undefined): DrawOptions {
  return checkOptions(options, DRAW_RULES);
}
