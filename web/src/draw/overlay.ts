// Lays a canvas on an element, and finds where that element shows its picture.
import type { Size } from "../shared/types.js";
import type { DrawOptions, Rect, View } from "./types.js";

type Over = NonNullable<DrawOptions["over"]>;

const pixels = (length: string) => Number.parseFloat(length) || 0;

/** Whether CSS shows the element flipped left to right. */
function isFlipped(element: Element | null): boolean {
  if (!element) return false;
  const { transform, scale } = getComputedStyle(element);
  const flips = [new DOMMatrix(transform).a < 0, pixels(scale) < 0, isFlipped(element.parentElement)];
  return flips.filter(Boolean).length % 2 === 1;
}

/** The element's size before any transform, and its content box within that. */
function measure(style: CSSStyleDeclaration): { size: Size; content: Rect } {
  const inset = (side: "Left" | "Right" | "Top" | "Bottom") =>
    pixels(style[`border${side}Width`]) + pixels(style[`padding${side}`]);
  const [across, down] = [inset("Left") + inset("Right"), inset("Top") + inset("Bottom")];
  const included = style.boxSizing === "border-box" ? 1 : 0;
  const [width, height] = [pixels(style.width) - across * included, pixels(style.height) - down * included];
  return {
    size: { width: width + across, height: height + down },
    content: { x: inset("Left"), y: inset("Top"), width, height },
  };
}

function naturalSize(over: Over): Size {
  if ("videoWidth" in over) return { width: over.videoWidth, height: over.videoHeight };
  return "naturalWidth" in over ? { width: over.naturalWidth, height: over.naturalHeight } : over;
}

/** One axis of a computed `object-position`, such as `50%`, `4px` or `calc(100% - 4px)`. */
function offset(position: string, room: number): number {
  const terms = [...position.replaceAll(" ", "").matchAll(/(-?[\d.]+(?:e[+-]?\d+)?)(%|px)/g)];
  return terms.reduce((sum, [, value, unit]) => sum + Number(value) * (unit === "%" ? room / 100 : 1), 0);
}

function placePicture(
  natural: Size,
  content: Rect,
  { objectFit, objectPosition }: CSSStyleDeclaration,
): Rect {
  const ratios = [content.width / natural.width, content.height / natural.height];
  const scale = {
    contain: Math.min(...ratios),
    cover: Math.max(...ratios),
    none: 1,
    "scale-down": Math.min(1, ...ratios),
  }[objectFit];
  const { width, height } =
    scale && natural.width ? { width: natural.width * scale, height: natural.height * scale } : content;
  const [across = "", down = ""] = objectPosition.match(/calc\(.*?\)|\S+/g) ?? [];
  return {
    x: content.x + offset(across, content.width - width),
    y: content.y + offset(down, content.height - height),
    width,
    height,
  };
}

function intersect(a: Rect, b: Rect): Rect {
  const [x, y] = [Math.max(a.x, b.x), Math.max(a.y, b.y)];
  return {
    x,
    y,
    width: Math.min(a.x + a.width, b.x + b.width) - x,
    height: Math.min(a.y + a.height, b.y + b.height) - y,
  };
}

/** Moves the canvas onto the element, unless the page's own CSS has put it there. */
function cover(canvas: HTMLCanvasElement, over: Over, size: Size): void {
  const target = over.getBoundingClientRect();
  const now = canvas.getBoundingClientRect();
  if ((["x", "y", "width", "height"] as const).every((key) => Math.abs(now[key] - target[key]) < 0.5)) return;
  const box = { width: `${size.width}px`, height: `${size.height}px`, maxWidth: "none", maxHeight: "none" };
  Object.assign(canvas.style, box, { position: "absolute", left: "0", top: "0", pointerEvents: "none" });
  // Taking the canvas out of the flow may have moved the element.
  const [from, to] = [canvas.getBoundingClientRect(), over.getBoundingClientRect()];
  const zoom = from.width / size.width || 1;
  canvas.style.left = `${((to.x - from.x) / zoom) * (isFlipped(canvas.parentElement) ? -1 : 1)}px`;
  canvas.style.top = `${(to.y - from.y) / zoom}px`;
}

/** Fits the canvas to `over`. The view is in the CSS pixels of `over`, as they are seen. */
export function layOver(canvas: HTMLCanvasElement, over: Over, mirror = isFlipped(over)): View {
  const style = getComputedStyle(over);
  const { size, content } = measure(style);
  const [width, height] = [
    Math.round(size.width * devicePixelRatio),
    Math.round(size.height * devicePixelRatio),
  ];
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  cover(canvas, over, size);

  const [across, left] = isFlipped(canvas) ? [-width, width] : [width, 0];
  const seen = (rect: Rect) => (mirror ? { ...rect, x: size.width - rect.x - rect.width } : rect);
  const picture = placePicture(naturalSize(over), content, style);
  return {
    transform: [across / size.width, 0, 0, height / size.height, left, 0],
    picture: seen(picture),
    visible: seen(intersect(picture, content)),
    mirror,
  };
}
