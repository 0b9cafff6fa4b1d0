"""Records onnxruntime's and LiteRT's outputs for random and real graphs, which builtin must match."""

import os
import sys
from pathlib import Path

from engine.cases import write_cases
from engine.onnx_node_tests import node_cases
from engine.real_files import float_cases, whole_case

from engine import onnx_graphs, onnx_tails, tflite_graphs

ROOT = Path(__file__).parent.parent.parent
RANDOM = {
    "onnx-float": (onnx_graphs.float_case, 1200),
    "onnx-odd": (onnx_graphs.odd_case, 1500),
    "onnx-quantized": (onnx_graphs.quantized_case, 600),
    "onnx-dynamic": (onnx_graphs.dynamic_case, 200),
    "onnx-tails": (onnx_tails.tail_case, 150),
    "tflite-float": (tflite_graphs.float_case, 900),
    "tflite-odd": (tflite_graphs.odd_case, 200),
    "tflite-quantized": (tflite_graphs.quantized_case, 1000),
    "tflite-dynamic": (tflite_graphs.dynamic_case, 300),
    "tflite-tails": (tflite_graphs.tail_case, 150),
}


def main() -> None:
    folder = Path(sys.argv[1])
    for name, (make, count) in RANDOM.items():
        write_cases(folder, name, filter(None, map(make, range(count))))
    write_cases(folder, "onnx-nodes", node_cases())
    write_cases(folder, "default", [whole_case(ROOT, "models/codes.onnx", ROOT / "models/sample.jpg")])
    data = os.environ.get("SACCADE_DATA")
    write_cases(folder, "real", float_cases(Path(data)) if data else [])


if __name__ == "__main__":
    main()
