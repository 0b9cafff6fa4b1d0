// Only compiled, never run.
import { Detector, hasFloat16Array, load, ModelLoadError, Network, Segmenter, Tracker } from "saccade-vision";
import { draw } from "saccade-vision/draw";
import "saccade-vision/litert";
import "saccade-vision/service-worker";
import "saccade-vision/webgpu";

export async function use(video: HTMLVideoElement, canvas: HTMLCanvasElement): Promise<unknown[]> {
  await using detector = await Detector.create(hasFloat16Array() ? "/half.onnx" : "/full.onnx");
  const [result] = await detector.predict("/photo.jpg", { classes: ["person", 2] });
  const corners: number[][] = [...result].map(({ bbox }) => bbox.asXyxy());
  // @ts-expect-error: a threshold is a number
  await detector.predict(video, { confThreshold: "high" });

  await using segmenter = await Segmenter.create(new Uint8Array());
  for await (const { frame, timestamp, detections } of segmenter.stream(video, { keepFrame: true })) {
    if (frame) canvas.getContext("2d")?.drawImage(frame, timestamp, detections[0]?.mask.width ?? 0);
  }

  await using any = await load("/model.tflite");
  const label: string | false = any.task === "classify" && (await any.predict(canvas))[0].className;
  draw(canvas, (await Tracker.create()).update(result), {
    over: video,
    label: ({ trackId }) => `${trackId}`,
  });
  draw(new OffscreenCanvas(1, 1), result);

  await using network = await Network.create("/model.onnx", { pixelRange: [-1, 1] });
  const outputs = await network.run({ sizes: { data: BigInt64Array.of(1n), dims: [1] } });
  const dims: number[] | undefined = (await network.run(canvas)).logits?.dims;
  // @ts-expect-error: a tensor's data is a typed array
  await network.run({ x: { data: [1], dims: [1] } });
  return [corners, label, outputs, dims, ModelLoadError];
}
