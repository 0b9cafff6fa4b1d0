import { ProviderNotAvailableError } from "../../../shared/errors.js";

export function litertMissing(more = ""): ProviderNotAvailableError {
  return new ProviderNotAvailableError(
    "litert-missing",
    `The litert engine needs LiteRT.js: run \`npm install ${LITERT.name}@${LITERT.version}\`.${more}`,
  );
}
