// Label files, as toolkits write them.
import { Detector } from "saccade-vision";
import { describe, expect, test } from "vitest";
import { dataFile, hasData, placement } from "../support/env.js";
import { initializer, input, node, onnxModel, output } from "../support/onnx.js";
import { rejection } from "../support/sample.js";
import { tinyDetector } from "../support/tiny-models.js";

async function labelsOf(model, labels) {
  const detector = await Detector.create(model, { ...placement, labels });
  await detector.dispose();
  return detector.labels;
}

// As bytes, so that no file name helps.
const read = (text, classes = 3) => labelsOf(tinyDetector({ classes }), new TextEncoder().encode(text));
const ANIMALS = ["cat", "sea lion", "dog"];

test.each([
  ["Teachable Machine", "0 cat\n1 sea lion\n2 dog"],
  ["Coral", "0  cat\n1  sea lion\n2  dog"],
  ["aligned numbers, in any order", "  2\tdog\n  0\tcat\n\n  1\tsea lion"],
  ["CSV", '0,cat\n1,"sea lion"\n2,dog'],
  ["a spreadsheet, with a heading", "id;name\n0;cat\n1;sea lion\n2;dog"],
  ["a spreadsheet, with empty cells", "name,id,\ncat,0,\n,,\nsea lion,1,\ndog,2,"],
  ["colons", "0: cat\n1: 'sea lion'\n2:dog"],
  ["a Python dict", "{0: 'cat',\n 1: \"sea lion\",\n 2: '\\x64og',\n}"],
  ["a Python list", "['cat', 'sea lion', 'dog']"],
  ["Darknet", "cat\nsea lion\ndog\n"],
  [
    "a data.yaml with a map",
    "# pets\npath: ../pets\ntrain: images\nnames:\n  0: cat # small\n  1: sea lion\n  2: dog",
  ],
  [
    "Roboflow's data.yaml",
    "train: ../train/images\n\nnc: 3\nnames: ['cat', 'sea lion', 'dog']\nroboflow:\n  version: 2",
  ],
  [
    "metadata.yaml",
    "date: '2026-01-01'\nimgsz:\n- 32\n- 32\nnames:\n  0: cat\n  1: sea lion\n  2: dog\nargs:\n  nms: false",
  ],
  ["metadata.json", '{"task": "detect", "names": {"0": "cat", "1": "sea lion", "2": "dog"}}'],
  ["stray blank lines", "\ncat\n\nsea lion\ndog"],
  ["TensorFlow, with the background first", "???\ncat\nsea lion\ndog"],
])("a file from %s gives the names", async (_, text) => {
  expect(await read(text)).toEqual(ANIMALS);
});

test("ids may have gaps", async () => {
  expect(await read("0  cat\n3  dog", 5)).toEqual(["cat", "class_1", "class_2", "dog", "class_4"]);
  expect(await read("2,bus", 3)).toEqual(["class_0", "class_1", "bus"]);
});

test.each([
  [["7 Up", "Coke", "3M tape"]],
  [["20 km/h", "30 km/h", "50 km/h"]],
  [["1 euro", "2 euro", "50 cent"]],
  [["0 stars", "1 stars", "2 stars"]],
  [["0", "1", "2 or more"]],
  [["1,000 yen", "5,000 yen", "10,000 yen"]],
  [["16:9", "4:3", "1:1"]],
  [["cat", "???", "dog"]],
])("the names %j stay whole", async (names) => {
  expect(await read(names.join("\n"))).toEqual(names);
});

test("YAML's words and numbers are names", async () => {
  expect(await read("names: [no, 007, null]")).toEqual(["no", "007", "null"]);
});

test.each([
  ["1 cat\n2 lion\n3 dog", /numbered from 1/],
  ["id,name,colour\n0,cat,red\n1,lion,blue\n2,dog,red", /more than two columns/],
  ["0,cat\n0,lion\n1,dog", /one id to several/],
  ["train: ../images\nval: ../val\nnc: 3", /no list or map called `names`/],
  ["nc: 4\nnames: [a, b, c]", /3 names, but its `nc` is 4/],
  ["names: [a, b", /not YAML/],
  ["{0: 'a', 1: 'b'", /whole array/],
  ["item {\n  id: 1\n}", /TensorFlow label map/],
  ["cat\0\nlion\ndog", /not UTF-8 text/],
])("%j is refused with the cause", async (text, cause) => {
  expect(await rejection(read(text))).toMatchObject({
    name: "LabelMapError",
    message: expect.stringMatching(cause),
  });
});

describe("where the head does not tell the number of classes", () => {
  const rows = onnxModel([
    node("Identity", ["rows"], "output0"),
    initializer("rows", [1, 10, 6], new Float32Array(60)),
    input("images", [1, 3, 32, 32]),
    output("output0", [1, 10, 6]),
  ]);
  const readFor = (text) => labelsOf(rows, new File([text], "labels.txt"));

  test("placeholders keep their ids", async () => {
    expect(await readFor("cat\n???\ndog\n\n")).toEqual(["cat", "???", "dog"]);
    expect(await readFor("0 ???\n\n1 cat\n2 dog")).toEqual(["???", "cat", "dog"]);
  });

  test.each([
    ["???\ncat\ndog", 'Line 1 is "???"'],
    ["\ncat\ndog", "Line 1 is blank"],
    ["cat\n\ndog", "Line 2 is blank"],
  ])("%j is ambiguous", async (text, cause) => {
    expect(await rejection(readFor(text))).toMatchObject({
      code: "labels-ambiguous",
      message: expect.stringContaining(`labels.txt: ${cause}`),
    });
  });
});

test.skipIf(!hasData)("real label files", async () => {
  const named = (classes, file) => labelsOf(tinyDetector({ classes }), dataFile(file));
  expect(await named(80, "labelled/data.yaml")).toEqual(
    await labelsOf(tinyDetector({ classes: 80 }), "coco"),
  );
  expect((await named(6, "zoo/teachable_machine_garbage.labels.txt")).slice(0, 2)).toEqual([
    "Glass",
    "Metal",
  ]);
  expect((await named(90, "zoo/ssd_mobilenet_v1_coco_quant.labels.txt")).slice(5, 13).join()).toBe(
    "bus,train,truck,boat,traffic light,fire hydrant,???,stop sign",
  );
});
