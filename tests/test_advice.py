"""Advice, against ULA written out in plain NumPy."""

from functools import cache
from itertools import product

import numpy as np
import pytest
from helpers import ROOT
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from scipy import stats
from scipy.special import polygamma

import ulastudy
from ulastudy.api.arguments import subject_of
from ulastudy.cli import main
from ulastudy.common.errors import InputError
from ulastudy.complexity.advice import pace
from ulastudy.complexity.advice.question import Question
from ulastudy.complexity.limit.independent import IndependentLaw
from ulastudy.sampling.chains import Chains
from ulastudy.sampling.paths import Run
from ulastudy.targets import Functions, Gaussian, Huber, Logcosh, Logistic

RECIPE = ["step_size", "n_chains", "burn_in", "draws"]
PRECISIONS = np.array([1.0, 10, 100])
STIFF = Gaussian(precision=np.diag(PRECISIONS).tolist())
DATA = ROOT / "config/examples/made_up.csv"


def errors(gradient, covariance, step_size, n_chains, burn_ins, lengths, runs):
    """Relative to ‖Cov‖, with shape (burn-in, length, run), for chains from 0."""
    generator, d = np.random.default_rng(11), len(covariance)
    x = np.zeros((runs, n_chains, d))
    firsts, seconds = [np.zeros((runs, d))], [np.zeros((runs, d, d))]
    for _ in range(max(burn_ins) + max(lengths)):
        x = x - step_size * gradient(x) + np.sqrt(2 * step_size) * generator.normal(size=x.shape)
        firsts.append(firsts[-1] + x.mean(axis=1))
        seconds.append(seconds[-1] + x.mT @ x / n_chains)
    found = np.empty((len(burn_ins), len(lengths), runs))
    for (i, m), (j, n) in product(enumerate(burn_ins), enumerate(lengths)):
        mean = (firsts[m + n] - firsts[m]) / n
        estimate = (seconds[m + n] - seconds[m]) / n - mean[:, :, None] * mean[:, None]
        found[i, j] = np.abs(np.linalg.eigvalsh(estimate - covariance)).max(axis=1)
    return found / np.linalg.norm(covariance, 2)


def successes(advice, gradient, covariance, runs, stretch=1):
    step_size, n_chains, burn_in, draws = (advice[name].item() for name in RECIPE)
    found = errors(gradient, covariance, step_size, n_chains, [burn_in], [stretch * draws], runs)
    return int((found <= advice.epsilon).sum())


def assert_about_nine_in_ten(count, runs):
    """Advice aims a little above 90%, by one standard error of what it knows."""
    assert stats.binom.ppf(0.001, runs, 0.9) <= count <= stats.binom.ppf(0.999, runs, 0.94)


def stiff_gradient(x):
    return PRECISIONS * x


@cache
def stiff_advice(epsilon, processors):
    return ulastudy.advise(STIFF, epsilon=epsilon, processors=processors)


@pytest.mark.parametrize(("epsilon", "processors"), [(0.2, 1), (0.2, 16), (0.05, 256)])
def test_following_the_advice_succeeds_as_often_as_promised(epsilon, processors):
    advice = stiff_advice(epsilon, processors)
    assert advice.n_chains == processors
    assert (advice.replicates > 0) == (epsilon > 0.05)
    assert_about_nine_in_ten(successes(advice, stiff_gradient, np.diag(1 / PRECISIONS), 400), 400)


def test_a_brute_force_search_finds_nothing_much_quicker():
    burn_ins, lengths = [0, 10, 20, 40, 80], np.geomspace(100, 800, 30).astype(int).tolist()
    covariance, steps, fewest = np.diag(1 / PRECISIONS), np.add.outer(burn_ins, lengths), 10**6
    for step_size in 0.008, 0.012, 0.016, 0.018, 0.019, 0.0195:
        found = errors(stiff_gradient, covariance, step_size, 16, burn_ins, lengths, 400)
        fewest = steps.min(where=np.quantile(found, 0.9, axis=-1) <= 0.2, initial=fewest)
    assert fewest / 1.3 < stiff_advice(0.2, 16).sequential_steps < 1.3 * fewest


def test_advice_from_a_measured_law_succeeds_on_a_posterior():
    family = Logistic(data=DATA)
    advice = ulastudy.advise(family, epsilon=0.05, processors=256)
    covariance = ulastudy.reference(family, seed=2).covariance.values
    assert_about_nine_in_ten(successes(advice, family.example.gradient, covariance, 200), 200)


@pytest.mark.parametrize(("epsilon", "processors"), [(0.2, 1024), (0.1, 256)])
def test_advice_does_not_rest_on_a_lucky_cancellation(epsilon, processors):
    """One step of size ½ gives exactly N(0, I), but longer chains are then a third too wide."""
    advice = ulastudy.advise(Gaussian(), d=2, epsilon=epsilon, processors=processors)
    assert (advice.n_chains < processors) == (processors == 1024)  # too few steps to need them all
    assert advice.bias == pytest.approx(1 / (1 - advice.step_size.item() / 2) - 1)
    assert_about_nine_in_ten(successes(advice, lambda x: x, np.eye(2), 400), 400)
    for stretch in 2, 4, 8:
        count = successes(advice, lambda x: x, np.eye(2), 400, stretch)
        assert count >= stats.binom.ppf(0.001, 400, 0.9)


def test_simulation_corrects_a_law_that_is_wrong(monkeypatch):
    right = IndependentLaw.fluctuations
    monkeypatch.setattr(IndependentLaw, "fluctuations", lambda *given: 0.8 * right(*given))
    advice = ulastudy.advise(STIFF, epsilon=0.2, processors=16)
    assert_about_nine_in_ten(successes(advice, stiff_gradient, np.diag(1 / PRECISIONS), 400), 400)


def test_a_small_epsilon_has_the_recipe_of_the_closed_form():
    """In d = 1 the bias is η/2, and n draws leave the standard deviation √(2/(ηn))."""
    epsilon = 1e-3
    biases = epsilon * np.linspace(0.05, 0.95, 91)[:, None]
    deviations = epsilon * np.geomspace(0.01, 1, 4000)
    error = stats.norm(biases, deviations)
    succeeds = error.cdf(epsilon) - error.cdf(-epsilon) >= 0.9
    fewest = (1 / (biases * deviations**2)).min(where=succeeds, initial=np.inf)
    advice = ulastudy.advise(Gaussian(), d=1, epsilon=epsilon, processors=8)
    assert advice.gradients.item() == pytest.approx(fewest, rel=0.04)  # the draws of G leave 1%
    assert advice.gradients_one_chain.item() == pytest.approx(fewest, rel=0.04)
    assert 3 * fewest < advice.gradients_ep < 5 * fewest  # about ½ log(2/ε) times


@settings(max_examples=3, phases=[Phase.generate])
@given(exponent=st.integers(-8, 8), processors=st.integers(1, 10**5))
def test_units_change_only_the_step_size(exponent, processors):
    unit, goal = 100.0**exponent, {"d": 8, "epsilon": 0.02, "processors": processors}
    plain = ulastudy.advise(Gaussian(alpha=1, beta=3), **goal).to_pandas()
    scaled = ulastudy.advise(Gaussian(alpha=unit, beta=3 * unit), **goal).to_pandas()
    assert scaled.step_size * unit == pytest.approx(plain.step_size, rel=0.01)
    assert scaled.sequential_steps == pytest.approx(plain.sequential_steps, rel=0.02)
    assert plain.n_chains <= processors
    assert plain.gradients == plain.n_chains * (plain.burn_in + plain.draws)


def test_the_command_prints_a_call_that_carries_the_advice_out(tmp_path, capsys):
    (tmp_path / "it's Σ.csv").write_text("2,1\n1,3\n")
    (tmp_path / "mine.yaml").write_text(
        """name: mine
targets:
  matrix: {family: gaussian, covariance: "it's Σ.csv", start: {offset: [50, 0]}}
  heavy: {family: huber}
  iso: {family: gaussian}"""
    )
    with pytest.raises(SystemExit, match=r"^targets.heavy: .* strongly convex"):
        main(["advise", str(tmp_path / "mine.yaml"), "--processors", "16", "--d", "2"])
    printed = capsys.readouterr().out.splitlines()
    assert len(printed) < 32
    starts = [k for k, line in enumerate(printed) if line.strip().startswith("import")]
    for start, covariance in zip(starts, ([[2, 1], [1, 3]], np.eye(2)), strict=True):
        names = {}
        exec("\n".join(line.strip() for line in printed[start : start + 3]), names)
        error = np.linalg.norm(names["result"].covariance - np.array(covariance), 2)
        assert error < 0.1 * np.linalg.norm(covariance, 2)  # 2ε is missed once in 10⁴ runs
    advice = ulastudy.advise(Gaussian(), d=2, processors=16)
    assert ulastudy.estimate(Gaussian(), d=2, **advice[RECIPE]).identical(names["result"])


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ([], "targets.iso exists in any dimension"),
        (["--target", "is"], "did you mean `iso`"),
        (["--d", "0"], "targets.iso: d: "),
        (["--epsilon", "5"], "epsilon: "),
    ],
)
def test_the_command_names_a_bad_flag(flags, message, tmp_path):
    (tmp_path / "mine.yaml").write_text("name: mine\ntargets: {iso: {family: gaussian}}")
    with pytest.raises(SystemExit, match=message):
        main(["advise", str(tmp_path / "mine.yaml"), *flags])


def badly_scaled():
    precisions = np.array([1, 1e8])
    return Functions(
        d=2,
        alpha=1,
        beta=1e8,
        potential=lambda x: x**2 @ precisions / 2,
        gradient=lambda x: x * precisions,
    )


@pytest.mark.parametrize(
    ("target", "settings", "message"),
    [
        (Gaussian(), {"d": 2, "epsilon": 1e-9}, "epsilon: "),
        (Gaussian(), {"d": 2, "processors": 0}, "processors: "),
        (Gaussian(), {"d": 2, "delta": 0.9}, "delta: "),
        (Huber(), {"d": 2}, "strongly convex"),
        (Logistic(data=DATA, minibatch=5), {}, "noisy gradients"),
        (Logcosh(start="spiked"), {"d": 300}, "too large"),
        (badly_scaled(), {}, "set `precondition: true`"),
    ],
)
def test_what_cannot_be_advised_on_is_refused(target, settings, message):
    with pytest.raises(InputError, match=message):
        ulastudy.advise(target, **settings)


def test_a_target_without_a_law_is_refused_before_its_reference(monkeypatch):
    monkeypatch.delattr("ulastudy.api.advising.reference_covariance")
    with pytest.raises(InputError, match="noisy gradients"):
        ulastudy.advise(Logistic(data=DATA, minibatch=5))


def test_advice_succeeds_on_a_potential_whose_curvature_has_no_bound():
    """The log of a Gamma(5) variable has the variance ψ′(5), and its mode at log 5."""
    target = Functions(
        d=1, potential=lambda x: np.sum(np.exp(x) - 5 * x, -1), gradient=lambda x: np.exp(x) - 5
    )
    advice, variance = ulastudy.advise(target, epsilon=0.1, processors=64), polygamma(1, [[5]])
    assert np.isnan(advice.gradients_paper)
    assert_about_nine_in_ten(successes(advice, lambda x: 5 * np.expm1(x), variance, 400), 400)


@pytest.mark.parametrize(("step_size", "steps"), [(1e-4, 10_000), (0.1, 10**7)])
def test_the_expected_time_counts_the_steps_that_run_in_sequence(step_size, steps, monkeypatch):
    """With a clock on which every step takes one second, however wide it is."""
    taken, fill = [], Chains.fill
    monkeypatch.setattr(pace, "_seconds_per_step", lambda question, n_chains: 1)
    monkeypatch.setattr(Chains, "fill", lambda *given: fill(given[0], counted(given[1])))

    def counted(path):
        for position in path:
            taken.append(1)
            yield position

    run = {"step_size": step_size, "burn_in": 50, "draws": steps}
    subject = subject_of(Gaussian(), 3, 1)
    ulastudy.estimate(Gaussian(), d=3, **run)
    question = Question(subject, subject.target.known_reference(), goal=None)
    # It leaves out the few narrow steps that remain once the segments are cut to one length.
    assert len(taken) / 2 < pace.seconds_for(question, Run(n_chains=1, **run)) <= len(taken)
