"""Risk: a loss averaged over many cases."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike


def empirical_risk(
    model: Callable[[ArrayLike], ArrayLike],
    loss: Callable[[ArrayLike, ArrayLike], ArrayLike],
    x: ArrayLike,
    y: ArrayLike,
) -> float:
    """Return the empirical risk of `model` under `loss`, on the inputs `x` and targets `y`."""
    return float(np.mean(np.asarray(loss(y, model(x)))))


def squared_risk(h: float, y: ArrayLike) -> float:
    """Return the empirical risk, under squared loss, of predicting `h` for every value in `y`."""
    return float(np.mean((np.asarray(y, dtype=float) - h) ** 2))


def absolute_minimisers(y: ArrayLike) -> tuple[float, float]:
    """Return the least and the greatest constant that minimise absolute risk on `y`."""
    ordered = np.sort(np.asarray(y, dtype=float))
    return float(ordered[(ordered.size - 1) // 2]), float(ordered[ordered.size // 2])


def confidence_risk(accuracy: float, confidence: float) -> float:
    """Return the mean cross-entropy of a classifier that always gives its pick `confidence`."""
    return float(-accuracy * np.log(confidence) - (1 - accuracy) * np.log(1 - confidence))
