"""The papers' checkable statements, each as "this variable is at most that one"."""

from typing import NamedTuple


class Statement(NamedTuple):
    paper: str
    statement: str  # starts with a word, since spreadsheets read "(5)" as −5
    quantity: str
    dataset: str
    measured: str
    where: str = ""  # a pandas query that picks the statement's cases
    bound: str = ""  # by default, `<measured>_bound`


_ULA, _EP = "estimator == 'ula'", "estimator == 'ep'"
_GAUSSIAN, _EXPONENTIAL = "tail == 'sub-Gaussian'", "tail == 'sub-exponential'"
_EXACT, _NOISY = " and variance_proxy == 0", " and variance_proxy > 0"

# fmt: off
_PAPER_A: dict[str, list[tuple[str, ...]]] = {
    "complexity": [
        ("Proposition 2", "error of its recipe", "recipe_ula"),
        ("Proposition 3", "error of its recipe", "recipe_ep"),
        ("Equation (5)", "gradients that one chain needs", "cost_ula", "", "cost_ula_paper"),
        ("Equation (6)", "gradients that parallel chains need", "cost_ep", "", "cost_ep_paper"),
    ],
    "decomposition": [
        ("Equation (4)", "error, against the sum of its three terms", "error"),
        ("Equation (4), first term", "discretisation bias", "discretisation"),
        ("Equation (4), second term, one chain", "non-stationarity bias", "start_up", _ULA),
        ("Equation (4), second term, parallel", "non-stationarity bias", "start_up", _EP),
    ],
    "concentration": [
        ("Theorem 1, as proved", "‖Σ̂ − EΣ̂‖", "fluctuation", _ULA),
        ("Theorem 1, as printed", "‖Σ̂ − EΣ̂‖", "fluctuation", _ULA, "fluctuation_printed_bound"),
        ("Proposition 13", "deviation of the mean's outer product", "mean_term"),
        ("Proposition 14", "deviation of the centred second moment", "second_moment"),
        ("Proposition 15", "‖Σ̃ − EΣ̃‖", "fluctuation", _EP),
    ],
    "ingredients": [
        ("Proposition 4", "LSI constant of the kept iterates", "joint_constant"),
        ("Lemma 5", "log MGF of a quadratic form", "lemma5"),
        ("Lemma 6", "top variance of X_i", "lemma6"),
        ("Lemma 7", "‖Cov(sample mean)‖", "lemma7"),
        ("Proposition 8(1)", "second moment of π", "target_moment"),
        ("Proposition 8(2)", "second moment of π_η", "stationary_moment"),
        ("Proposition 8(3)", "second moment of X_i", "iterate_moment"),
        ("Proposition 9(1)", "W₂(π_η, π)", "target_distance"),
        ("Proposition 9(2), corrected", "W₂(X_i, π_η)", "iterate_distance"),
        ("Proposition 9(2), as printed", "W₂(X_i, π_η)", "iterate_distance", "",
         "iterate_distance_printed_bound"),
        ("Proposition 9(2), corrected, at E3", "W₂(X₁, π_η)", "counterexample"),
        ("Proposition 9(2), as printed, at E3", "W₂(X₁, π_η)", "counterexample", "",
         "counterexample_printed_bound"),
        ("Lemma 10(a)", "difference of second-moment matrices", "lemma10a"),
        ("Lemma 10(b)", "difference of covariances", "lemma10b"),
        ("Lemma 11", "depth claimed for a parabola, against its true depth", "lemma11"),
        ("Lemma 12", "tail bound at the threshold", "lemma12"),
    ],
}
_PAPER_B: dict[str, list[tuple[str, ...]]] = {
    "tails": [
        ("Theorem 4.1", "radius of π_η", "radius_stationary", _GAUSSIAN + _EXACT),
        ("Equation (4.1)", "log EΦ after one more step", "lyapunov", _GAUSSIAN,
         "lyapunov_recursion_bound"),
        ("Equation (4.2)", "log EΦ under π_η", "lyapunov_stationary", _GAUSSIAN),
        ("Theorem 5.1", "radius of π_η", "radius_stationary", _EXPONENTIAL + _EXACT),
        ("Equation (5.3)", "log EΦ under π_η", "lyapunov_stationary", _EXPONENTIAL),
        ("Theorem 6.1", "radius of X_t", "radius", _GAUSSIAN + _EXACT),
        ("Theorem 6.2", "radius of X_t", "radius", _EXPONENTIAL + _EXACT),
        ("Equation (6.1)", "log EΦ(X_t)", "lyapunov", _EXPONENTIAL),
        ("Theorem 6.3", "radius of X_t, inexact gradients", "radius", _GAUSSIAN + _NOISY),
        ("Theorem 6.4", "radius of X_t, inexact gradients", "radius", _EXPONENTIAL + _NOISY),
    ],
    "tightness": [
        ("Lemma 3.2", "relative error of the formula for φ_d", "lemma32"),
        ("Lemma 3.3", "relative error of the convolution identity", "lemma33"),
        ("Lemma 3.4", "Δ/2, against the growth of log φ_d beyond r₀", "lemma34"),
        ("Lemma 4.2", "distance after a gradient step", "lemma42"),
        ("Example 4.3", "variance proxy over variance", "proxy_ratio"),
        ("Lemma 5.3", "distance after a gradient step", "lemma53"),
        ("Example 5.4", "decay length of the tail, against C", "decay_length"),
    ],
}
# fmt: on

STATEMENTS = [
    Statement(paper, statement, quantity, dataset, *rest)
    for paper, by_dataset in (("A", _PAPER_A), ("B", _PAPER_B))
    for dataset, statements in by_dataset.items()
    for statement, quantity, *rest in statements
]
