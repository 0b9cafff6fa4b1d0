import { Detector, Tracker } from "saccade-vision";
import { draw } from "saccade-vision/draw";
import { ref } from "vue";

globalThis.probe = async ({ model, picture }) => {
  const options = ref({ classes: ["qr_code", 1], tiles: false });
  const creation = ref({ ...options.value, providers: ["wasm"], labels: ["qr_code", "barcode"] });
  const task = ref(await Detector.create(model, creation.value));
  const results = ref(await task.value.predict(ref([picture]).value, options.value));
  draw(document.createElement("canvas"), results.value[0], ref({ colors: ["red"] }).value);

  const tracker = ref(await Tracker.create());
  const counts = [[...results.value[0]].length, tracker.value.update(results.value[0]).length];
  async function* frames() {
    yield picture;
  }
  const stream = ref(task.value.stream(frames(), options.value));
  stream.value.update(ref({ track: true }).value);
  for await (const result of stream.value) counts.push(result.length);
  await task.value.dispose();
  return { counts, result: JSON.parse(JSON.stringify(results.value[0])) };
};
