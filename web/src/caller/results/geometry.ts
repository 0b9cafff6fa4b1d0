import type { Size } from "../../shared/types.js";

export type Point = [x: number, y: number];
export type Quad = [number, number, number, number];

/** An upright box, in the pixels of the picture that it was found in. */
export class BoundingBox {
  readonly x1: number;
  readonly y1: number;
  readonly x2: number;
  readonly y2: number;
  private readonly image: Size;

  constructor([x1, y1, x2, y2]: Quad, image: Size) {
    this.x1 = x1;
    this.y1 = y1;
    this.x2 = x2;
    this.y2 = y2;
    this.image = image;
  }

  get width(): number {
    return this.x2 - this.x1;
  }

  get height(): number {
    return this.y2 - this.y1;
  }

  asXyxy(): Quad {
    return [this.x1, this.y1, this.x2, this.y2];
  }

  /** The top-left corner, then the size. */
  asXywh(): Quad {
    return [this.x1, this.y1, this.width, this.height];
  }

  /** The same box as shares of the picture's width and height. */
  normalized(): BoundingBox {
    const { width, height } = this.image;
    return new BoundingBox([this.x1 / width, this.y1 / height, this.x2 / width, this.y2 / height], {
      width: 1,
      height: 1,
    });
  }

  toJSON() {
    return { x1: this.x1, y1: this.y1, x2: this.x2, y2: this.y2 };
  }
}

export interface OrientedBox {
  cx: number;
  cy: number;
  width: number;
  height: number;
  /** In radians, clockwise on the screen. */
  angle: number;
  corners: [Point, Point, Point, Point];
}

export function orientedBox([
  cx = 0,
  cy = 0,
  width = 0,
  height = 0,
  angle = 0,
]: Iterable<number>): OrientedBox {
  const [cos, sin] = [Math.cos(angle) / 2, Math.sin(angle) / 2];
  const corner = (along: number, across: number): Point => [
    cx + along * cos - across * sin,
    cy + along * sin + across * cos,
  ];
  const corners: OrientedBox["corners"] = [
    corner(width, height),
    corner(width, -height),
    corner(-width, -height),
    corner(-width, height),
  ];
  return { cx, cy, width, height, angle, corners };
}
