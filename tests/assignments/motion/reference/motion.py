"""The reference for the test assignment."""

import numpy as np

GRAVITY = 9.81


def average_speed(distances, hours):
    """Return the average speed over a trip of several legs."""
    if len(hours) == 0:
        return 0.0
    return float(np.sum(distances) / np.sum(hours))


def fall_time(height, g=GRAVITY):
    """Return the seconds that a fall from rest takes."""
    return float(np.sqrt(2 * height / g))
