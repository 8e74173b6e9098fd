"""Target distributions, one family per file. A new family joins `AnyFamily`."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from ulastudy.targets.base import Family, Reference, Target
from ulastudy.targets.gaussian import Gaussian
from ulastudy.targets.huber import Huber
from ulastudy.targets.logcosh import Logcosh
from ulastudy.targets.logistic import Logistic
from ulastudy.targets.python import Functions, Python
from ulastudy.targets.ridge import Ridge
from ulastudy.targets.skewed import Skewed

__all__ = [
    "AnyFamily",
    "Family",
    "Functions",
    "Gaussian",
    "Huber",
    "Logcosh",
    "Logistic",
    "Python",
    "Reference",
    "Ridge",
    "Skewed",
    "Target",
]


def _family_in_any_case(value: Any) -> Any:
    if isinstance(value, dict) and isinstance(value.get("family"), str):
        return value | {"family": value["family"].strip().lower()}
    return value


AnyFamily = Annotated[
    Gaussian | Logcosh | Skewed | Ridge | Huber | Logistic | Python,
    Field(discriminator="family"),
    BeforeValidator(_family_in_any_case),
]
