"""Writes the cases that cases.js reads: a model, its inputs, and its reference engine's outputs."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

MOST_VALUES = 500_000  # of a larger output, every nth is kept
STORED_AS_IS = (np.int8, np.uint8)


@dataclass
class Tensor:
    """With a `scale`, it is quantised: its real values are (values - zero_point) * scale."""

    values: np.ndarray
    scale: float = 0
    zero_point: int = 0
    is_channels_last: bool = False  # how the engine is given an input
    # Of a graph with dynamic quantisation, `values` is what float activations give, and this is what the
    # reference engine makes of the file as it is.
    rounded: np.ndarray | None = None

    def real(self) -> np.ndarray:
        if not self.scale:
            return self.values
        return (self.values.astype(np.float32) - self.zero_point) * np.float32(self.scale)


@dataclass
class Case:
    title: str
    model: bytes | Path
    inputs: list[Tensor]
    outputs: list[Tensor]
    operators: Iterable[str] = field(default_factory=list)
    # Several quantised layers follow each other, so one's rounding moves the next one further.
    is_chain: bool = False


def if_large(case: Case | None) -> Case | None:
    """Rounding errors can only be compared on average, over many values."""
    return case if case and min(case.inputs[0].values.size, case.outputs[0].values.size) >= 300 else None


def write_cases(folder: Path, name: str, cases: Iterable[Case]) -> None:
    with (folder / f"{name}.bin").open("wb") as blob:

        def append(data: bytes) -> list[int]:
            start = blob.tell()
            return [start, start + blob.write(data)]

        def describe(tensor: Tensor, stride: int = 1) -> dict[str, object]:
            values = np.moveaxis(tensor.values, 1, -1) if tensor.is_channels_last else tensor.values
            values = values if values.dtype in STORED_AS_IS else values.astype(np.float32)
            rounded = None if tensor.rounded is None else append(tensor.rounded.ravel()[::stride].tobytes())
            return {
                "dims": tensor.values.shape,
                "type": values.dtype.name,
                "range": append(values.ravel()[::stride].tobytes()),
                "roundedRange": rounded,
                "stride": stride,
                "scale": float(tensor.scale),
                "zeroPoint": int(tensor.zero_point),
                "isChannelsLast": tensor.is_channels_last,
            }

        described = [
            {
                "title": case.title,
                "model": case.model.as_posix() if isinstance(case.model, Path) else append(case.model),
                "operators": sorted(set(case.operators)),
                "isChain": case.is_chain,
                "inputs": [describe(tensor) for tensor in case.inputs],
                "outputs": [describe(each, stride_for(each.values.size)) for each in case.outputs],
            }
            for case in cases
        ]
    (folder / f"{name}.json").write_text(json.dumps(described))


def stride_for(size: int) -> int:
    """A prime that divides no usual size, so that what is kept covers every row, column and channel."""
    return next((stride for stride in (1, 11, 37) if size <= stride * MOST_VALUES), 101)
