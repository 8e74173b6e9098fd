"""Where log d comes from."""

from ulastudy.plotting.canvas import Canvas, Plate, curve, finish, looks, nearest

CASES = {
    "gaussian_mode": "Gaussian, from the mode",
    "gaussian_spiked": "Gaussian, spiked start",
    "ridge": "ridge, from the mode",
}


def burn_in(canvas: Canvas) -> Plate:
    notes, look = canvas.datasets["burn_in"].attrs, looks(list(CASES))
    table = canvas.table("burn_in", "discretisation_bias")
    table = nearest(table.assign(target=table["case"]), "epsilon", canvas.style.epsilon)
    figure, (times, biases) = canvas.panels(2, aspect=0.65)
    entries = {}
    for case, rows in table.groupby("case", sort=False):
        curve(times, rows, "d", "time", **look[case])
        curve(biases, rows, "d", "discretisation_bias", **look[case])
        slope = rows["slope"].dropna()
        entries[CASES[case] + "".join(f": slope {abs(s):.2f}" for s in slope[:1])] = look[case]
    epsilon = table["epsilon"].iloc[0]
    finish(
        times,
        rf"(a) Burn-in for a start-up bias below {epsilon:g}",
        "$d$",
        r"time $m\eta$",
        log="x",
    )
    bias = r"$\|\mathrm{Cov}\,\pi_\eta-\mathrm{Cov}\,\pi\|$"
    finish(biases, rf"(b) Discretisation bias at $\eta$ = {notes['eta']:g}", "$d$", bias, log="x")
    times.set_ylim(bottom=0)
    canvas.legend(figure, entries)
    caption = (
        "(a) The Langevin time after which the covariance of parallel chains stays within ε of "
        "that of π_η. Slopes are in log d, from d = 1000 on. The spiked start lies outside "
        "Proposition 3; the ridge starts at its mode and lies inside. (b) The discretisation bias "
        "of the same chains; the two Gaussian cases coincide. Gaussian values are exact. The "
        f"ridge uses {notes['chains']} chains at η = {notes['eta']:g}, and its bands are 95% "
        "intervals from resampling groups of them."
    )
    return Plate(figure, table.drop(columns="target"), caption)
