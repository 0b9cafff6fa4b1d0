// Emscripten's glue, which the build resolves. One copy serves all four wasm files.
declare module "#glue" {
  export default function createModule<Module>(settings: {
    wasmMemory: WebAssembly.Memory;
    printErr(text: string): void;
    instantiateWasm(imports: WebAssembly.Imports, done: (instance: WebAssembly.Instance) => void): void;
  }): Promise<Module>;
}
