"""Records the layers of each real quantised file, one by one, for layers.test.js."""

import json
import os
import sys
from pathlib import Path

from engine.cases import write_cases
from engine.real_files import PHOTO, is_statically_quantized, model_files
from engine.real_layers import layer_cases


def main() -> None:
    folder, data = Path(sys.argv[1]), Path(os.environ.get("SACCADE_DATA", ""))
    files = [file for file in model_files(data) if is_statically_quantized(file)] if data.name else []
    for file in files:
        write_cases(folder, file.name, layer_cases(file, data / PHOTO, bool(os.environ.get("SACCADE_LONG"))))
    (folder / "files.json").write_text(json.dumps([file.name for file in files]))


if __name__ == "__main__":
    main()
