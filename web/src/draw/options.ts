// These come from the main entry point, so that the errors are of its classes.

import type { Rules } from "../caller/options/check.js";
import { checkOptions, rule } from "../index.js";
import { classOf } from "../shared/platform.js";
import type { DrawOptions } from "./types.js";

const DRAW_RULES: Rules<DrawOptions> = {
  over: rule("an img, a video or a canvas", (value) =>
    /^HTML(Image|Video|Canvas)Element$/.test(classOf(value)),
  ),
  mirror: rule("true or false", (value) => typeof value === "boolean"),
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

export function checkDrawOptions(options: DrawOptions | undefined): DrawOptions {
  return checkOptions(options, DRAW_RULES);
}
