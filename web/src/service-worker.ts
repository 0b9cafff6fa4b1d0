// Importing this once makes the package work in a service worker, where nothing can be imported later.
import { provideModule } from "./index.js";
import * as yaml from "./loading/yaml.js";
import * as runtime from "./runtime/entry.js";

provideModule("runtime.js", runtime);
provideModule("yaml.js", yaml);
