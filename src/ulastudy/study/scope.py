"""Which targets each section of a study applies to."""

from ulastudy.study.model import Section, Study
from ulastudy.targets import Family, Gaussian, Huber, Logcosh, Skewed
from ulastudy.theory.bound import unmet


def objection(study: Study, section: str, name: str) -> str:
    """Why the section cannot use the target, if it cannot."""
    family = study.targets[name]
    if section == "figures":
        return ""
    if section in {"decomposition", "concentration"}:
        measured = study.covariance is not None and name in chosen(study, "covariance")
        return unmet((measured, "it is not in the `covariance` section, whose runs are reused"))
    from_mode = family.start == "mode", "this section chooses its own start; use `start: mode`"
    if section == "tails":
        return unmet(from_mode)
    convex = not isinstance(family, Huber), "it is not strongly convex, as Paper A assumes"
    if section == "ingredients":
        known = isinstance(family, Gaussian | Logcosh | Skewed) and family.exact_gradient
        reason = "its laws are not known; use a gaussian, logcosh or skewed with exact gradients"
        stiff = isinstance(family, Logcosh | Skewed) and family.beta > 1e4 * family.alpha
        return unmet(convex, (known, reason), (not stiff, "a grid needs β/α ≤ 10⁴"), from_mode)
    return unmet(convex, from_mode) if section == "sensitivity" else unmet(convex)


def chosen(study: Study, section: str) -> dict[str, Family]:
    """The section's targets, in the order of the study file."""
    settings: Section = getattr(study, section)
    return {
        name: family
        for name, family in study.targets.items()
        if name in (settings.targets or study.targets) and not objection(study, section, name)
    }
