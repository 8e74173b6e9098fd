"""What each variable of a result means, written into its attributes."""

from collections.abc import Mapping

import xarray as xr

Meanings = Mapping[str, str | tuple[str, str]]  # by name: the long name, with any units

# x stands for the unit of the target's own coordinates. Langevin time has the unit x² too.
SHARED: Meanings = {
    "target": "name of the target",
    "d": "dimension",
    "epsilon": "error ε to reach, as typed in the study file",
    "delta": "probability δ of failure",
    "eta": ("step size η", "x²"),
    "alpha": ("least curvature α", "1/x²"),
    "m": ("burn-in", "steps"),
    "replicates": "number of independent runs",
    "route": "whether the result comes from simulation or from the limit law",
    "status": "ok, or why there is no result",
    "discretisation_bias": ("‖Cov π_η − Cov π‖", "x²"),
}
_ENDINGS = {
    "_printed_bound": "the paper's bound, as printed, on {}",
    "_bound": "the paper's bound on {}",
    "_low": "lower end of the 95% interval of {}",
    "_high": "upper end of the 95% interval of {}",
    "_limit": "{}, by the limit law",
    "_by_eta": "{}, at each listed step size",
    "_stationary": "{}, under π_η",
}


def _attributes(name: str, meanings: Meanings) -> dict[str, str]:
    if name in meanings:
        meaning = meanings[name]
        if isinstance(meaning, str):
            return {"long_name": meaning}
        return {"long_name": meaning[0], "units": meaning[1]}
    for ending, wording in _ENDINGS.items():
        if name.endswith(ending):
            stem = _attributes(name.removesuffix(ending), meanings)
            return stem | {"long_name": wording.format(stem["long_name"])}
    raise KeyError(f"the variable {name!r} has no meaning; add it to its experiment's variables")


def described(dataset: xr.Dataset, own: Meanings) -> xr.Dataset:
    """With a long name and any units on every variable and coordinate that has none yet."""
    dataset = dataset.copy()
    for name, variable in dataset.variables.items():
        variable.attrs = _attributes(str(name), {**SHARED, **own}) | variable.attrs
    return dataset
