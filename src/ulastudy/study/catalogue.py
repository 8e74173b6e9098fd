"""The one list of experiments. The study file, the rules and the report all follow from it."""

from ulastudy.experiments.agreement.settings import Agreement
from ulastudy.experiments.burn_in.settings import BurnIn
from ulastudy.experiments.concentration.settings import Concentration
from ulastudy.experiments.covariance.settings import Covariance
from ulastudy.experiments.decomposition.settings import Decomposition
from ulastudy.experiments.frontier.settings import Frontier
from ulastudy.experiments.ingredients.settings import Ingredients
from ulastudy.experiments.overshoot.settings import Overshoot
from ulastudy.experiments.sensitivity.settings import Sensitivity
from ulastudy.experiments.settings import Experiment
from ulastudy.experiments.tails.settings import Tails

EXPERIMENTS: list[type[Experiment]] = [
    Covariance,
    Agreement,
    Overshoot,
    Decomposition,
    Concentration,
    Ingredients,
    BurnIn,
    Frontier,
    Sensitivity,
    Tails,
]
