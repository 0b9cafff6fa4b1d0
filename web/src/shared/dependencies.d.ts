// The build fills these in from package.json and the installed packages.
declare const ONNXRUNTIME: import("./assets.js").Dependency;
declare const LITERT: import("./assets.js").Dependency;
declare const LITERT_WASM_SIZES: number[];
