"""Every passage with a number in the README and docs/findings.md, from results/published/."""

import json
from functools import cache

import pandas as pd
import xarray as xr
from helpers import ROOT

from ulastudy.common.wording import (
    decimals,
    from_to,
    interval,
    listed,
    number,
    span,
    whole,
    whole_span,
)

PUBLISHED = ROOT / "results/published"
POSTERIORS = ["cancer", "iris", "wine"]
CASES = {
    "gaussian_mode": "N(0, I)",
    "gaussian_spiked": "Spiked start",
    "ridge": "Ridge",
    "lever": "Lever",
}


@cache
def dataset(name):
    return xr.load_dataset(PUBLISHED / f"{name}.nc")


def rows(name, having, **place):
    """The points at which a variable has a value, with the variables on the same axes."""
    found = dataset(name).sel(place)
    axes = set(found[having].dims)
    alike = [key for key, values in found.items() if set(values.dims) <= axes]
    return found[alike].to_dataframe().reset_index().dropna(subset=having)


def point(name, **place):
    found = dataset(name).sel(place)
    return {key: values.item() for key, values in found.items() if not values.dims}


def fit(target, response="gap"):
    return point("fits", target=target, step_rule="proportional", response=response)


def row(*cells):
    return f"| {' | '.join(cells)} |"


def falling(values):
    return from_to(number(max(values)), number(min(values)))


def whole_study():
    cells, asked = rows("complexity", "gap"), rows("complexity", "epsilon_absolute")
    study = json.loads(dataset("complexity").study)
    simulated, lost = cells.query("route == 'simulation'"), asked[asked.gap.isna()]
    capped = cells.query("step_rule == 'capped'")
    losing, winning = cells.query("gap_high < 1"), cells.query("gap_low > 1")
    return {
        "range": f"ε from {falling(cells.epsilon)} and d from {whole_span(cells.d)}",
        "delta": f"δ = {study['covariance']['delta']}",
        "step": f"η = {dataset('complexity').eta_rule}",
        "level": f"{span(cells.gap, 2)}, where the bounds' ratio is {span(cells.gap_predicted, 2)}",
        "wins": f"cheaper in {len(winning)} of {len(cells)} cells",
        "losses": f"cheaper in {len(losing)} cells, all at ε = {falling(losing.epsilon)}",
        "simulated": f"{len(simulated)} cells were simulated, none below ε = "
        f"{number(simulated.epsilon.min())} or beyond d = {whole(simulated.d.max())}",
        "censored": f"{len(lost)} of the {len(asked)} cells have no result, all at ε = "
        f"{falling(lost.epsilon)} and d = {whole_span(lost.d)}",
        "posterior_range": f"ε = {number(cells.query('target in @POSTERIORS').epsilon.min())}",
        "capped": f"From ε = {number(capped.epsilon.min())} up",
        "priors": listed(f"{study['targets'][x]['prior_sd']:g}" for x in POSTERIORS) + ", in turn",
        "processors": f"{whole(cells.parallel_wins_from.max())} processors are enough",
    }


def slopes():
    found = {}
    for target in dataset("fits").target.values:
        own = fit(target)
        in_d = ["", ""]
        if target not in POSTERIORS:
            in_d = [interval(own, "slope_d_limit"), decimals(own["slope_d_predicted_limit"])]
        found[f"slopes_{target}"] = row(
            f"`{target}`",
            falling([own["epsilon_from_limit"], own["epsilon_to_limit"]]),
            whole_span([own["d_from_limit"], own["d_to_limit"]]),
            interval(own, "slope_epsilon_limit"),
            decimals(own["slope_epsilon_predicted_limit"]),
            *in_d,
        )
    slope = {target: fit(target)["slope_epsilon_limit"] for target in dataset("fits").target.values}
    real = sorted(decimals(slope[name]) for name in POSTERIORS)
    simulated = [interval(fit(target), "slope_epsilon") for target in ("gaussian", "skewed")]
    exact = rows("complexity", "gap_closed_form", target="gaussian").query("route == 'limit'")
    miss = (exact.gap / exact.gap_closed_form - 1).abs().max()
    costs = fit("gaussian", "log_cost_ula"), fit("gaussian", "log_time_ula")
    powers = [[decimals(each[f"slope_{x}_limit"]) for x in ("epsilon", "d")] for each in costs]
    return found | {
        "headline_epsilon": f"{decimals(slope['gaussian'])} on N(0, I), "
        f"{from_to(real[0], real[-1])} on three real posteriors, and "
        f"{decimals(slope['skewed'])} on a skewed target",
        "headline_d": f"{decimals(fit('gaussian')['slope_d_limit'])} on N(0, I), and "
        f"{decimals(fit('spiked')['slope_d_limit'])} from the spiked start",
        "simulated_slopes": "{} on `gaussian` and {} on `skewed`".format(*simulated),
        "closed_form": f"½ log(2/ε) to within {miss:.1%}",
        "cost_powers": "exponents {} in 1/ε and {} in d".format(*powers[0]),
        "time_powers": "exponents are {} and {}".format(*powers[1]),
    }


def large_d():
    burn_in = dataset("burn_in")
    largest, found = burn_in.epsilon.max().item(), {}

    def slope(own, name):
        bends = ", still bending" if own[f"{name}_bent"] else ""
        return f"{interval(own, name)} from d = {whole(own[f'{name}_d_from'])}{bends}"

    for case, label in CASES.items():
        for epsilon in burn_in.epsilon.values:
            own = point("burn_in", case=case, epsilon=epsilon)
            found[f"large_d_{case}_{epsilon}"] = row(
                label,
                number(epsilon),
                decimals(own["gap_slope_predicted"]),
                *(slope(own, name) for name in ("gap_slope", "gap_small_step_slope")),
            )
    ends = burn_in.gap_small_step_slope.quantile([0, 1], "epsilon")
    spans = {case: from_to(*map(decimals, ends.sel(case=case).values)) for case in CASES}
    times = burn_in.sel(epsilon=largest, case=list(CASES))
    pairs = zip(times.slope.values, times.slope_predicted.values, strict=True)
    return found | {
        "largest_d": f"up to d = {whole(burn_in.d.max().item())}",
        "headline_large_d": f"By d = {whole(burn_in.d.max().item())} that is "
        f"{spans['gaussian_spiked']}, and {spans['lever']} on a target built to be slow",
        "times": f"At ε = {number(largest)} its slopes, in the order of the table, are "
        + ", ".join(f"{decimals(got)} (predicted {decimals(want)})" for got, want in pairs),
    }


def overshoot():
    found, d = {}, whole(dataset("overshoot").d.max().item())
    for target in dataset("overshoot").target.values:
        for estimator, name in ("ula", "Proposition 2"), ("ep", "Proposition 3"):
            own = rows("overshoot", "rest", target=target, estimator=estimator)
            spans = [span(own[column], 2) for column in ("overshoot", "step_share", "rest")]
            found[f"overshoot_{target}_{estimator}"] = row(
                f"`{target}`", name, falling(own.epsilon), *spans
            )
    own = rows("overshoot", "rest", target="gaussian", estimator="ula")
    largest = own.epsilon.max()
    ours, papers = (
        point("overshoot", target="gaussian", epsilon=largest, eta_rule=rule)
        for rule in ("auto", "paper")
    )
    return found | {
        "overshoot_d": f"are at d = {d}",
        "headline_overshoot": f"On N(0, I) at d = {d} it asks for {span(own.overshoot, 2)} times "
        "the gradients needed",
        "headline_rest": f"a factor of {span(own.rest, 2)} remains",
        "reversal": f"at ε = {number(largest)} the gap on `gaussian` is {interval(ours, 'gap')} at "
        f"our step size, and {interval(papers, 'gap')} at the paper's",
        "paper_slopes": f"is {decimals(ours['slope_epsilon_limit'])} at ours and "
        f"{decimals(papers['slope_epsilon_limit'])} at the paper's",
    }


def side_experiments():
    both = rows("agreement", "gap_ratio")
    used, beyond = both.query("share < 0.051"), both.query("share > 0.051")
    worst = beyond.nlargest(2, "gap_ratio")
    assert worst.target.tolist() == ["cancer", "wine"]
    one, many = (point("frontier", target="gaussian", scheme=x) for x in ("ula", "pooled1024"))
    frontier, varied = (
        json.loads(dataset("frontier").study)[name] for name in ("frontier", "sensitivity")
    )
    by_step = rows("sensitivity", "gap", target="gaussian", offset=0).sort_values("eta_ratio")
    cold = rows("sensitivity", "gap", eta_ratio=by_step.eta_ratio.max()).groupby("target").last()
    return {
        "checked": f"{len(used)} cells, all at ε = {span(used.epsilon)} and "
        f"d ≤ {whole(used.d.max())}",
        "agreement": f"{span(used.gap_ratio, 3)} times the simulated gap",
        "worst": f"at {listed(decimals(x) for x in worst.gap_ratio)}",
        "disagreement": f"{span(beyond.gap_ratio, 2)} times",
        "pooling": f"at d = {frontier['d']} and ε = {frontier['epsilon']}, {whole(many['chains'])} "
        f"chains need {whole(many['cost'])} gradients and {whole(many['sequential_steps'])} steps "
        f"in sequence, where one chain needs {whole(one['cost'])} of each",
        "by_step": f"At d = {varied['d']} and ε = {varied['epsilon']}, the gap on `gaussian` rises "
        f"from {decimals(by_step.gap.iloc[-1])} to {decimals(by_step.gap.iloc[0])} as η/ε falls "
        f"from {falling(by_step.eta_ratio)}",
        **{
            f"cold_{target}": f"{number(own.gap, 2)} from a distance of {number(own.offset)}"
            for target, own in cold.iterrows()
        },
    }


def bounds():
    claims = pd.read_csv(PUBLISHED / "claims.csv")
    slack = claims.set_index("statement").slack
    (violated,) = claims.query("verdict == 'violated'").statement
    radii = rows("tails", "radius_stationary_bound").dropna(subset="radius_stationary")
    radii["slack"] = radii.radius_stationary_bound / radii.radius_stationary
    found = {
        "verdicts": f"Of the {len(claims)} statements",
        "violated": f"only {violated.removesuffix(', at E3')}, fails",
        "headline_radii": f"{span(radii.slack, 2)} times the measured distances",
    }
    for name in "Theorem 1, as proved", "Theorem 1, as printed", "Proposition 15", "Proposition 4":
        found[name] = row(name, number(slack[name], 2))
    for tail, own in radii.groupby("tail"):
        found[tail] = f"{tail} radii are {span(own.slack, 2)} times"
    return found


def passages():
    return whole_study() | slopes() | large_d() | overshoot() | side_experiments() | bounds()
