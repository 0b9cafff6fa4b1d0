// Label lists, sidecars and processor configs, as editors and shells really save them.
import {
  DetectClassify,
  Detector,
  fuseDetectClassify,
  inspectModel,
  Lfm2VlProcessor,
  VisionError,
} from "saccade-vision";
import { describe, expect, test } from "vitest";
import { colourClassifier } from "../support/colour-classifier.js";
import { placement, projectFile } from "../support/env.js";
import { rejection } from "../support/sample.js";
import { COLOUR_SIDECAR, colourMeans, withZip } from "../support/tflite.js";
import { tinyDetector } from "../support/tiny-models.js";

const utf8 = (text) => new TextEncoder().encode(text);
const json = (value) => JSON.stringify(value, null, 2);
const NAMES = Object.values(COLOUR_SIDECAR.names);

const SAVED_AS = {
  "no last newline": (text) => text,
  "a byte-order mark": (text) => `\uFEFF${text}\n`,
  CRLF: (text) => `${text}\n`.replaceAll("\n", "\r\n"),
  "CRLF translated twice": (text) => `${text}\n`.replaceAll("\n", "\r\r\n"),
  CR: (text) => `${text}\n`.replaceAll("\n", "\r"),
  "blank last lines": (text) => `${text}\n\n \n`,
  "trailing spaces": (text) => `${text}\n`.replaceAll("\n", " \t\n"),
  "all that Notepad does": (text) => `\uFEFF${text}\n\n`.replaceAll("\n", "\r\n"),
};

const ENCODED_AS = {
  "UTF-16": (text) => new Uint8Array(Uint16Array.from(`\uFEFF${text}`, (unit) => unit.charCodeAt(0)).buffer),
  "UTF-16 without a byte-order mark": (text) =>
    new Uint8Array(Uint16Array.from(text.replace(/[ü青]/g, "u"), (unit) => unit.charCodeAt(0)).buffer),
  "Windows-1252": (text) => Uint8Array.from(text.replace("青", "é"), (unit) => unit.charCodeAt(0)),
};

async function labelsOf(labels) {
  const detector = await Detector.create(tinyDetector({ classes: 3 }), { ...placement, labels });
  await detector.dispose();
  return detector.labels;
}

const namesOf = async (model, sidecar) =>
  Object.values((await inspectModel(model, { ...placement, sidecar })).names);
const given = (name) => (bytes) => labelsOf(new File([bytes], name));
const zipped = (name) => (bytes) => namesOf(withZip(colourMeans(), name, bytes));

async function configured(bytes) {
  const processor = await Lfm2VlProcessor.create(new File([bytes], "config.json"), placement);
  return processor.settings.max_tiles;
}

// The file's name, its clean text, what reads it, and what that must give.
const FILES = [
  ["labels.txt", NAMES.join("\n"), given("labels.txt"), NAMES],
  ["numbered.txt", NAMES.map((name, id) => `${id} ${name}`).join("\n"), given("numbered.txt"), NAMES],
  ["data.yaml", `train: ../images\nnames:\n  - ${NAMES.join("\n  - ")}`, given("data.yaml"), NAMES],
  ["dict.txt", "{0: 'red',\n 1: 'grün',\n 2: '青'}", given("dict.txt"), NAMES],
  ["list.json", json(NAMES), given("list.json"), NAMES],
  ["map.names", json(COLOUR_SIDECAR.names), given("map.names"), NAMES],
  [
    "side.json",
    json(COLOUR_SIDECAR),
    (bytes) => namesOf(colourMeans(), new File([bytes], "side.json")),
    NAMES,
  ],
  ["metadata.json", json(COLOUR_SIDECAR), zipped("metadata.json"), NAMES],
  ["zipped_labels.txt", NAMES.join("\n"), zipped("zipped_labels.txt"), NAMES],
  ["config.json", json({ max_tiles: 7, chat_template: "ü" }), configured, 7],
];

describe.each(FILES)("%s", (name, text, read, expected) => {
  test.each(Object.keys(SAVED_AS))("reads the same with %s", async (form) => {
    expect(await read(utf8(SAVED_AS[form](text)))).toEqual(expected);
  });

  test.each(Object.keys(ENCODED_AS))("in %s is refused, never garbled", async (form) => {
    expect((await rejection(read(ENCODED_AS[form](text)))).message).toContain(`${name}: It is not UTF-8`);
  });

  test("past 16 MiB is refused with the limit", async () => {
    const { message } = await rejection(read(utf8(text.padEnd(2 ** 24 + 1))));
    expect(message).toContain(`${name}: It is past the limit of 16 MiB`);
  });
});

describe("a label file", () => {
  test("may start with a name in brackets, and keeps the ids after a blank line", async () => {
    expect(await labelsOf(utf8("[background]\n\n<b>"))).toEqual(["[background]", "", "<b>"]);
  });

  test.each([
    ["missing", projectFile("absent.txt"), /absent\.txt/],
    ["empty", utf8("\n"), /no names/],
    ["the app's page", utf8("<!doctype html>\n<title>\n<p>"), /HTML/],
    ["JSON that is cut short", utf8('[\n"a",\n"b"'), /not JSON/],
    ["JSON of something else", utf8('[{"id": 0}, {"id": 1}, {"id": 2}]'), /array of names/],
    ["too long", utf8("a\nb\nc\nd"), /4 names.*3 classes/],
  ])("that is %s is a LabelMapError", async (_, labels, cause) => {
    expect(await rejection(labelsOf(labels))).toMatchObject({
      name: "LabelMapError",
      message: expect.stringMatching(cause),
    });
  });

  test("names either stage of a pipeline, fused or not", async () => {
    const [first, second] = [utf8("a\r\nb\r\n"), utf8("x\r\ny\r\nz\r\n")];
    const pair = { detector: tinyDetector(), classifier: colourClassifier() };
    const fuse = (options) =>
      fuseDetectClassify(pair.detector, pair.classifier, { ...placement, validate: false, ...options });
    const options = { labels: first, classifier: { labels: second } };
    for (const [model, named] of [
      [pair, options],
      [await fuse(), options],
      [await fuse({ detectorLabels: first, classifierLabels: second }), {}],
    ]) {
      const pipeline = await DetectClassify.create(model, { ...placement, ...named });
      await pipeline.dispose();
      expect([pipeline.labels, pipeline.classifierLabels]).toEqual([
        ["a", "b"],
        ["x", "y", "z"],
      ]);
    }
  });
});

test("an appended ZIP with any one byte changed gives a header or one of our errors", async () => {
  const model = colourMeans();
  const whole = withZip(model, "labels.txt", NAMES.join("\n"));
  const outcomes = new Set();
  for (let at = model.length; at < whole.length; at += 2) {
    const outcome = await inspectModel(whole.with(at, whole[at] ^ 0xff), { worker: false }).catch(
      (error) => error,
    );
    if (outcome instanceof Error) expect(outcome).toBeInstanceOf(VisionError);
    outcomes.add(outcome.code ?? outcome.format);
  }
  expect([...outcomes].sort()).toEqual(["metadata-invalid", "tflite"]);
});
