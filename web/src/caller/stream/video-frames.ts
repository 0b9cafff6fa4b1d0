import { ImageLoadError, messageOf, VisionError } from "../../shared/errors.js";
import { taintedError } from "../../shared/image-errors.js";
import { copyVideoFrame } from "../loading/image-snapshot.js";
import type { Frame, Frames } from "./frames.js";

const HAVE_CURRENT_DATA = 2;
const MAX_FAILED_COPIES = 30;
const END_POLL_MS = 500;

/** The picture that a video shows now. Frames that pass while nobody asks are never copied. */
export class VideoFrames implements Frames {
  interval = 0;
  protected readonly video: HTMLVideoElement;
  protected readonly wake: () => void;
  private readonly listening = new AbortController();
  private callback = 0;
  private failedCopies = 0;
  private fresh = true;
  private takenTime: number | undefined;
  private shownAt: number | undefined;

  constructor(video: HTMLVideoElement, wake: () => void) {
    if (!video.requestVideoFrameCallback) {
      throw new VisionError(
        "platform-unsupported",
        "Streaming a video needs Firefox 132 or later. Call `predict(video)` in a loop instead.",
      );
    }
    this.video = video;
    this.wake = wake;
    const { signal } = this.listening;
    for (const type of ["loadeddata", "seeked", "resize"])
      video.addEventListener(type, () => this.repeat(), { signal });
    for (const type of ["ended", "error"]) video.addEventListener(type, wake, { signal });
    this.watch();
  }

  get hasNewer(): boolean {
    const { readyState, videoWidth, seeking, currentTime } = this.video;
    return (
      this.fresh &&
      readyState >= HAVE_CURRENT_DATA &&
      videoWidth > 0 &&
      !seeking &&
      currentTime !== this.takenTime
    );
  }

  get end(): Frames["end"] {
    const { error, ended } = this.video;
    if (error) return { error: unplayable(error.message || "its format is not supported") };
    return ended && !this.hasNewer ? {} : undefined;
  }

  take(): Promise<Frame | undefined> | undefined {
    if (!this.hasNewer) return undefined;
    this.fresh = false;
    this.takenTime = this.video.currentTime;
    return this.copy(this.takenTime * 1000);
  }

  repeat(): void {
    this.fresh = true;
    this.takenTime = undefined;
    this.wake();
  }

  close(): void {
    this.listening.abort();
    this.video.cancelVideoFrameCallback(this.callback);
  }

  private async copy(timestamp: number): Promise<Frame | undefined> {
    try {
      const image = await copyVideoFrame(this.video);
      this.failedCopies = 0;
      return { image, timestamp, close: () => image.close() };
    } catch (error) {
      if ((error as Error).name === "SecurityError") throw taintedError();
      // Chromium reports a frame as loaded a moment before it can be copied. Its frame callback follows.
      if (++this.failedCopies > MAX_FAILED_COPIES)
        throw unplayable(`its frames cannot be read (${messageOf(error)})`);
      this.takenTime = undefined;
      return undefined;
    }
  }

  /** The browser holds these callbacks back in a hidden tab, so the stream rests there. */
  private watch(): void {
    this.callback = this.video.requestVideoFrameCallback((now) => {
      this.interval = now - (this.shownAt ?? now);
      this.shownAt = now;
      this.fresh = true;
      this.watch();
      this.wake();
    });
  }
}

function unplayable(cause: string): ImageLoadError {
  return new ImageLoadError("video-unplayable", `The video cannot be played: ${cause}.`);
}

function copyVideoTracks(from: MediaStream, to: MediaStream): void {
  const wanted = from.getVideoTracks();
  for (const track of wanted) to.addTrack(track);
  for (const track of to.getVideoTracks()) if (!wanted.includes(track)) to.removeTrack(track);
}

/** Plays a stream in a video of its own. The stream's tracks stay the caller's. */
export class MediaStreamFrames extends VideoFrames {
  private readonly stream: MediaStream;
  private readonly poll: ReturnType<typeof setInterval>;
  private error: ImageLoadError | undefined;

  constructor(stream: MediaStream, wake: () => void) {
    if (stream.getVideoTracks().length === 0) throw unplayable("the MediaStream has no video track");
    // WebKit may show no frame until an audio track has given sound.
    const shown = stream.getAudioTracks().length > 0 ? new MediaStream(stream.getVideoTracks()) : stream;
    super(
      Object.assign(document.createElement("video"), { muted: true, playsInline: true, srcObject: shown }),
      wake,
    );
    this.stream = stream;
    // No event tells of a track that the caller stops, adds or removes.
    this.poll = setInterval(() => {
      copyVideoTracks(stream, shown);
      wake();
    }, END_POLL_MS);
    this.video.play().catch((error) => {
      this.error = unplayable(messageOf(error));
      wake();
    });
  }

  override get end(): Frames["end"] {
    if (this.stream.getVideoTracks().every((track) => track.readyState === "ended")) return {};
    return this.error ? { error: this.error } : super.end;
  }

  override close(): void {
    super.close();
    clearInterval(this.poll);
    this.video.srcObject = null;
  }
}
