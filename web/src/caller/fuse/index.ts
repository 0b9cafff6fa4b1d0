export { fuseDetectClassify } from "./fuse.js";
export type { FuseOptions } from "./options.js";
