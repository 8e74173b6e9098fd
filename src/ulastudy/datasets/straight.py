"""Slopes in log(1/ε) and log d, fitted where a curve is straight.

The rule is the same for every target. While the curve bends in ε, the largest ε is dropped. Then,
while it bends in d or its slope in ε changes with d, the smallest d is dropped. Every resample goes
through the rule on its own, so an interval also covers the doubt about the range. An S shape has
no straight end to move towards, so it is only reported.
"""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ulastudy.common.arrays import Array
from ulastudy.datasets.regression import regress
from ulastudy.datasets.tidy import Measured, Row

# A bend matters if the slope at the ends of the range is this far from the fitted one.
MATERIAL_SHARE = 0.05  # of the slope
MATERIAL_FLOOR = 0.02  # for a slope near 0
_SIGNIFICANT = 2  # standard errors
_FEWEST_VALUES = 3  # of ε or of d: with fewer, no bend could show


@dataclass(frozen=True)
class StraightPart:
    """Of one curve, in which each cell has an ε, a d and a row of draws. Draw 0 is the estimate."""

    curve: Array
    epsilon: Array
    d: Array

    def slopes(self, responses: Array) -> Row:
        """Of the curve itself or of anything else in the same cells, with intervals."""
        draws = defaultdict[str, Array](lambda: np.empty(responses.shape[1]))
        for ends, chosen in self._choices.items():
            for name, values in self._regress(responses[:, chosen], self._within(ends)).items():
                draws[name][chosen] = values
        residual = draws.pop("residual")[0]
        return {name: Measured.resampled(each) for name, each in draws.items()} | {
            "residual": residual
        }

    def exact_slopes(self, values: Array) -> dict[str, float]:
        """Of one number for each cell, over the estimate's range."""
        fit = self._regress(values[:, None], self._cells)
        return {name: float(each[0]) for name, each in fit.items()}

    @property
    def extent(self) -> Row:
        """The estimate's range, and whether any bend is left in it."""
        epsilon, d = self.epsilon[self._cells], self.d[self._cells]
        in_epsilon, in_d = np.logical_or(self._bends(self._cells), self._s_shapes(self._cells))
        return {
            "cells": len(d),
            "epsilon_from": epsilon.max(),
            "epsilon_to": epsilon.min(),
            "d_from": d.min(),
            "d_to": d.max(),
            "bent": float(in_epsilon[0] or in_d[0]),
            "bent_epsilon": float(in_epsilon[0]),
        }

    @cached_property
    def _cells(self) -> Array:
        return next(self._within(ends) for ends, chosen in self._choices.items() if chosen[0])

    @cached_property
    def _choices(self) -> dict[tuple[float, float], Array]:
        """For each range (its largest ε and least d) at which the rule stops, which draws do."""
        waiting = {(self.epsilon.max(), self.d.min()): np.ones(self.curve.shape[1], bool)}
        choices = {}
        while waiting:
            # The widest range first, so that no draw can reach a range that is already done.
            ends = max(waiting, key=lambda ends: (ends[0], -ends[1]))
            draws, cells = waiting.pop(ends), self._within(ends)
            epsilons, ds = np.unique(self.epsilon[cells]), np.unique(self.d[cells])
            in_epsilon, in_d = self._bends(cells)
            moves = []
            if len(epsilons) > _FEWEST_VALUES:
                moves.append(((epsilons[-2], ends[1]), in_epsilon))
            if len(ds) > _FEWEST_VALUES:
                moves.append(((ends[0], ds[1]), in_d))
            for narrower, bent in moves:
                if (moving := draws & bent).any() and self._keeps_enough(narrower, cells):
                    waiting[narrower] = waiting.get(narrower, False) | moving
                    draws = draws & ~moving
            if draws.any():
                choices[ends] = draws
        return choices

    def _within(self, ends: tuple[float, float]) -> Array:
        return np.asarray((self.epsilon <= ends[0]) & (self.d >= ends[1]))

    def _keeps_enough(self, narrower: tuple[float, float], cells: Array) -> bool:
        """If only small d reach small ε, dropping a value of one takes values of the other too."""
        kept = self._within(narrower)
        return all(
            len(set(axis[kept])) >= min(_FEWEST_VALUES, len(set(axis[cells])))
            for axis in (self.epsilon, self.d)
        )

    def _regress(self, responses: Array, cells: Array, **further: Array) -> dict[str, Array]:
        regressors = {"slope_epsilon": -np.log(self.epsilon), "slope_d": np.log(self.d)}
        within = {name: values[cells] for name, values in regressors.items()}
        return regress(responses[cells], within | further)

    def _bends(self, cells: Array) -> tuple[Array, Array]:
        """By draw: whether the curve bends in ε, and whether it bends or twists in d."""
        line = self._regress(self.curve, cells)
        x, y = self._centred(cells)
        # Fitted together, lest a bend in d pass for one in ε where only small d reach small ε.
        squares = {"in_epsilon": _power(x, 2), "in_d": _power(y, 2)}
        bends = self._regress(self.curve, cells, **squares)
        twist = self._regress(self.curve, cells, twist=x * y, **squares)["twist"]

        # Each term is scaled to the change of a slope from the middle of the range to its ends.
        in_epsilon = _matters(np.ptp(x) * bends["in_epsilon"], line["slope_epsilon"])
        in_d = _matters(np.ptp(y) * bends["in_d"], line["slope_d"])
        return in_epsilon, in_d | _matters(np.ptp(y) / 2 * twist, line["slope_epsilon"])

    def _s_shapes(self, cells: Array) -> tuple[Array, Array]:
        """By draw: whether the curve bends one way and then the other, in ε and in d."""
        line = self._regress(self.curve, cells)
        x, y = self._centred(cells)
        squares = {"x2": _power(x, 2), "y2": _power(y, 2)}
        cubic = self._regress(self.curve, cells, x3=_power(x, 3), y3=_power(y, 3), **squares)
        # From the middle of a range of width w to its ends, the slope of x³ changes by 3(w/2)².
        return (
            _matters(3 * (np.ptp(x) / 2) ** 2 * cubic["x3"], line["slope_epsilon"]),
            _matters(3 * (np.ptp(y) / 2) ** 2 * cubic["y3"], line["slope_d"]),
        )

    def _centred(self, cells: Array) -> tuple[Array, Array]:
        """log(1/ε) and log d, less their means."""
        x, y = (np.log(axis[cells]) for axis in (1 / self.epsilon, self.d))
        return x - x.mean(), y - y.mean()


def _power(axis: Array, degree: int) -> Array:
    """Zeros, which a fit leaves out, if the axis has too few values to show this degree."""
    return axis**degree if len(set(axis)) > degree else np.zeros_like(axis)


def _matters(change: Array, slope: Array) -> Array:
    """By draw: whether this change of a slope is both significant and material."""
    defined = change[np.isfinite(change)]
    noise = _SIGNIFICANT * defined.std() if len(defined) else np.inf
    material = np.maximum(MATERIAL_FLOOR, MATERIAL_SHARE * np.abs(slope))
    return np.asarray(np.abs(change) > np.maximum(noise, material))
