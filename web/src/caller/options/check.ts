// Checks an object of options against a table of rules, and copies it to plain values: a proxy, such as Vue's,
// cannot be sent to a worker.
import { VisionError } from "../../shared/errors.js";
import { classOf } from "../../shared/platform.js";

/** Gives a plain copy of a value, or throws. */
export type Rule = (value: unknown, name: string) => unknown;

export type Rules<Options> = { readonly [Name in keyof Options]-?: Rule };

function show(value: unknown): string {
  if (typeof value === "string")
    return JSON.stringify(value.length > 60 ? `${value.slice(0, 60)}...` : value);
  if (Array.isArray(value) && value.length <= 8 && !value.some(Array.isArray))
    return `[${value.map(show).join(", ")}]`;
  return Object(value) === value ? `a value of type ${classOf(value)}` : String(value);
}

export function refuseOption(name: string, value: unknown, expected: string): never {
  throw new VisionError("invalid-option", `\`${name}\` must be ${expected}, not ${show(value)}.`);
}

// What Python's toolkits call our options, where that is more than another way to join the words.
const OUR_NAMES = new Map(
  Object.entries({
    conf: "confThreshold",
    confidence: "confThreshold",
    threshold: "confThreshold",
    scorethreshold: "confThreshold",
    confthres: "confThreshold",
    iou: "iouThreshold",
    iouthres: "iouThreshold",
    imgsz: "inputSize",
    maxdet: "maxDetections",
    agnosticnms: "agnostic",
    names: "labels",
    device: "providers",
    tracker: "track",
  }),
);

// Options that are often given to the wrong call.
const CALLS = new Map(
  Object.entries({
    "create()":
      "labels inputSize family task resize colorOrder pixelRange mean std engine providers threads worker",
    "stream()": "track maxFps workers keepFrame",
  }).flatMap(([call, names]) => names.split(" ").map((name) => [name, call])),
);

function refuseUnknown(name: string, known: string[], prefix: string): never {
  const spelling = name.replace(/[_-]/g, "").toLowerCase();
  const meant =
    [...known, ...CALLS.keys()].find((ours) => ours.toLowerCase() === spelling) ??
    OUR_NAMES.get(spelling) ??
    "";
  const advice = known.includes(meant)
    ? `Use \`${prefix}${meant}\`.`
    : CALLS.has(meant) && !prefix
      ? `\`${meant}\` is an option of ${CALLS.get(meant)}.`
      : `The options are ${known.join(", ")}.`;
  throw new VisionError("invalid-option", `There is no option \`${prefix}${name}\` here. ${advice}`);
}

/** An option that is undefined or null counts as not given. `parent` is the option that holds these ones. */
export function checkOptions<Options extends object>(
  options: Options | undefined,
  rules: Rules<Options>,
  parent?: string,
): Options {
  if (options === undefined) return {} as Options;
  if (classOf(options) !== "Object") refuseOption(parent ?? "options", options, "an object");
  const given = options as Record<string, unknown>;
  const prefix = parent ? `${parent}.` : "";
  for (const name in given) {
    if (!Object.hasOwn(rules, name) && given[name] !== undefined)
      refuseUnknown(name, Object.keys(rules), prefix);
  }
  const checked: Record<string, unknown> = {};
  for (const [name, rule] of Object.entries<Rule>(rules)) {
    const value = given[name];
    if (value !== undefined && value !== null) checked[name] = rule(value, prefix + name);
  }
  return checked as Options;
}

export function rule<Value>(expected: string, accepts: (value: Value) => boolean): Rule {
  return (value, name) => (accepts(value as Value) ? value : refuseOption(name, value, expected));
}

export const flag = rule("true or false", (value) => typeof value === "boolean");
export const text = rule("a string", (value) => typeof value === "string");
export const callback = rule("a function", (value) => typeof value === "function");
export const finite = rule("a number", Number.isFinite);
export const positive = rule("a number above 0", (value: number) => Number.isFinite(value) && value > 0);
export const share = rule(
  "a number from 0 to 1",
  (value) => typeof value === "number" && value >= 0 && value <= 1,
);

export function wholeNumber(least: number, most: number): Rule {
  return rule(
    `a whole number from ${least} to ${most}`,
    (value: number) => Number.isInteger(value) && value >= least && value <= most,
  );
}

const MAX_INT = 2 ** 31 - 1;

/** Infinity stands for no limit. */
export const limit: Rule = (value, name) =>
  value === Number.POSITIVE_INFINITY ? MAX_INT : wholeNumber(1, MAX_INT)(value, name);

export function oneOf(...allowed: string[]): Rule {
  return rule(`one of ${allowed.map(show).join(", ")}`, (value: string) => allowed.includes(value));
}

/** A typed array counts as an array. */
export function listOf(item: Rule, expected: string, fits = (_length: number) => true): Rule {
  return (value, name) => {
    const isList = Array.isArray(value) || ArrayBuffer.isView(value);
    const items = isList ? Array.from(value as unknown[]) : undefined;
    return items && fits(items.length)
      ? items.map((entry) => item(entry, name))
      : refuseOption(name, value, expected);
  };
}

export function nested<Options extends object>(rules: Rules<Options>): Rule {
  return (value, name) => checkOptions(value as Options, rules, name);
}
