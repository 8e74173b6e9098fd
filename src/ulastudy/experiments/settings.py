"""What every experiment's settings.py builds on."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar

from ulastudy.common.errors import InputError, Key, Problem, suggestion
from ulastudy.common.settings import Count, Positive, Section, Settings
from ulastudy.runner.job import Job, with_needs
from ulastudy.runner.store import Store
from ulastudy.sampling.subject import Subject
from ulastudy.targets.base import Family, Offset

_LARGEST_D = 2**24  # of the experiments that form no d × d matrix


class Limits(Settings):
    """A study past these is refused before any job starts."""

    cells: Count = 2000
    """Cells in one experiment."""
    d: Count = 1024
    """Dimension, wherever a d × d matrix is formed."""
    work: Positive = 1e14
    """Coordinate-steps in all: about a day on one core."""
    memory: Positive = 8e9
    """Bytes for one job."""

    def refusal(self, key: Key, amount: str, limit: str) -> Problem:
        mend = f"reduce it, or raise `limits.{limit}`"
        return Problem(key, f"{amount} is past the limit of {getattr(self, limit):g}; {mend}")


@dataclass
class Design:
    """What a study's sections ask for. Equal jobs have equal keys, so experiments share them."""

    seed: int
    targets: dict[str, Family]
    sections: dict[str, "Experiment"]
    earlier: Store | None = None  # the results of earlier runs
    _cells: dict[str, list[Any]] = field(default_factory=dict)

    def cells(self, name: str) -> list[Any]:
        if name not in self._cells:
            self._cells[name] = self.sections[name].cells(self)
        return self._cells[name]

    def jobs_of(self, name: str) -> list[Job]:
        """Every job whose result the experiment reads."""
        return with_needs(self.sections[name].jobs(self.cells(name)))

    @cached_property
    def jobs(self) -> dict[str, Job]:
        return {job.key: job for name in self.sections for job in self.jobs_of(name)}


class Experiment(Settings, ABC):
    """An experiment is its section of the study file, and takes its name from its package."""

    datasets: ClassVar[tuple[str, ...]]  # which analysis.py yields, each written as <name>.nc
    tables: ClassVar[dict[str, str]] = {}  # datasets also written as CSV, where this variable is
    figures: ClassVar[tuple[str, ...]]  # functions of figures.py
    cell_axes: ClassVar[tuple[str, ...]] = ("d",)  # the keys whose values multiply into cells
    forms_matrices: ClassVar[bool] = True  # of size d × d, which `limits.d` keeps in bounds

    @classmethod
    def name(cls) -> str:
        return cls.__module__.split(".")[-2]

    @classmethod
    def module(cls, file: str) -> str:
        """By name, since only the steps that need them import xarray and Matplotlib."""
        return f"{cls.__module__.rpartition('.')[0]}.{file}"

    @abstractmethod
    def cells(self, design: Design) -> list[Any]:
        """The parts of the work, in the form in which its analysis wants them."""

    def jobs(self, cells: list[Any]) -> list[Job]:
        return []

    def cell_files(self, cells: list[Any]) -> list[str]:
        """Further datasets that its analysis writes, which are too large to publish."""
        return []

    def analysis_identity(self, cells: list[Any]) -> Any:
        """The data and code that its analysis uses other than through jobs."""
        return None

    def analysis_memory(self, cells: list[Any]) -> float:
        return 0

    def remarks(self, cells: list[Any]) -> Iterator[str]:
        """Lines for `ulastudy check`."""
        yield from ()

    def chosen(self, design: Design) -> dict[str, Family]:
        """Its targets, in the order of the study file."""
        return {}

    def problems(self, design: Design) -> Iterator[Problem]:
        """Mistakes that span several keys."""
        yield from ()

    def axis(self, key: str) -> tuple[Any, ...]:
        """The values of a key that stands in the section or under its `grid`; none for a word."""
        values = getattr(getattr(self, "grid", self), key, None)
        if values is None or isinstance(values, str):
            return ()
        return values if isinstance(values, tuple) else (values,)

    def place(self, *keys: str) -> Key:
        """Of such a key, in the study file."""
        return (self.name(), "grid", *keys) if hasattr(self, "grid") else (self.name(), *keys)

    def excesses(self, design: Design, limits: Limits) -> Iterator[Problem]:
        """What is too large even to plan."""
        families = self.chosen(design).values()
        cells = math.prod(len(self.axis(key)) or 1 for key in self.cell_axes) * (len(families) or 1)
        if cells > limits.cells:
            yield limits.refusal(self.place(), f"{cells:,} cells", "cells")
        fixed = [family.example.d for family in families if family.fixed_dimension]
        d = max([*fixed, *self.axis("d")], default=1)
        if self.forms_matrices and d > limits.d:
            yield limits.refusal(self.place("d"), f"d = {d}", "d")
        elif d > _LARGEST_D:
            yield Problem(self.place("d"), f"d = {d} is past {_LARGEST_D}; reduce it")


class TargetExperiment(Experiment, Section):
    """An experiment on the study's own targets."""

    def objection(self, design: Design, name: str) -> str:
        """Why it cannot use the named target, if it cannot."""
        return ""

    def chosen(self, design: Design) -> dict[str, Family]:
        return {
            name: family
            for name, family in design.targets.items()
            if name in (self.targets or design.targets) and not self.objection(design, name)
        }

    def dimensions(self, family: Family) -> tuple[int, ...]:
        return (family.example.d,) if family.fixed_dimension else self.axis("d")

    def subjects(self, design: Design) -> list[Subject]:
        families = self.chosen(design).items()
        return [
            Subject(name, family, d, design.seed)
            for name, family in families
            for d in self.dimensions(family)
        ]

    def problems(self, design: Design) -> Iterator[Problem]:
        yield from unknown_targets(design, (self.name(), "targets"), self.targets or ())
        objections = {name: self.objection(design, name) for name in design.targets}
        for name in filter(objections.get, self.targets or ()):
            yield Problem((self.name(), "targets"), f"remove {name!r}: {objections[name]}")
        if not self.targets and all(objections.values()):
            reasons = "".join(f"; {name!r}: {reason}" for name, reason in objections.items())
            text = f"`{self.name()}` applies to none of them, so add one{reasons}"
            yield Problem(("targets",), text)
        for name, family in self.chosen(design).items():
            yield from self.misfits(name, family)

    def misfits(self, name: str, family: Family) -> Iterator[Problem]:
        """Values of the section that do not suit one of its targets."""
        dimensions = self.dimensions(family)
        if not dimensions:
            yield Problem(self.place("d"), f"missing; target {name!r} needs it, as in `d: [2, 8]`")
        elif dimensions[0] == 1:
            try:
                family.target(1)
            except InputError as error:
                yield Problem(self.place("d"), f"target {name!r}: {error}")
        length = len(family.start.offset) if isinstance(family.start, Offset) else 1
        if length > 1 and set(dimensions) - {length}:
            text = f"{length} offsets for d = {list(dimensions)}"
            mend = "give one distance, or exactly d coordinates"
            yield Problem(("targets", name, "start"), f"{text}; {mend}")
        limit = family.example.divergent_step / self.step_unit(family)
        if too_large := [eta for eta in self.axis("eta") if eta >= limit]:
            text = f"{too_large[0]:g} is certain to diverge on {name!r}; keep eta below {limit:.6g}"
            yield Problem(self.place("eta"), text)

    def step_unit(self, family: Family) -> float:
        """The step size that `eta: 1` stands for."""
        return 1


def unknown_targets(design: Design, key: Key, names: Iterable[str]) -> Iterator[Problem]:
    for name in (name for name in names if name not in design.targets):
        text = f"{name!r} is not among the targets; {suggestion(name, list(design.targets))}"
        yield Problem(key, text, echoes=("targets", name))


def too_few(key: Key, given: int, delta: float, failures: int) -> Iterator[Problem]:
    """A 1 − δ quantile needs a sample in which that many values are expected beyond it."""
    needed = math.ceil(failures / delta - 1e-6)
    if given < needed:
        mend = f"use at least {needed}, or a larger delta"
        yield Problem(key, f"{given} are too few for delta = {delta:g}; {mend}")


def strongly_convex(family: Family) -> tuple[bool, str]:
    return family.example.alpha > 0, "it is not strongly convex, as Paper A assumes"


def from_the_mode(family: Family) -> tuple[bool, str]:
    return family.start == "mode", "this section chooses its own start; use `start: mode`"
