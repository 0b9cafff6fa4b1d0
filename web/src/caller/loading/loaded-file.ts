import { ImageLoadError, ModelLoadError, type VisionError } from "../../shared/errors.js";
import { LIMITS } from "../../shared/facts.js";
import type { FileSource } from "../../shared/types.js";

/** Decides the class and the code of the errors. Whatever belongs to a model counts as one. */
export type FileKind = "model" | "image";

export interface LoadedFile {
  blob: Blob;
  /** For messages. It holds no query, where tokens often are. */
  name: string;
  /** These three are there when the file came from a folder. */
  fileName?: string;
  beside?(relativePath: string): FileSource;
  /** The file whose name is this one's and then `suffix`. */
  withSuffix?(suffix: string): FileSource;
  /** It came from the cache, because the server gave nothing in time. */
  serverIsSilent?: boolean;
  /** Tells the cache whether the file was good. Nothing is stored before that is known. */
  settle?(good: boolean): Promise<void>;
}

export function fileError(kind: FileKind, code: string, name: string, problem: string): VisionError {
  return new (kind === "model" ? ModelLoadError : ImageLoadError)(`${kind}-${code}`, `${name}: ${problem}`);
}

export function checkSize(kind: FileKind, name: string, bytes: number): void {
  const most = kind === "model" ? LIMITS.modelBytes : LIMITS.imageFileBytes;
  if (bytes > most) throw fileError(kind, "too-large", name, `It is past the limit of ${most} bytes.`);
}
