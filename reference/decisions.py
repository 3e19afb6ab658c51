"""From probabilities to decisions, and measures of those decisions.

A case is predicted positive when its probability is at or above the threshold.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray


def are_probabilities(p: ArrayLike) -> bool:
    """Say whether every entry is a real number strictly between 0 and 1."""
    p = np.asarray(p)
    return p.dtype.kind == "f" and bool(np.all((p > 0) & (p < 1)))


def decide(p: ArrayLike, threshold: float) -> NDArray[np.bool_]:
    """Return True for each case that is predicted positive."""
    return np.asarray(p, dtype=float) >= threshold


def confusion_counts(y: ArrayLike, p: ArrayLike, threshold: float) -> dict[str, int]:
    """Return the confusion matrix, as a dict of counts with keys "tp", "fp", "fn" and "tn"."""
    actual, predicted = np.asarray(y, dtype=bool), decide(p, threshold)
    return {
        "tp": int(np.sum(predicted & actual)),
        "fp": int(np.sum(predicted & ~actual)),
        "fn": int(np.sum(~predicted & actual)),
        "tn": int(np.sum(~predicted & ~actual)),
    }


def accuracy(y: ArrayLike, p: ArrayLike, threshold: float) -> float:
    """Return the share of cases that are decided correctly."""
    return float(np.mean(decide(p, threshold) == np.asarray(y, dtype=bool)))


def precision(y: ArrayLike, p: ArrayLike, threshold: float) -> float:
    """Return the share of predicted positives that are positive. There must be at least one."""
    counts = confusion_counts(y, p, threshold)
    return counts["tp"] / (counts["tp"] + counts["fp"])


def recall(y: ArrayLike, p: ArrayLike, threshold: float) -> float:
    """Return the share of positives that are predicted positive. There must be at least one."""
    counts = confusion_counts(y, p, threshold)
    return counts["tp"] / (counts["tp"] + counts["fn"])


def miss_rate(y: ArrayLike, p: ArrayLike, threshold: float, group: NDArray[np.bool_]) -> float:
    """Return the share of the positives in `group` that are predicted negative."""
    return 1 - recall(np.asarray(y)[group], np.asarray(p)[group], threshold)


def cost(y: ArrayLike, p: ArrayLike, threshold: float, *, c_fp: float, c_fn: float) -> float:
    """Return the total cost, at `c_fp` for a false positive and `c_fn` for a false negative."""
    counts = confusion_counts(y, p, threshold)
    return c_fp * counts["fp"] + c_fn * counts["fn"]
