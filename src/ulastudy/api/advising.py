"""Advice for one target as one function call."""

import math

import xarray as xr
from threadpoolctl import threadpool_limits

from ulastudy.api.arguments import checked, subject_of
from ulastudy.api.references import require_small_matrix
from ulastudy.common.errors import DivergenceError, InputError
from ulastudy.complexity.advice import advising
from ulastudy.complexity.advice.laws import require_a_law
from ulastudy.complexity.advice.pace import seconds_for
from ulastudy.complexity.advice.question import Goal, Question
from ulastudy.datasets.variables import Meanings, described
from ulastudy.sampling.subject import Subject
from ulastudy.targets import Family
from ulastudy.targets.references.sampled import reference_covariance
from ulastudy.theory.paper_a import proposition2

RECIPE = "step_size", "n_chains", "burn_in", "draws"
_REFERENCE_SHARE = 0.05  # of ε: an error of the reference that no trial could notice
_VARIABLES: Meanings = {
    "step_size": ("step size η", "x²"),
    "n_chains": "number of independent chains",
    "burn_in": ("iterates that each chain drops", "steps"),
    "draws": ("iterates that each chain then keeps", "steps"),
    "gradients": ("work of all chains together", "gradients"),
    "sequential_steps": ("steps of each chain", "steps"),
    "seconds": ("expected time with a processor like this one for each chain", "s"),
    "seconds_on_one_core": ("expected time of `ulastudy.estimate`", "s"),
    "bias": "error that the step size leaves however long the chains run, relative to ‖Cov π‖",
    "covariance_norm": ("‖Cov π‖", "x²"),
    "replicates": "runs that were simulated to confirm or correct the limit law",
    "gradients_one_chain": ("work of the best single chain", "gradients"),
    "gradients_ep": ("work of EP-ULA at that chain's step size", "gradients"),
    "sequential_steps_ep": ("steps of EP-ULA on each processor", "steps"),
    "gradients_paper": ("work of Proposition 2's chain, if its hypotheses hold", "gradients"),
}


def advise(
    target: Family,
    *,
    epsilon: float = 0.05,
    processors: int = 1,
    delta: float = 0.1,
    seed: int = 1,
    d: int | None = None,
    max_seconds: float = 600,
) -> xr.Dataset:
    """The quickest way to estimate the target's covariance with ULA.

    Parameters
    ----------
    target
        Any strongly convex family from `ulastudy.targets`.
    epsilon
        The error to reach in operator norm, as a share of ‖Cov‖: from 0.0001 to 0.5.
    processors
        How many chains can run at the same time.
    delta
        The probability with which ε may be missed.
    seed
        All randomness follows from it.
    d
        The dimension, unless the target has its own.
    max_seconds
        A target whose measurement would take longer is refused.

    Returns
    -------
    xarray.Dataset
        `step_size`, `n_chains`, `burn_in` and `draws`, as `sample` and `estimate` take them, with
        their `gradients`, `sequential_steps` and `seconds`, and the costs of other ways.
    """
    goal = checked(
        Goal, epsilon=epsilon, processors=processors, delta=delta, max_seconds=max_seconds
    )
    return advice_for(subject_of(target, d, seed), goal)


def advice_for(subject: Subject, goal: Goal) -> xr.Dataset:
    require_small_matrix(subject)
    require_a_law(subject)
    family = subject.family
    with threadpool_limits(1):
        tolerance = max(family.tolerance, _REFERENCE_SHARE * goal.epsilon)
        generator = subject.stream("reference").generator
        reference = reference_covariance(subject.target, tolerance, generator)
        question = Question(subject, reference, goal)
        try:
            advice = advising.advise(question)
        except DivergenceError as error:
            mend = "check the gradient" if family.start == "mode" else "use a nearer `start`"
            raise InputError(f"{error}; {mend}") from None
        run, parallel = advice.run, advice.parallel_chains
        runs = run.model_copy(update={"n_chains": 1}), run
        seconds = {each.n_chains: seconds_for(question, each) for each in runs}
    rounds = math.ceil(parallel.n_chains / goal.processors)
    values = {name: getattr(run, name) for name in RECIPE} | {
        "gradients": float(run.gradients),
        "sequential_steps": float(run.steps),
        "seconds": seconds[1],
        "seconds_on_one_core": seconds[run.n_chains],
        "bias": advice.bias / reference.norm,
        "covariance_norm": reference.norm,
        "replicates": advice.replicates,
        "gradients_one_chain": float(advice.one_chain.gradients),
        "gradients_ep": float(parallel.gradients),
        "sequential_steps_ep": float(rounds * parallel.steps),
        "gradients_paper": _paper_gradients(question),
    }
    notes = goal.model_dump(exclude={"max_seconds"}) | {"seed": subject.seed}
    return described(xr.Dataset(values), _VARIABLES).assign_attrs(notes)


def _paper_gradients(question: Question) -> float:
    family, target = question.subject.family, question.subject.target
    if not (target.curvature_is_promised and family.exact_gradient and family.start == "mode"):
        return math.nan
    delta = question.goal.delta
    return proposition2(target.alpha, target.beta, target.d, question.epsilon, delta).cost
