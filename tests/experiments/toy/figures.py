"""The mean squared distance from the mode, beside its bound."""

from ulastudy.plotting.canvas import BOUND, GREY, Canvas, Plate, curve, finish, nearest, values_of


def spreading(canvas: Canvas) -> Plate:
    table = nearest(canvas.table("toy", "square"), "d", canvas.style.d)
    if table.empty:
        return canvas.nothing("No target of this experiment is shown.")
    figure, (axes,) = canvas.panels(1, aspect=0.45)
    for target, rows in table.groupby("target", sort=False):
        look = canvas.look[target]
        curve(axes, rows, "t", "square", **look)
        curve(axes, rows, "t", "square_bound", color=look["color"], **BOUND)
    title = f"$d$ = {values_of(table['d'])}"
    finish(axes, title, "$t$", r"$\mathrm{E}\,|X_t-x^*|^2$", log="xy")
    bound = {"free diffusion": {"color": GREY, **BOUND}}
    canvas.legend(figure, canvas.target_entries(table) | bound)
    caption = (
        "The mean squared distance from the mode after t steps. Dashed lines are 2ηdt, its value "
        "without a potential. Bands are 95% intervals over "
        f"{canvas.datasets['toy'].attrs['chains']:,} independent chains."
    )
    return Plate(figure, table, caption)
