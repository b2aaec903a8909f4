"""Principal components and quantised linear maps, as the core's files hold them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Arrays = dict[str, NDArray[Any]]
Floats = NDArray[np.floating]

LARGEST_WEIGHT = 64  # one bit short of int8, so that AVX2's 16-bit sums never saturate
OVERSAMPLING = 1.5
POWER_STEPS = 2


@dataclass(frozen=True)
class Components:
    mean: Floats
    basis: Floats  # (values, modes)
    deviations: Floats

    @classmethod
    def of(cls, samples: NDArray[Any], most_modes: int, seed: int = 0) -> "Components":
        """By a randomised range finder (Halko and others, 2011), since few modes are wanted."""
        mean = samples.mean(axis=0, dtype=np.float32)
        centred = np.subtract(samples, mean, dtype=np.float32)
        rank = min(int(OVERSAMPLING * most_modes) + 1, *centred.shape)
        span = np.random.default_rng(seed).standard_normal((len(centred), rank), np.float32)
        for _ in range(POWER_STEPS):
            span = np.linalg.qr(centred @ (centred.T @ span))[0]
        _, lengths, modes = np.linalg.svd(span.T @ centred, full_matrices=False)
        count = np.clip((lengths > 1e-4 * lengths[0]).sum(), 1, most_modes)
        return cls(mean, modes[:count].T, lengths[:count].clip(1e-6) / len(samples) ** 0.5)

    def parameters(self, samples: NDArray[Any]) -> Floats:
        return np.asarray((samples - self.mean) @ self.basis / self.deviations, np.float32)

    def arrays(self, name: str) -> Arrays:
        return {f"{name}.{part}": as_stored(values) for part, values in vars(self).items()}


def as_stored(values: Any) -> NDArray[np.float32]:
    return np.ascontiguousarray(values, np.float32)


def seven_bit(rows: Floats) -> tuple[NDArray[np.int8], Floats]:
    """The rows as the core multiplies them, and the step of each."""
    steps = abs(rows).max(axis=1).clip(1e-20) / LARGEST_WEIGHT
    return np.ascontiguousarray(np.rint(rows / steps[:, None]), np.int8), steps


def feature_mapping(
    name: str, weights: Floats, mean: Floats, at_mean: Floats, radius_px: float
) -> Arrays:
    """(features, outputs) weights, such that the `mean` features give exactly `at_mean`."""
    rounded, scales = seven_bit(weights.T)
    return {
        f"{name}.weights": rounded,
        f"{name}.scales": as_stored(scales),
        f"{name}.biases": as_stored(at_mean - mean.astype(float) @ rounded.T * scales),
        f"{name}.radius": as_stored([radius_px]),
    }
