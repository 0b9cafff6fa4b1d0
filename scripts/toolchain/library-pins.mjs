// The releases of the C++ libraries. `sha256` covers the `files` that the build uses, not an archive, so each of the
// `sources` serves the same pin. To move a pin, change the release: the failed download prints the hash that it found.
import { debianArchive, upstream } from "./source-archives.mjs";

const github = (repository, revision) =>
  upstream(`https://github.com/${repository}/archive/${revision}.tar.gz`);

export const PINS = {
  // src/image/codec/jpeg.cpp calls private functions of this very revision.
  stb: {
    version: "8b5f1f3",
    files: /^stb_image\.h$/,
    sha256: "5737bfcf6e5c2b3f92245a64ea5ac9c187974f78b33f652fd40bbbe871b04ac9",
    sources: [
      debianArchive("main/libs/libstb/libstb_0.0~git20220908.8b5f1f3+ds.orig.tar.xz"),
      github("nothings/stb", "8b5f1f3"),
    ],
  },
  protozero: {
    version: "1.8.1",
    files: /^include\/protozero\//,
    sha256: "ad642a44dd6926ac8acbc80c5bcbf2288fc301ddfb39ef834e00bd7ee5afb5a2",
    sources: [
      debianArchive("main/p/protozero/protozero_1.8.1.orig.tar.gz"),
      github("mapbox/protozero", "v1.8.1"),
    ],
  },
  flatbuffers: {
    version: "2.0.8",
    files: /^(include\/flatbuffers\/\w+\.h|src\/(code_generators|idl_gen_cpp|idl_parser|util)\.cpp)$/,
    sha256: "f3b6d1db0d1ad48e2bc753bb4a35b2317a289f2661b2d5a77bdf64b033477395",
    sources: [
      debianArchive("main/f/flatbuffers/flatbuffers_2.0.8+dfsg1.orig.tar.xz"),
      github("google/flatbuffers", "v2.0.8"),
    ],
  },
  googletest: {
    version: "1.12.1",
    files: /^googletest\/(include|src)\/.*\.(h|cc)$/,
    sha256: "866a34df0f612e87a465e696206d23acedb6bcf9c5a546c3e4e5520c280e656f",
    sources: [
      debianArchive("main/g/googletest/googletest_1.12.1.orig.tar.gz"),
      github("google/googletest", "release-1.12.1"),
    ],
  },
  zlib: {
    version: "1.3.2",
    files: /^(adler32|crc32|gzguts|inffast|inffixed|inflate|inftrees|zconf|zlib|zutil)\.[ch]$/,
    sha256: "948794ed3ae49331c387ff80b11cecf80c5c1c5d3493f8dc5a741705970e56d0",
    sources: [
      debianArchive("main/z/zlib/zlib_1.3.dfsg+really1.3.2.orig.tar.gz"),
      github("madler/zlib", "v1.3.2"),
    ],
  },
  // It lacks only the fix for CVE-2026-46675, which takes png_read_end() and compressed chunks: we use neither.
  libpng: {
    version: "1.6.58",
    files: /^(png\w*\.[ch]|intel\/.*\.c|scripts\/pnglibconf\.h\.prebuilt)$/,
    sha256: "2ff8067de4473845c79e3b7127eac32a8d6827686dc272dc0040d0790896cc45",
    sources: [
      debianArchive("main/libp/libpng1.6/libpng1.6_1.6.58.orig.tar.gz"),
      github("pnggroup/libpng", "v1.6.58"),
    ],
  },
};
