"""Each subject's relaxation, from the ingredients of its limit law."""

from collections import defaultdict

from ulastudy.common.status import Status
from ulastudy.complexity.limit.exact import exact_ingredients, has_exact_ingredients
from ulastudy.complexity.limit.law import Law
from ulastudy.complexity.limit.measured import MeasuredIngredients
from ulastudy.complexity.limit.relaxation import DIFFUSIVE_STEP, Relaxation
from ulastudy.experiments.covariance.comparison import Comparison
from ulastudy.runner.store import Store


def relaxations(cells: list[Comparison], store: Store) -> dict[str, Relaxation]:
    """By the subject's label. One whose law is neither exact nor measured is left out."""
    by_subject = defaultdict[str, list[Comparison]](list)
    for comparison in cells:
        if comparison.epsilons:
            by_subject[comparison.cell.subject.label].append(comparison)
    found = {}
    for label, own in by_subject.items():
        if law := _diffusive_law(own, store):
            found[label] = Relaxation.of(law, own[0].cell.delta)
    return found


def _diffusive_law(own: list[Comparison], store: Store) -> Law | None:
    cell, reference = own[0].cell, own[0].pilot.reference.result(store)
    subject, step_size = cell.subject, DIFFUSIVE_STEP / reference.curvature
    stream = subject.stream("relaxation")
    if has_exact_ingredients(subject.family, subject.target):
        seed = int(stream.generator.integers(2**63))
        return exact_ingredients(cell.dynamics(reference, step_size), cell.delta, seed)
    for solution in (solution for each in own for solution in each.solutions.values()):
        assert solution.measurement is not None
        measured = MeasuredIngredients(store.arrays(solution.measurement), stream, cell.delta)
        if not isinstance(law := measured.law(step_size), Status):
            return law
    return None
