"""The study file as one typed model, from which the JSON Schema is generated."""

from typing import Annotated, Any

from pydantic import Field, field_validator
from pydantic.json_schema import JsonSchemaValue

from ulastudy.settings import (
    Count,
    Name,
    NonNegative,
    OneOrMore,
    Positive,
    Probability,
    Settings,
    Several,
    Whole,
)
from ulastudy.study.axes import Auto, Axis, WholeAxis
from ulastudy.study.schema import TypedValues, admit_bare_headings
from ulastudy.targets import AnyFamily


class Section(Settings):
    targets: Annotated[tuple[str, ...], OneOrMore, Field(min_length=1)] | None = None
    """Names from `targets`; by default, all that this section applies to."""


class Protocol(Section):
    """How a complexity is measured."""

    delta: Annotated[Positive, Field(le=0.5)] = 0.1
    """Allowed failure probability: success is judged on the error's 1 − delta quantile."""
    replicates: Auto[Count] = None
    """Independent runs per cell. `auto` aims at gap intervals within ±10%."""
    relative: bool = False
    """Read epsilon as a fraction of ‖Cov(π)‖."""
    budget: Positive = 1e11
    """Coordinate-steps that `auto` axes may plan per cell; a costlier cell is censored."""
    budgets: dict[str, Positive] = Field(default_factory=dict)
    """Other budgets for single targets, by name."""
    wishart: bool = True
    """Draw EP-ULA on Gaussians from its exact law; false forces simulation."""


class CovarianceGrid(Settings):
    d: WholeAxis[Count] | None = None
    """Dimensions; targets of fixed dimension ignore them."""
    epsilon: Axis[Positive] | None = None
    """Operator-norm errors to reach; needed unless eta, m, n and N are all explicit."""
    eta: Auto[Axis[Positive]] = None
    """Step sizes."""
    m: Auto[WholeAxis[Whole]] = None
    """Burn-in lengths, for both estimators."""
    n: Auto[WholeAxis[Count]] = None
    """Iterates that the single chain keeps."""
    N: Auto[WholeAxis[Count]] = None
    """Numbers of parallel chains."""

    @property
    def explicit(self) -> bool:
        return all((self.eta, self.m, self.n, self.N))


class Covariance(Protocol):
    """Errors and complexities of both estimators, and their gap."""

    eta_ratio: Positive = 0.5
    """With `eta: auto`, η = eta_ratio · ε before any cap or halving."""
    grid: CovarianceGrid


class Decomposition(Section):
    """The three terms of Paper A's (4), from the covariance experiment's simulations."""


class Concentration(Section):
    """Theorem 1 and Propositions 13 to 15, from the covariance experiment's simulations."""

    delta: Annotated[float, Field(ge=0.05, le=0.5)] = 0.1
    """Total failure probability at which bounds and quantiles are compared."""


class Ingredients(Section):
    """Paper A's lemmas and propositions against exact laws."""

    d: WholeAxis[Count] = (1, 16)
    """Dimensions."""
    eta_beta: Axis[Probability] = (0.02, 0.1, 0.5)
    """Step sizes, as the product ηβ."""
    offset: Axis[NonNegative] = (0.0, 3.0)
    """Starts: every coordinate of x₀ − x*, in units of 1/√α."""
    steps: WholeAxis[Count] = tuple(2**k for k in range(11))
    """Iterate numbers i, and chain lengths n."""


class BurnIn(Settings):
    """The time that parallel chains need to bring their start-up bias under ε for good."""

    d: WholeAxis[Several] = tuple(16**k for k in range(1, 6))
    """Dimensions; the cost does not depend on them."""
    epsilon: Axis[Positive] = (0.1,)
    """Biases to reach."""
    eta: Annotated[float, Field(ge=1e-4, le=0.1)] = 0.002
    """Step size."""
    kappa: Annotated[Positive, Field(le=10)] = 4.0
    """The ridge's kappa."""
    chains: Annotated[Count, Field(ge=1024)] = 16_384
    """Chains per dimension."""


class OneCell(Protocol):
    d: Count = 8
    """Dimension."""
    epsilon: Positive = 0.2
    """Error to reach."""


class Frontier(OneCell):
    """Total gradients against sequential steps, for K chains that each keep n draws."""

    eta_ratio: Positive = 0.5
    """η/ε."""
    chains: WholeAxis[Several] = (4, 16, 64, 256, 1024)
    """Values of K between the two ends."""


class Sensitivity(OneCell):
    """The gap against the step size and against the distance of a cold start."""

    eta_ratio: Axis[Positive] = (0.0625, 0.125, 0.25, 0.5)
    """Values of η/ε; the starts vary at the largest."""
    offset: Axis[NonNegative] = (0.0, 1e1, 1e3, 1e5)
    """Distances |x₀ − x*|, along the top eigenvector of Cov(π). Past 10⁶/√β only Gaussians run."""


class TailsGrid(Settings):
    d: WholeAxis[Count] | None = None
    """Dimensions; targets of fixed dimension ignore them."""
    eta: Axis[Positive] = (0.1,)
    """Step sizes."""
    sigma: Axis[NonNegative] | None = None
    """Gradient noise per coordinate; by default, each target's own `sigma`."""
    t: WholeAxis[Count] = (1, 10, 100)
    """Iterate numbers. The stationary law is measured as well."""
    delta: Axis[Probability] = (0.01, 0.1)
    """Tail probabilities."""


class Tails(Section):
    """Paper B: the distance from the mode, along the trajectory and at stationarity."""

    chains: Count = 100_000
    """Independent chains per cell; at least 20/delta."""
    relative: bool = False
    """Read eta in units of 1/β."""
    budget: Positive = 1e11
    """Coordinate-steps per cell for reaching stationarity."""
    slopes: Annotated[Axis[Annotated[Positive, Field(ge=0.01, le=10)]], Field(max_length=6)] = (
        0.25,
        1.0,
    )
    """Huber slopes whose stationary laws are computed on a grid."""
    grid: TailsGrid


class Figures(Section):
    """Style, and the slices shown. Editing these simulates nothing."""

    width: Annotated[float, Field(ge=3, le=20)] = 7.0
    """Inches."""
    font_size: Annotated[float, Field(ge=4, le=24)] = 8.0
    """Points."""
    d: Count | None = None
    """For figures of one cell per target: the nearest dimension is shown."""
    epsilon: Positive | None = None
    """Likewise, the nearest ε."""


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


_HEADINGS = (
    *("covariance", "decomposition", "concentration", "ingredients", "burn_in"),
    *("frontier", "sensitivity", "tails", "figures", "limits"),
)


class Study(Settings):
    """A study file. It is complete in itself, and each experiment is optional."""

    name: Name
    """Outputs go to results/<name>/."""
    seed: Whole = 1
    """All randomness follows from it and each cell's own values."""
    targets: dict[Name, AnyFamily] = Field(default_factory=dict)
    covariance: Covariance | None = None
    decomposition: Decomposition | None = None
    concentration: Concentration | None = None
    ingredients: Ingredients | None = None
    burn_in: BurnIn | None = None
    frontier: Frontier | None = None
    sensitivity: Sensitivity | None = None
    tails: Tails | None = None
    figures: Figures = Figures()
    limits: Limits = Limits()

    @field_validator(*_HEADINGS, mode="before")
    @classmethod
    def _bare_heading_means_defaults(cls, section: object) -> object:
        return {} if section is None else section

    @classmethod
    def model_json_schema(cls, *arguments: Any, **options: Any) -> JsonSchemaValue:
        """Of the file as it is typed. Checks that span several keys are left to the model."""
        options = {"schema_generator": TypedValues} | options
        return admit_bare_headings(super().model_json_schema(*arguments, **options), _HEADINGS)

    @property
    def experiments(self) -> list[str]:
        return [name for name in EXPERIMENTS if getattr(self, name)]

    def record(self) -> str:
        """As JSON, every setting that can change a number."""
        return self.model_dump_json(exclude={"figures", "limits"}, exclude_none=True)


EXPERIMENTS = [
    name
    for name in Study.model_fields
    if name not in {"name", "seed", "targets", "figures", "limits"}
]
