export { openStream } from "./open-stream.js";
export type * from "./types.js";
