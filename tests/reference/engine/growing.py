"""What growing a seeded random graph takes in either format."""

import random

import numpy as np

LARGEST = 300.0  # of a graph's values
MARGIN = 1e-4  # values that are this far apart are in the same order on every engine


class MisfitError(Exception):
    """The operator does not suit the tensor that was drawn for it."""


def need(holds: object) -> None:
    if not holds:
        raise MisfitError


def need_apart(a: np.ndarray | float, b: np.ndarray | float) -> None:
    need((np.abs(a - b) > MARGIN * (1 + np.abs(a))).all())


def need_clear_order(values: np.ndarray, axis: int, count: int) -> None:
    """Rounding must not be able to change which are the largest, or their order."""
    best = np.sort(np.moveaxis(values, axis, -1))[..., -count - 1 :]
    need_apart(best[..., 1:], best[..., :-1])


def is_tame(values: np.ndarray, largest: float = LARGEST) -> bool:
    return values.size < 30_000 and bool((np.abs(values.astype(np.float64)) < largest).all())


def grid_for(values: np.ndarray, kind: type, narrowing: float = 1) -> tuple[float, int]:
    """The scale and zero point of 8 bits that cover the values and zero. Narrowed, some values saturate."""
    low, high = min(float(values.min()), 0) * narrowing, max(float(values.max()), 0.01) * narrowing
    scale = float(np.float32((high - low) / 255))
    return scale, round(-low / scale) + int(np.iinfo(kind).min)


def quantized(
    values: np.ndarray, scale: np.ndarray | float, zero: np.ndarray | int, kind: type
) -> np.ndarray:
    limits = np.iinfo(kind)
    return np.asarray(np.clip(np.round(np.float64(values) / scale) + zero, limits.min, limits.max), kind)


class Dice:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.numbers = np.random.default_rng(seed)

    def pick[T](self, *choices: T) -> T:
        return self.random.choice(choices)

    def coin(self) -> bool:
        return self.pick(True, False)

    def between(self, low: int, high: int) -> int:
        return self.random.randint(low, high)

    def integers(self, count: int, low: int, high: int) -> list[int]:
        return [self.between(low, high) for _ in range(count)]

    def some(self, **choices: list[object]) -> dict[str, object]:
        """About half of the options, each with one of its values."""
        return {name: self.pick(*values) for name, values in choices.items() if self.coin()}

    def channels(self) -> int:
        return self.pick(1, 2, 3, 4, 6, 8, 13, 16, 24, 36)

    def noise(self, *shape: int) -> np.ndarray:
        return self.numbers.standard_normal(shape, np.float32)

    def order(self, rank: int) -> list[int]:
        return self.random.sample(range(rank), rank)

    def divisor(self, size: int) -> int:
        return self.pick(*(d for d in range(1, size + 1) if size % d == 0))

    def broadcast_shape(self, shape: tuple[int, ...]) -> list[int]:
        return [self.pick(size, 1) for size in shape[self.between(0, len(shape)) :]]

    def reshaped(self, shape: tuple[int, ...]) -> list[int]:
        sizes, rest = [], int(np.prod(shape))
        for _ in range(self.between(0, 4)):
            sizes.append(self.pick(*(d for d in [*shape, 1, 2, 3, 4] if rest % d == 0)))
            rest //= sizes[-1]
        return [*sizes, -1]

    def boxes(self, *shape: int) -> np.ndarray:
        """Corners, of boxes that often overlap."""
        low = self.numbers.uniform(0, 1, (*shape, 2))
        return np.concatenate([low, low + self.numbers.uniform(0.3, 1, (*shape, 2))], -1, dtype=np.float32)

    def scores(self, *shape: int) -> np.ndarray:
        """From 0 to 1, and no two alike."""
        count = int(np.prod(shape))
        return ((self.numbers.permutation(count) + 0.37) / count).astype(np.float32).reshape(shape)
