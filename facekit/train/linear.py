"""Principal components and quantised linear maps, as the core's files hold them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from facekit._core import LARGEST_WEIGHT

Arrays = dict[str, NDArray[Any]]
Floats = NDArray[np.floating]


@dataclass(frozen=True)
class Components:
    mean: Floats
    basis: Floats  # (values, modes)
    deviations: Floats

    @classmethod
    def of(cls, samples: NDArray[Any], most_modes: int, seed: int = 0) -> "Components":
        """Of (samples, values). Few modes are wanted, so the SVD is randomised."""
        from sklearn.utils.extmath import randomized_svd

        mean = samples.mean(axis=0, dtype=np.float32)
        centred = np.subtract(samples, mean, dtype=np.float32)
        _, lengths, modes = randomized_svd(
            centred, min(most_modes, *centred.shape), random_state=seed
        )
        count = np.clip((lengths > 1e-4 * lengths[0]).sum(), 1, most_modes)
        return cls(mean, modes[:count].T, lengths[:count].clip(1e-6) / len(samples) ** 0.5)

    def parameters(self, samples: NDArray[Any]) -> Floats:
        return np.asarray((samples - self.mean) @ self.basis / self.deviations, np.float32)

    def arrays(self, name: str) -> Arrays:
        return {f"{name}.{part}": as_stored(values) for part, values in vars(self).items()}


def as_stored(values: Any) -> NDArray[np.float32]:
    return np.ascontiguousarray(values, np.float32)


def seven_bit(rows: Floats) -> tuple[NDArray[np.int8], Floats]:
    """The rows as the core multiplies them, and the scale of each."""
    scales = abs(rows).max(axis=1).clip(1e-20) / LARGEST_WEIGHT
    return np.ascontiguousarray(np.rint(rows / scales[:, None]), np.int8), scales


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
