"""What a pilot decides and measures for its cell."""

import json
import math
from dataclasses import asdict, dataclass, field
from typing import Self

from ulastudy.common.status import Status
from ulastudy.sampling.coupling import StartUp


@dataclass
class Plan:
    step_size: float
    step_rule: str  # listed, proportional or capped; then /2, /4, … if it was halved
    status: Status = Status.OK  # anything else leaves the `auto` axes out
    work: float = math.inf  # the least budget that gives this plan
    bias: float = math.nan  # ‖Cov π_η − Cov π‖
    bias_error: float = math.nan
    bias_matrix: list[list[float]] | None = None  # in dimensions where moments are kept
    start_up: StartUp | None = None
    burn_ins: dict[str, list[int]] = field(default_factory=dict)  # by estimator
    sizes: dict[str, list[int]] = field(default_factory=dict)

    def to_json(self) -> str:
        return json.dumps(asdict(self) | {"status": self.status.name})

    @classmethod
    def from_json(cls, text: str) -> Self:
        plan = cls(**json.loads(text))
        plan.status, plan.start_up = Status[plan.status], plan.start_up and StartUp(*plan.start_up)
        return plan
