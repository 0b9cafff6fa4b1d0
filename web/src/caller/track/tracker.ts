import { VisionError } from "../../shared/errors.js";
import type { CoreTracker } from "../../shared/local-core.js";
import type { HostOptions } from "../../shared/types.js";
import { type LocalObject, startLocalCore } from "../host/local-object.js";
import { checkOptions, finite, positive, type Rules, rule, share } from "../options/check.js";
import { HOST_RULES } from "../options/rules.js";
import type { Detection } from "../results/detection.js";
import { DetectionResult } from "../results/results.js";

export interface TrackerOptions extends Pick<HostOptions, "assetsUrl"> {
  /** Detections above this are reported and can start a track. Those below only keep one alive. The default is 0.25. */
  confThreshold?: number;
  /** How long an object that is out of sight keeps its id. The default is 1000. */
  maxLostMs?: number;
  /** Frames per second, for results that have no timestamp. The default is 30. */
  frameRate?: number;
}

export interface TrackerUpdateOptions extends Pick<TrackerOptions, "confThreshold"> {
  /** The frame's time in milliseconds. The default is the result's own. */
  timestamp?: number;
}

// Where the language lacks it, compilers of `using` look for this symbol.
const dispose: typeof Symbol.dispose = Symbol.dispose ?? Symbol.for("Symbol.dispose");

const CREATE_RULES: Rules<TrackerOptions> = {
  confThreshold: share,
  maxLostMs: rule("a number from 0 up", (value: number) => Number.isFinite(value) && value >= 0),
  frameRate: positive,
  assetsUrl: HOST_RULES.assetsUrl,
};

const UPDATE_RULES: Rules<TrackerUpdateOptions> = { confThreshold: share, timestamp: finite };

type Settings = Required<Omit<TrackerOptions, "assetsUrl">>;

/** Gives each object an id that it keeps from frame to frame, by ByteTrack. */
export class Tracker {
  /** Predict with this `confThreshold`: doubtful detections carry a track through an occlusion. */
  static readonly lowThreshold = 0.1;

  private tracks: LocalObject<CoreTracker> | undefined;
  /** A crash forgets every track. The ids after it count on from the last one before. */
  private idOffset = 0;
  private lastId = 0;
  private now = 0;
  private readonly settings: Settings;

  private constructor(tracks: LocalObject<CoreTracker>, settings: Settings) {
    this.tracks = tracks;
    this.settings = settings;
  }

  static async create(options?: TrackerOptions): Promise<Tracker> {
    const {
      confThreshold = 0.25,
      maxLostMs = 1000,
      frameRate = 30,
      assetsUrl,
    } = checkOptions(options, CREATE_RULES);
    const hold = await startLocalCore({ assetsUrl });
    const tracks = hold((core) => {
      tracker.idOffset = tracker.lastId;
      return new core.Tracker(maxLostMs / 1000);
    });
    const tracker: Tracker = new Tracker(tracks, { confThreshold, maxLostMs, frameRate });
    return tracker;
  }

  /** Takes the next frame's result. Returns a copy with the detections above the threshold, each with a `trackId`. */
  update<Found extends Detection>(
    result: DetectionResult<Found>,
    options?: TrackerUpdateOptions,
  ): DetectionResult<Found & { trackId: number }> {
    if (!this.tracks) throw new VisionError("disposed", "It has been disposed. Create a new one.");
    if (!result?.boxes) {
      throw new VisionError(
        "invalid-option",
        "Only one result with boxes can be tracked, such as a Detector gives.",
      );
    }
    const {
      confThreshold = this.settings.confThreshold,
      timestamp = result.timestamp ?? this.now + 1000 / this.settings.frameRate,
    } = checkOptions(options, UPDATE_RULES);
    finite(timestamp, "timestamp");
    this.now = timestamp;

    const ids = this.tracks.use((tracks) =>
      tracks.update(result.boxes, result.origShape[1], timestamp / 1000, confThreshold),
    );
    const tracked = result.detections.flatMap((found, index) => {
      if (!ids[index]) return [];
      const trackId = ids[index] + this.idOffset;
      this.lastId = Math.max(this.lastId, trackId);
      return [{ ...found, trackId }];
    });
    return new DetectionResult(result, tracked);
  }

  /** Forgets every object. Ids start at 1 again. */
  reset(): void {
    this.lastId = 0;
    this.tracks?.drop();
  }

  dispose(): void {
    this.reset();
    this.tracks = undefined;
  }

  [dispose](): void {
    this.dispose();
  }
}
