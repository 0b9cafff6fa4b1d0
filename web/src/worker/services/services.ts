import type { Answer, Arguments, Method } from "../../shared/protocol.js";
import type { Call, Context } from "../context.js";
import { fuseService } from "./fuse-service.js";
import { lfm2Service } from "./lfm2-service.js";
import { modelService } from "./model-service.js";
import { networkService } from "./network-service.js";
import { toolService } from "./tool-service.js";

/** Every method that a caller can ask for. */
export type Services = {
  [Name in Method]: (args: Arguments<Name>, call: Call) => Answer<Name> | Promise<Answer<Name>>;
};

export function createServices(context: Context): Services {
  return {
    ...modelService(context),
    ...networkService(context),
    ...toolService(context),
    ...fuseService(context),
    ...lfm2Service(context),
  };
}
