export type {
  Lfm2VlConfig,
  Lfm2VlInputs,
  Lfm2VlLayout,
  Lfm2VlSettings,
  Lfm2VlTensor,
} from "../../shared/lfm2-types.js";
export { Lfm2VlProcessor } from "./processor.js";
