"""Total gradients against sequential steps."""

from ulastudy.plotting.canvas import Canvas, Plate, finish, values_of
from ulastudy.plotting.routes import intervals_sentence, route_curves, route_entries


def frontier(canvas: Canvas) -> Plate:
    table, notes = canvas.table("frontier", "cost"), canvas.datasets["frontier"].attrs
    if table.empty:
        return canvas.nothing("Every scheme is censored: see `status` in frontier.nc.")
    figure, (axes,) = canvas.panels(1, aspect=0.45)
    for k, (target, rows) in enumerate(table.groupby("target", sort=False)):
        route_curves(axes, rows, "sequential_steps", "cost", **canvas.look[target])
        for row in rows.itertuples() if k == 0 else ():
            text = {"ula": "one chain", "ep": "EP-ULA"}.get(row.scheme, f"$K$ = {row.chains:.0f}")
            axes.annotate(
                text,
                (row.sequential_steps, row.cost_low),
                (0, -3),
                textcoords="offset points",
                ha="right" if row.scheme == "ep" else "center",
                va="top",
            )
    title = rf"$d$ = {values_of(table['d'])}, $\varepsilon$ = {notes['epsilon']:g}"
    finish(axes, title, "sequential steps, $m+n$", "total gradients, $K(m+n)$", log="x")
    axes.set_ylim(bottom=0)
    axes.margins(x=0.08)
    canvas.legend(figure, canvas.target_entries(table) | route_entries(table))
    caption = (
        "The price of wall-clock time. K chains each discard m steps and keep n draws, which are "
        "pooled; each point is the cheapest (m, n) that reaches ε for its K. One chain (K = 1) "
        f"and EP-ULA (n = 1) are the ends. η = {values_of(table['eta'])}. "
        f"{intervals_sentence(table)} "
        f"{canvas.censored('frontier')}"
    )
    return Plate(figure, table, caption)
