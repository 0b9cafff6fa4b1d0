// Real traps and real failures to allocate. Each rejects its own call, and the next call works.
import {
  cropImage,
  Detector,
  InferenceError,
  Lfm2VlProcessor,
  loadImage,
  Network,
  Restorer,
  Tracker,
} from "saccade-vision";
import { afterEach, describe, expect, test } from "vitest";
import { defaultModel, readBytes, samplePicture } from "../support/env.js";
import { setFaults, wipe } from "../support/instruments.js";
import { expectSampleObjects, rejection } from "../support/sample.js";
import { pixelRepeater, plainPicture, tinyTfliteDetector } from "../support/tflite.js";
import { createTiny, ENGINES, expectTinyBox, keep, PLACES, WHITE } from "./engines.js";

const jpeg = await readBytes(samplePicture);
const LARGE = { data: new Uint8Array(3000 * 3000 * 3), width: 3000, height: 3000 };

afterEach(() => setFaults());

async function expectFatal(call, code) {
  const error = await rejection(call);
  expect(error).toBeInstanceOf(InferenceError);
  expect(error.code, error.message).toBe(code);
}

const now = async (job) => job();

async function* repeat(picture) {
  for (;;) yield picture;
}

describe.for(PLACES)("%s", ([, place]) => {
  describe("a trap", () => {
    const victims = [
      ...ENGINES.map((engine) => ["core", engine]),
      ["onnxruntime", "onnxruntime"],
      ["litert", "litert"],
    ];

    test.for(victims)("in the wasm of %s, on %s, spares the calls that wait", async ([owner, engine]) => {
      const task = await keep(createTiny(engine, place));
      for (let round = 0; round < 2; round++) {
        expectTinyBox(await task.predict(WHITE));
        await wipe(owner, place);
        const [first, ...waiting] = [task.predict(WHITE), task.predict(WHITE), task.predict(WHITE)];
        await expectFatal(first, "crashed");
        for (const call of waiting) expectTinyBox(await call);
      }
      expect(task.session.engine).toBe(engine);
    });

    test.for(["onnxruntime", "litert"])("in %s spares another task's calls", async (engine) => {
      const other = await keep(createTiny(engine, place));
      const task = await keep(createTiny(engine, place));
      await wipe(engine, place);
      const [failing, spared] = [task.predict(WHITE), other.predict(WHITE)];
      await expectFatal(failing, "crashed");
      expectTinyBox(await spared);
      expectTinyBox(await task.predict(WHITE));
    });

    test("on a helper thread does not hang its call", async () => {
      await setFaults({ helperStack: true });
      const task = await keep(Detector.create(defaultModel, { ...place, threads: 2 }));
      await setFaults();
      // A helper may get no share of a call on a busy machine.
      await expectFatal(
        now(async () => {
          for (let call = 0; call < 200; call++) await task.predict(jpeg);
        }),
        "crashed",
      );
      expectSampleObjects((await task.predict(jpeg))[0].detections);
      expect(task.session.threads).toBe(2);
    });

    test("in a core with threads leaves a working task", async () => {
      const task = await keep(createTiny("builtin", { ...place, threads: 2 }));
      await task.predict(WHITE);
      await wipe("core", place);
      await expectFatal(task.predict(WHITE), "crashed");
      expectTinyBox(await task.predict(WHITE));
    });

    test("in a Network rejects one call", async () => {
      const network = await keep(
        Network.create(tinyTfliteDetector(), { ...place, threads: 1, resize: "stretch" }),
      );
      const outputs = await network.run(WHITE);
      await wipe("core", place);
      await expectFatal(network.run(WHITE), "crashed");
      expect(await network.run(WHITE)).toEqual(outputs);
    });

    test("ends a stream with the error, and the next stream works", async () => {
      const task = await keep(createTiny("builtin", place));
      const frames = task.stream(repeat(WHITE))[Symbol.asyncIterator]();
      await frames.next();
      await wipe("core", place);
      await expectFatal(frames.next(), "crashed");
      expect((await frames.next()).done).toBe(true);
      for await (const result of task.stream(repeat(WHITE), { track: true })) {
        expect(result.detections).toMatchObject([{ trackId: 1 }]);
        break;
      }
    });

    test("in the runtime that the tools share rejects one call", async () => {
      const pixels = await loadImage(WHITE, place);
      await wipe("core", place);
      const [first, second] = [
        loadImage(WHITE, place),
        cropImage(WHITE, { x1: 0, y1: 0, x2: 99, y2: 99 }, place),
      ];
      await expectFatal(first, "crashed");
      expect(await second).toEqual(pixels);
    });

    test("in an Lfm2VlProcessor's runtime rejects one call", async () => {
      const processor = await keep(Lfm2VlProcessor.create({}, place));
      const { layouts } = await processor.process(WHITE);
      await wipe("core", place);
      await expectFatal(processor.process(WHITE), "crashed");
      expect((await processor.process(WHITE)).layouts).toEqual(layouts);
    });
  });

  describe("where a large shared memory is refused, as on iOS", () => {
    // Three threads, because no onnxruntime with that many has started on this thread yet.
    test.for(["builtin", "onnxruntime"])("%s takes a smaller one, and keeps its threads", async (engine) => {
      const { Memory } = WebAssembly;
      await setFaults({ sharedPages: 8192 });
      const task = await keep(Detector.create(defaultModel, { ...place, engine, threads: 3 }));
      expect(task.session.threads).toBe(3);
      expectSampleObjects((await task.predict(jpeg))[0].detections);
      expect(WebAssembly.Memory).toBe(Memory);
    });

    test("and a small one too, the builtin engine runs on one thread", async () => {
      await setFaults({ sharedPages: 0 });
      const task = await keep(Detector.create(defaultModel, { ...place, threads: 2 }));
      expect(task.session).toMatchObject({ engine: "builtin", threads: 1 });
      expectSampleObjects((await task.predict(jpeg))[0].detections);
    });
  });

  describe("running out of memory", () => {
    test.for([
      ["pixels", LARGE],
      ["a JPEG", jpeg],
    ])("for %s spares the call that waits", async ([, picture]) => {
      const task = await keep(createTiny("builtin", place));
      await setFaults({ noGrowth: "core" });
      const [first, waiting] = [task.predict(picture), task.predict(WHITE)];
      await expectFatal(first, "out-of-memory");
      expectTinyBox(await waiting);
      await setFaults();
      expect((await task.predict(picture))[0]).toHaveLength(1);
    });

    test.for([{ noGrowth: "core" }, { noMemory: "core" }])(
      "in create, by %j, allows a retry",
      async (faults) => {
        await setFaults(faults);
        await expectFatal(Detector.create(defaultModel, place), "out-of-memory");
        await setFaults();
        const task = await keep(Detector.create(defaultModel, place));
        expectSampleObjects((await task.predict(jpeg))[0].detections);
      },
    );

    test("in the restart too rejects each call, until there is room again", async () => {
      const task = await keep(Detector.create(defaultModel, { ...place, threads: 1 }));
      await setFaults({ noGrowth: "core" });
      for (let call = 0; call < 3; call++) await expectFatal(task.predict(LARGE), "out-of-memory");
      await setFaults();
      expectSampleObjects((await task.predict(jpeg))[0].detections);
    });

    test("in onnxruntime", async () => {
      const task = await keep(Detector.create(defaultModel, { ...place, engine: "onnxruntime", threads: 1 }));
      await setFaults({ noGrowth: "onnxruntime" });
      await expectFatal(task.predict(jpeg), "out-of-memory");
      await setFaults();
      expectSampleObjects((await task.predict(jpeg))[0].detections);
    });

    test("in LiteRT", async () => {
      const sidecar = { model_family: "realesrgan", task: "restore", nc: 1 };
      const task = await keep(
        Restorer.create(pixelRepeater(128, 16), { ...place, sidecar, engine: "litert" }),
      );
      const picture = plainPicture([1, 2, 3], 2, 2);
      await setFaults({ noGrowth: "litert" });
      await expectFatal(task.predict(picture), "out-of-memory");
      await setFaults();
      expect([...(await task.predict(picture))[0].image.data.slice(-4)]).toEqual([1, 2, 3, 255]);
    });

    test("in the tools and in an Lfm2VlProcessor", async () => {
      const processor = await keep(Lfm2VlProcessor.create({}, place));
      await setFaults({ noGrowth: "core" });
      await expectFatal(loadImage(LARGE, place), "out-of-memory");
      await expectFatal(processor.views(LARGE), "out-of-memory");
      await setFaults();
      expect((await loadImage(LARGE, place)).width).toBe(LARGE.width);
      expect((await processor.views(WHITE)).length).toBeGreaterThan(0);
    });
  });
});

describe("a synchronous call", () => {
  const here = { worker: false };

  test("of a Tracker that traps throws, and the next one works, with ids that never repeat", async () => {
    const task = await keep(createTiny("builtin"));
    const [result] = await task.predict(WHITE);
    const tracker = await keep(Tracker.create());
    expect(tracker.update(result).detections).toMatchObject([{ trackId: 1 }]);
    await wipe("core", here);
    await expectFatal(
      now(() => tracker.update(result)),
      "crashed",
    );
    expect(tracker.update(result).detections).toMatchObject([{ trackId: 2 }]);
    tracker.reset();
    expect(tracker.update(result).detections).toMatchObject([{ trackId: 1 }]);
  });

  test("of an Lfm2VlProcessor that traps throws, and the next one works", async () => {
    const processor = await keep(Lfm2VlProcessor.create());
    const layout = processor.layout(1280, 720);
    await wipe("core", here);
    await expectFatal(
      now(() => processor.layout(1280, 720)),
      "crashed",
    );
    expect(processor.layout(1280, 720)).toEqual(layout);
  });

  test("cannot be made without memory", async () => {
    await setFaults({ noMemory: "core" });
    await expectFatal(Tracker.create(), "out-of-memory");
  });
});
