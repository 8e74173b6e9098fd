"""Three beads in a row, each pulled to its own place and tied to its neighbours.

A tie is a spring that gives way: its energy √(1 + u²) grows only linearly with the stretch u.
"""

import numpy as np

d = 3
alpha = 0.5
beta = alpha + 3  # a tie's curvature is at most 1, and the path graph's top eigenvalue is 3

places = np.array([-1.0, 0.0, 2.0])
differences = np.diff(np.eye(d), axis=0)


def potential(x):
    stretch = x @ differences.T
    return alpha / 2 * np.sum((x - places) ** 2, axis=-1) + np.sum(np.sqrt(1 + stretch**2), axis=-1)


def gradient(x):
    stretch = x @ differences.T
    return alpha * (x - places) + stretch / np.sqrt(1 + stretch**2) @ differences
