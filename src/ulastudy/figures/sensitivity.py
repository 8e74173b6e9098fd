"""The gap against the step size and against a cold start."""

from ulastudy.figures.canvas import GREY, Canvas, Plate, curve, finish, values_of


def sensitivity(canvas: Canvas) -> Plate:
    table, found = canvas.table("sensitivity", "gap"), canvas.datasets["sensitivity"]
    if table.empty:
        return canvas.nothing("Every cell is censored: see `status` in sensitivity.nc.")
    figure, (by_step, by_start) = canvas.panels(2, aspect=0.65)
    largest = float(found["eta_ratio"].max())
    for target, rows in table.groupby("target", sort=False):
        curve(by_step, rows[rows["offset"] == 0], "eta_ratio", "gap", **canvas.look[target])
        curve(by_start, rows[rows["eta_ratio"] == largest], "offset", "gap", **canvas.look[target])
    finish(
        by_step,
        "(a) From the mode",
        r"$\eta/\varepsilon$",
        "gap: gradients, parallel / one chain",
        log="x",
    )
    finish(
        by_start, rf"(b) From a cold start, $\eta/\varepsilon$ = {largest:g}", r"$|x_0-x^*|$", "gap"
    )
    by_start.set_xscale(
        "symlog", linthresh=max(1e-9, min(filter(None, table["offset"]), default=1))
    )
    by_start.set_xlim(left=0)
    by_start.set_yscale("log")
    by_start.yaxis.set_major_formatter("{x:g}")
    for axes in by_step, by_start:
        axes.axhline(1, color=GREY, linewidth=0.5, linestyle=":")
    canvas.legend(figure, canvas.target_entries(table))
    caption = (
        f"What the gap depends on, at d = {values_of(table['d'])} and ε = "
        f"{found.attrs['epsilon']:g}. Above the dotted line one chain is cheaper. On a Gaussian a "
        "fixed start shifts only the mean, which parallel chains subtract, so it penalises the "
        "single chain alone. Bands are 95% intervals from resampling "
        f"{values_of(table['replicates'])} replicates."
    )
    return Plate(figure, table, caption)
