// Fetches a model, and then the files that it turns out to need.
import { ModelLoadError, messageOf, naming, type VisionError } from "../../shared/errors.js";
import type { ModelFiles, Needs, Sidecar } from "../../shared/jobs.js";
import { textOf } from "../../shared/text.js";
import type { FetchOptions, FileSource, ModelOptions, ModelSource } from "../../shared/types.js";
import { isFileSource, readFile } from "./file-source.js";
import type { LoadedFile } from "./loaded-file.js";
import { looksLikeHtml, nameOfOptionFile } from "./text-file.js";

type Options = Pick<ModelOptions, "sidecar" | "externalData"> & FetchOptions;

// The errors that show a file itself to be bad, rather than the options or the environment.
const BAD_FILE = /^model-(empty|truncated|invalid|is-|format-unknown)/;

// A server that has been silent about the model is hardly waited for about the files beside it.
const STALL_AGAIN_MS = 500;

function staysInFolder(location: string): boolean {
  return location !== "" && !/^[\\/]|:/.test(location) && !location.split(/[\\/]/).includes("..");
}

/** Whether an error is about the package's own files or the platform, which no model is to blame for. */
export function blamesHosting(error: unknown): boolean {
  return /^(asset|worker|platform)-/.test((error as VisionError | undefined)?.code ?? "");
}

/** A model's files, as far as they have been fetched. */
export class ModelDownload {
  readonly files: ModelFiles;
  private readonly model: LoadedFile;
  private readonly loaded: LoadedFile[];
  private readonly options: Options;

  private constructor(model: LoadedFile, options: Options) {
    this.model = model;
    this.options = options;
    this.loaded = [model];
    this.files = { model: model.blob, weights: new Map() };
  }

  static async start(source: ModelSource, options: Options): Promise<ModelDownload> {
    const download = new ModelDownload(await readFile(source, "model", options), options);
    if (options.sidecar) download.files.sidecar = await download.readGivenSidecar(options.sidecar);
    return download;
  }

  /** Calls `use` until it needs no more files. Its errors name the model, and only files that served it are cached. */
  async feed<Answer extends object>(
    use: (files: ModelFiles) => Promise<Answer | { needs: Needs }>,
  ): Promise<Answer> {
    try {
      let answer = await use(this.files);
      while ("needs" in answer) {
        await this.fetchMissing(answer.needs);
        answer = await use(this.files);
      }
      await this.settle(true);
      return answer;
    } catch (error) {
      const { code = "" } = (error ?? {}) as ModelLoadError;
      if (BAD_FILE.test(code)) await this.settle(false);
      throw blamesHosting(error) ? error : naming(this.model.name, error);
    }
  }

  private async settle(good: boolean): Promise<void> {
    for (const file of this.loaded.splice(0)) await file.settle?.(good);
  }

  private async read(source: FileSource): Promise<LoadedFile> {
    const stallMs = this.model.serverIsSilent ? STALL_AGAIN_MS : undefined;
    const file = await readFile(source, "model", { ...this.options, stallMs });
    // What a server sends for a path that does not exist must not pass for weights, nor reach the cache.
    if (looksLikeHtml(await file.blob.slice(0, 64).text())) {
      throw new ModelLoadError(
        "model-is-html",
        `${file.name}: It is an HTML page. Check that the file is published.`,
      );
    }
    this.loaded.push(file);
    return file;
  }

  private async fetchMissing({ weights, sidecar }: Needs): Promise<void> {
    if (sidecar) this.files.sidecar = await this.findSidecar();
    const sources = weights.map(
      (location) => [location, this.weightsSource(location, weights.length)] as const,
    );
    for (const [location, source] of sources)
      this.files.weights.set(location, (await this.read(source)).blob);
  }

  private weightsSource(location: string, count: number): FileSource {
    const { externalData = {} } = this.options;
    if (isFileSource(externalData)) {
      if (count === 1) return externalData;
    } else if (Object.hasOwn(externalData, location)) return externalData[location] as FileSource;

    const quoted = JSON.stringify(location);
    if (!staysInFolder(location)) {
      throw new ModelLoadError(
        "weights-outside-folder",
        `Its weights are said to be in ${quoted}, outside its own folder.`,
      );
    }
    if (this.model.beside) return this.model.beside(location);
    throw new ModelLoadError(
      "weights-missing",
      `Its weights are in a second file, ${quoted}. Pass that as \`externalData: { ${quoted}: file }\`.`,
    );
  }

  private async readGivenSidecar(given: NonNullable<Options["sidecar"]>): Promise<Sidecar> {
    const source = isFileSource(given) ? given : new Blob([JSON.stringify(given)]);
    const file = await this.read(source);
    const name = nameOfOptionFile(source, file, "sidecar");
    return { name, text: await textOf(file.blob, name) };
  }

  private async findSidecar(): Promise<Sidecar> {
    const { fileName, withSuffix } = this.model;
    const name = `${fileName ?? "MODEL.tflite"}.json`;
    if (!withSuffix) return { name, problem: "The model came as bytes, so there is no folder to look in." };
    let file: LoadedFile;
    try {
      file = await this.read(withSuffix(".json"));
    } catch (error) {
      this.options.signal?.throwIfAborted();
      return { name, problem: messageOf(error) };
    }
    return { name, text: await textOf(file.blob, name) };
  }
}
