import { readdirSync, readlinkSync, rmSync, symlinkSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { debianPackages, hasApt } from "./debian.mjs";
import { prependPath } from "./shell.mjs";

const CLANG = ["clang-19", "llvm-19", "libclang-rt-19-dev"];
const SYSTEM = ["libc6-dev", "linux-libc-dev", "libgcc-12-dev", "libstdc++-12-dev"];
const SYSTEM_32 = [
  "libc6-dev-i386",
  "libc6-i386",
  "lib32gcc-12-dev",
  "lib32gcc-s1",
  "lib32stdc++-12-dev",
  "lib32stdc++6",
];

/** Packages link to each other's files by paths from the system's root. */
function keepLinksInside(prefix) {
  for (const entry of readdirSync(prefix, { recursive: true, withFileTypes: true })) {
    const link = join(entry.parentPath, entry.name);
    const target = entry.isSymbolicLink() ? readlinkSync(link) : "";
    if (!target.startsWith("/")) continue;
    rmSync(link);
    symlinkSync(relative(dirname(link), join(prefix, target)), link);
  }
}

/**
 * Makes a Clang with libFuzzer available, and returns the CMake arguments that choose it. With apt on x86-64, it
 * builds 32-bit programs, whose sizes overflow where wasm's do. Elsewhere it is the `clang++` on PATH.
 */
export async function ensureFuzzCompiler() {
  if (!hasApt || process.arch !== "x64") return ["-DCMAKE_C_COMPILER=clang", "-DCMAKE_CXX_COMPILER=clang++"];
  const prefix = await debianPackages("fuzzer", [...CLANG, ...SYSTEM, ...SYSTEM_32]);
  keepLinksInside(prefix);
  const llvm = join(prefix, "usr/lib/llvm-19");
  prependPath(join(llvm, "bin"));
  process.env.LD_LIBRARY_PATH = `${prefix}/usr/lib/x86_64-linux-gnu:${llvm}/lib`;
  const loader = `--dynamic-linker=${prefix}/lib32/ld-linux.so.2,--disable-new-dtags,-rpath,${prefix}/lib32:${prefix}/usr/lib32`;
  const flags = `-m32 -msse2 -mfpmath=sse -idirafter ${prefix}/usr/include/x86_64-linux-gnu`;
  return [
    `-DCMAKE_C_COMPILER=${llvm}/bin/clang`,
    `-DCMAKE_CXX_COMPILER=${llvm}/bin/clang++`,
    `-DCMAKE_SYSROOT=${prefix}`,
    `-DCMAKE_C_FLAGS=${flags}`,
    `-DCMAKE_CXX_FLAGS=${flags}`,
    `-DCMAKE_EXE_LINKER_FLAGS=-Wl,${loader}`,
  ];
}
