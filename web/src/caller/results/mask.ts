import type { Point } from "./geometry.js";

/** A property that is made when first read. It is the object's own, so copies and structured clones get it too. */
function onDemand<Value>(make: () => Value): PropertyDescriptor {
  let value: Value | undefined;
  return { enumerable: true, get: () => (value ??= make()) };
}

function pixelsOf({ width, height, runs }: Mask): Uint8Array {
  const data = new Uint8Array(width * height);
  for (let at = 0; at < runs.length; at += 3) {
    const row = (runs[at] as number) * width;
    data.fill(1, row + (runs[at + 1] as number), row + (runs[at + 2] as number));
  }
  return data;
}

function polygonsOf(outlines: Int32Array): Point[][] {
  const polygons: Point[][] = [];
  for (let at = 0; at < outlines.length; ) {
    const points: Point[] = [];
    for (let left = outlines[at++] as number; left > 0; left--)
      points.push([outlines[at++] as number, outlines[at++] as number]);
    polygons.push(points);
  }
  return polygons;
}

/** An object's pixels. They are kept as runs, as a byte for each could take gigabytes in a large, crowded picture. */
export class Mask {
  /** Where the mask's top-left pixel lies in the picture. */
  readonly x: number;
  readonly y: number;
  readonly width: number;
  readonly height: number;
  /** For each run of the object's pixels, in reading order: its row of `data`, its first column, and the one past it. */
  readonly runs: Int32Array;
  /** 1 for the object and 0 for the rest, row by row. */
  declare readonly data: Uint8Array;
  /** The outline of each part, in the picture's coordinates. */
  declare readonly polygons: Point[][];

  /** @internal */
  constructor(
    [x = 0, y = 0, width = 0, height = 0]: Iterable<number>,
    runs: Int32Array,
    outlines: Int32Array,
  ) {
    this.x = x;
    this.y = y;
    this.width = width;
    this.height = height;
    this.runs = runs;
    Object.defineProperties(this, {
      data: onDemand(() => pixelsOf(this)),
      polygons: onDemand(() => polygonsOf(outlines)),
    });
  }

  /** How many pixels the object has. */
  get pixelCount(): number {
    const { runs } = this;
    let count = 0;
    for (let at = 0; at < runs.length; at += 3) count += (runs[at + 2] as number) - (runs[at + 1] as number);
    return count;
  }

  /** Whether this pixel of the picture belongs to the object. */
  contains(x: number, y: number): boolean {
    const { runs } = this;
    const [column, row] = [Math.floor(x) - this.x, Math.floor(y) - this.y];
    for (let low = 0, high = runs.length / 3; low < high; ) {
      const middle = (low + high) >> 1;
      const order = row - (runs[3 * middle] as number);
      if (order < 0 || (order === 0 && column < (runs[3 * middle + 1] as number))) high = middle;
      else if (order === 0 && column < (runs[3 * middle + 2] as number)) return true;
      else low = middle + 1;
    }
    return false;
  }

  toJSON() {
    return { x: this.x, y: this.y, width: this.width, height: this.height, polygons: this.polygons };
  }
}
