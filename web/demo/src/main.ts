import { type AnyTask, inspectModel, loadImage } from "saccade-vision";
import sampleUrl from "saccade-vision/models/sample.jpg?url";
import { runBenchmark } from "./benchmark.js";
import { button, byId, input, onFiles } from "./dom.js";
import { DEFAULT_MODEL, fileOptions, type ModelChoice, openTask, sortFiles } from "./model-choice.js";
import { showHeader, showSession } from "./model-panel.js";
import { onSettings, resetSettings } from "./settings.js";
import {
  cameraIsOn,
  showCamera,
  shownPicture,
  showPicture,
  showPictures,
  showVideo,
  video,
} from "./stage.js";
import { hideBusy, hideError, showBusy, showError, showProgress } from "./status.js";
import { Viewer } from "./viewer.js";

const viewer = new Viewer();
let choice: ModelChoice = { main: DEFAULT_MODEL, engine: "auto" };
let task: AnyTask | undefined;
/** Aborts when another model is chosen. */
let chosen = new AbortController();

async function choose(changes: Partial<ModelChoice>): Promise<void> {
  choice = { ...choice, ...changes };
  chosen.abort();
  chosen = new AbortController();
  const { signal } = chosen;
  const { main, classifier } = choice;
  task?.dispose();
  setTask(undefined);
  byId("header").replaceChildren();
  byId("benchmark-report").replaceChildren();
  button("default-model").hidden = main === DEFAULT_MODEL && !classifier;
  button("remove-classifier").hidden = !classifier;
  hideError();
  showBusy("Loading the model");
  try {
    setTask(await openTask(choice, { signal, onProgress: showProgress }));
  } catch (error) {
    if (signal.aborted) return;
    hideBusy();
    showError(error);
  }
  // A refused file has a header too. One that cannot be read has been reported above.
  const { sidecar } = fileOptions(main);
  inspectModel(main.source, { sidecar, signal }).then(showHeader, () => {});
}

function setTask(opened: AnyTask | undefined): void {
  task = opened;
  resetSettings(task);
  button("benchmark").disabled = !task;
  showSession(choice, task);
  viewer.use(task);
}

/** A new model starts without the options that suited the last one. */
function chooseModel(main: ModelChoice["main"]): Promise<void> {
  if (main.source === choice.main.source && main !== DEFAULT_MODEL) return choose({ main });
  byId<HTMLFormElement>("model-form").reset();
  return choose({ main, classifier: undefined, engine: "auto", family: undefined, widenHalf: false });
}

function stageChanged(): void {
  if (task) hideError();
  viewer.restart();
}

function openMedia(files: File[]): void {
  const clip = files.find(({ type }) => type.startsWith("video/"));
  if (clip) showVideo(clip);
  else showPictures(files, stageChanged);
  stageChanged();
}

async function toggleCamera(): Promise<void> {
  if (cameraIsOn()) showPicture();
  else await showCamera();
  stageChanged();
}

async function benchmark(): Promise<void> {
  const { signal } = chosen;
  if (!task) return;
  button("benchmark").disabled = true;
  viewer.rest();
  try {
    await runBenchmark(choice, await loadImage(shownPicture() ?? video), signal);
  } finally {
    if (!signal.aborted) {
      button("benchmark").disabled = false;
      viewer.use(task);
    }
  }
}

onSettings(() => viewer.applySettings());
onFiles("media-files", openMedia);
onFiles("model-files", (files) => chooseModel(sortFiles(files, choice.main)));
onFiles("classifier-files", (files) => choose({ classifier: sortFiles(files, choice.classifier) }));
button("camera").onclick = () => toggleCamera().catch(showError);
button("benchmark").onclick = () => benchmark().catch(showError);
button("default-model").onclick = () => chooseModel(DEFAULT_MODEL);
button("remove-classifier").onclick = () => choose({ classifier: undefined });
button("widen").onclick = () => choose({ widenHalf: true });
button("dismiss").onclick = hideError;

byId("model-form").onsubmit = (event) => {
  event.preventDefault();
  const url = input("model-url").value;
  const main = url && url !== choice.main.source ? { name: url, source: url, companions: [] } : choice.main;
  choose({ main, engine: input("engine").value, family: input("family").value.trim() || undefined });
};

document.ondragover = (event) => {
  event.preventDefault();
  document.body.classList.add("dragging");
};
document.ondragleave = () => document.body.classList.remove("dragging");
document.ondrop = (event) => {
  event.preventDefault();
  document.body.classList.remove("dragging");
  const { media, models } = Object.groupBy(event.dataTransfer?.files ?? [], ({ type }) =>
    /^(image|video)\//.test(type) ? "media" : "models",
  );
  if (media) openMedia(media);
  if (models) chooseModel(sortFiles(models, choice.main));
};

showPictures([sampleUrl], stageChanged);
choose({});
