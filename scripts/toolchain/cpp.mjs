import { join } from "node:path";
import { debianPackages, debianSources, hasApt } from "./debian.mjs";
import { pythonEnvironment } from "./python.mjs";
import { prependPath, which } from "./shell.mjs";

const LIBRARIES = [
  "libstb-dev",
  "libprotozero-dev",
  "libflatbuffers-dev",
  "flatbuffers-compiler",
  "googletest",
];

/** Makes CMake, Ninja and the C++ libraries available, and returns the CMake arguments that find them. */
export async function ensureCppTools() {
  if (!which("cmake") || !which("ninja")) {
    prependPath(await pythonEnvironment("cmake", ["cmake==3.31.6", "ninja==1.11.1.4"]));
  }
  // Without apt, cmake/libraries.cmake fetches pinned releases instead.
  if (!hasApt) return [];
  const headers = `-DSACCADE_LIBRARY_ROOT=${join(await debianPackages("libraries", LIBRARIES), "usr")}`;
  if (!which("dpkg-source")) return [headers];
  return [headers, `-DSACCADE_SOURCE_ROOT=${await debianSources("sources", ["libpng1.6", "zlib"])}`];
}
