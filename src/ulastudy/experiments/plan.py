"""What a pilot decides and measures for its cell."""

import json
import math
from dataclasses import asdict, dataclass, field
from typing import Self

from ulastudy.sampling.coupling import Settling
from ulastudy.status import Status


@dataclass
class Plan:
    step_size: float
    step_rule: str  # listed, proportional or capped; then /2, /4, … if it was halved
    status: Status = Status.OK  # anything else leaves the `auto` axes out
    work: float = math.inf  # the least budget that gives this plan
    bias: float = math.nan  # ‖Cov π_η − Cov π‖
    bias_error: float = math.nan
    bias_matrix: list[list[float]] | None = None  # in dimensions where moments are kept
    settling: Settling | None = None
    burn_ins: dict[str, list[int]] = field(default_factory=dict)  # by estimator
    sizes: dict[str, list[int]] = field(default_factory=dict)

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str) -> Self:
        plan = cls(**json.loads(text))
        plan.status, plan.settling = Status(plan.status), plan.settling and Settling(*plan.settling)
        return plan
