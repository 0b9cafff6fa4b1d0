// From a URL, a path or bytes to a Blob, which goes to a worker without a copy and cannot change.
import { messageOf } from "../../shared/errors.js";
import { classOf, inNode, nodeModule } from "../../shared/platform.js";
import type { FetchOptions, FileSource } from "../../shared/types.js";
import { type DownloadOptions, download, readResponse } from "./download.js";
import { checkSize, type FileKind, fileError, type LoadedFile } from "./loaded-file.js";

const NAMED_SOURCES = /^(String|URL|Request|Response|Blob|File|(Shared)?ArrayBuffer)$/;

export function isFileSource(source: unknown): source is FileSource {
  return ArrayBuffer.isView(source) || NAMED_SOURCES.test(classOf(source));
}

async function readPath(path: string, kind: FileKind, options: FetchOptions): Promise<LoadedFile> {
  const files = nodeModule("fs/promises");
  const { dirname, join } = nodeModule("path");
  const fail = (error: NodeJS.ErrnoException): never => {
    options.signal?.throwIfAborted();
    const problem = { ENOENT: "There is no such file.", EISDIR: "That is a folder." }[error.code ?? ""];
    throw fileError(
      kind,
      error.code === "ENOENT" ? "not-found" : "unreadable",
      path,
      problem ?? error.message,
    );
  };
  checkSize(kind, path, (await files.stat(path).catch(fail)).size);
  const blob = new Blob([await files.readFile(path, { signal: options.signal }).catch(fail)]);
  options.onProgress?.({ stage: "download", loaded: blob.size, total: blob.size, name: path });
  return {
    blob,
    name: path,
    fileName: nodeModule("path").basename(path),
    beside: (name) => join(dirname(path), name),
    withSuffix: (suffix) => path + suffix,
  };
}

function pathOf(fileUrl: string, kind: FileKind): string {
  try {
    return nodeModule("url").fileURLToPath(fileUrl);
  } catch (error) {
    throw fileError(
      kind,
      "unreadable",
      fileUrl,
      `It is no URL of a file here (${messageOf(error)}). Give the path.`,
    );
  }
}

function fromBytes(source: ArrayBufferLike | ArrayBufferView): Blob {
  const bytes = ArrayBuffer.isView(source)
    ? new Uint8Array(source.buffer, source.byteOffset, source.byteLength)
    : new Uint8Array(source);
  return new Blob([
    classOf(bytes.buffer) === "ArrayBuffer" ? (bytes as Uint8Array<ArrayBuffer>) : bytes.slice(),
  ]);
}

/** Takes its copy of the caller's bytes before it first waits. Rejects with an error that names the source. */
export async function readFile(
  source: FileSource,
  kind: FileKind,
  options: DownloadOptions = {},
): Promise<LoadedFile> {
  const type = classOf(source);
  const anonymous = `The ${kind}`;
  if (!isFileSource(source)) {
    throw fileError(kind, "unreadable", anonymous, `A value of type ${type} is no URL, path, Blob or bytes.`);
  }
  options.signal?.throwIfAborted();
  if (type === "Response") return readResponse(source as Response, kind, options);
  if (type === "Request") return download(source as Request, kind, options);
  if (type === "String" || type === "URL") {
    const text = String(source);
    if (!inNode || /^(https?|data|blob):/i.test(text)) return download(text, kind, options);
    return readPath(text.startsWith("file:") ? pathOf(text, kind) : text, kind, options);
  }
  const blob = type === "Blob" || type === "File" ? (source as Blob) : fromBytes(source as ArrayBuffer);
  const name = (source as File).name ?? anonymous;
  checkSize(kind, name, blob.size);
  if (!inNode || blob !== source) return { blob, name };
  // Node cannot share a Blob that is backed by a file with a worker, and nothing tells such a one apart.
  const bytes = await blob.arrayBuffer().catch((error) => {
    throw fileError(kind, "unreadable", name, `It cannot be read (${messageOf(error)}). Open it again.`);
  });
  return { blob: new Blob([bytes]), name };
}
