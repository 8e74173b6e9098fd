"""The jobs' forecasts, corrected by what their targets take on this machine."""

from collections.abc import Mapping

from ulastudy.runner.job import Job
from ulastudy.sampling.cost import Forecast, step_seconds
from ulastudy.sampling.pace import timed_step_seconds


def timed_forecasts(jobs: Mapping[str, Job]) -> dict[str, Forecast]:
    """They set what a job declares and what `check` prints, but never the number of shards."""
    forecasts, slowdowns = {}, {}
    for key, job in jobs.items():
        cost, subject = job.forecast(), job.sampled
        if subject is not None:
            if subject.label not in slowdowns:
                slowdowns[subject.label] = timed_step_seconds(subject) / step_seconds(subject)
            slowdown, building = slowdowns[subject.label], subject.family.building
            cost = cost._replace(
                seconds=cost.seconds + (slowdown - 1) * cost.stepping + building.seconds,
                budget_seconds=max(1, slowdown) * cost.budget_seconds,
                memory=cost.memory + building.memory,
            )
        forecasts[key] = cost
    return forecasts
