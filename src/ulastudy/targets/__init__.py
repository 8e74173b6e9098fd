"""Target distributions, one family per file. A new family joins `FAMILIES`."""

from ulastudy.targets.base import Family, Reference, Target
from ulastudy.targets.gaussian import Gaussian
from ulastudy.targets.huber import Huber
from ulastudy.targets.lever import Lever
from ulastudy.targets.logcosh import Logcosh
from ulastudy.targets.logistic import Logistic
from ulastudy.targets.python import Functions, Python
from ulastudy.targets.ridge import Ridge
from ulastudy.targets.skewed import Skewed

__all__ = [
    "FAMILIES",
    "Family",
    "Functions",
    "Gaussian",
    "Huber",
    "Lever",
    "Logcosh",
    "Logistic",
    "Python",
    "Reference",
    "Ridge",
    "Skewed",
    "Target",
]

FAMILIES: list[type[Family]] = [Gaussian, Logcosh, Skewed, Ridge, Lever, Huber, Logistic, Python]
