"""An RBF SVM from scikit-learn, as the core reads it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.svm import SVC

from facekit._core import LARGEST_WEIGHT
from facekit.media.arrays import Pixels
from facekit.train.linear import Arrays, as_stored

WIDTH = 0.7  # gamma, times the features' total variance


def fit_svm(features: Pixels, members: NDArray[np.bool_]) -> Any:
    gamma = np.float32(WIDTH / max(features.var(axis=0).sum(), 1))
    return SVC(C=1, gamma=float(gamma)).fit(features, members)


def svm_arrays(name: str, svm: Any) -> Arrays:
    return {
        f"{name}.vectors": (svm.support_vectors_ - LARGEST_WEIGHT).astype(np.int8),
        f"{name}.coefficients": as_stored(svm.dual_coef_[0]),
        f"{name}.gamma": as_stored([svm.gamma]),
        f"{name}.intercept": as_stored(svm.intercept_),
    }
