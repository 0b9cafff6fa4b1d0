// Importing this once makes the package work in a service worker, where nothing can be imported later.

import * as yaml from "./caller/loading/yaml.js";
import { provideModule } from "./index.js";
import type { RuntimeModule } from "./shared/protocol.js";
import * as runtime from "./worker/entry.js";

provideModule("runtime.js", runtime satisfies RuntimeModule);
provideModule("yaml.js", yaml);
