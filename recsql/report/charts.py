"""The report's charts, as inline SVG. No user's text is drawn: it stays in the page's tables."""

import io
from collections.abc import Callable, Sequence
from itertools import cycle, pairwise
from typing import Any

import matplotlib
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.ticker import EngFormatter, MaxNLocator, StrMethodFormatter

from recsql.engine.session import Row
from recsql.report.facts import Facts, SideFacts
from recsql.settings import MODELS

PALETTE = ("#a9b0b8", "#e09f3e", "#1f6390", "#8a6bb0", "#2e8b6b", "#b5483f")
COLOURS = dict(zip(MODELS, cycle(PALETTE)))
BLUE = COLOURS["regularized"]
BANDS = {0: "none", 1: "1", 2: "2–4", 5: "5–19", 20: "20–99", 100: "100+"}
STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "recsql",
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#7a828a",
    "axes.formatter.useoffset": False,
    "legend.frameon": False,
    "legend.fontsize": 9,
    "legend.columnspacing": 1.2,
    "legend.handlelength": 1.2,
}


def draw(facts: Facts) -> dict[str, Markup]:
    with matplotlib.rc_context(STYLE):
        charts = {
            "ratings": _svg(_ratings, facts.histogram),
            "models": _svg(_models, facts.metrics),
            "predicted": _svg(_predicted, facts.predicted),
            "convergence": _svg(_convergence, facts.changes),
        }
        for side, found in facts.sides.items():
            charts[f"{side}_errors"] = _svg(_errors, found.by_experience, side)
            charts[f"{side}_biases"] = _svg(_biases, found, side)
        if facts.grid:
            charts["grid"] = _svg(_grid, facts.grid)
    return charts


def _svg(paint: Callable[..., None], *data: object) -> Markup:
    figure = Figure(figsize=(4.6, 3.0))
    figure.subplots_adjust(left=0.17, right=0.98, bottom=0.16, top=0.89)
    paint(figure.add_subplot(), *data)
    text = io.StringIO()
    figure.savefig(
        text, format="svg", metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"])
    )
    return Markup(text.getvalue()[text.getvalue().index("<svg") :])


def _legend(axes: Axes) -> None:
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=3, borderaxespad=0.1)


def _counted(axes: Axes, label: str) -> None:
    axes.set_ylabel(label)
    axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    axes.yaxis.set_major_formatter(
        EngFormatter(sep="") if axes.get_ylim()[1] >= 10_000 else StrMethodFormatter("{x:,.0f}")
    )


def _ratings(axes: Axes, rows: Sequence[Row]) -> None:
    levels = [row.level for row in rows]
    step = min((high - low for low, high in pairwise(levels)), default=1)
    step = max(step, (levels[-1] - levels[0]) / 40)
    axes.bar(levels, [row.n for row in rows], width=0.85 * step, color=BLUE)
    if len(levels) <= 11 and all(len(f"{level:g}") <= 3 for level in levels):
        axes.set_xticks(levels, [f"{level:g}" for level in levels])
    axes.set_xlabel("Rating")
    _counted(axes, "Ratings")


def _grouped(axes: Axes, rows: Sequence[Row], key: str, groups: Sequence[object]) -> list[Any]:
    """Bars of RMSE: a cluster for each group, with a bar for each model."""
    bars = []
    models = list(dict.fromkeys(row.model for row in rows))
    width = 0.81 / len(models)
    for number, model in enumerate(models):
        rmse = {getattr(row, key): row.rmse for row in rows if row.model == model}
        places = [at + width * (number - (len(models) - 1) / 2) for at in range(len(groups))]
        heights = [rmse[it] for it in groups]
        bars.append(axes.bar(places, heights, 0.92 * width, color=COLOURS[model], label=model))
    axes.set_ylabel("RMSE")
    axes.set_ylim(bottom=0)
    _legend(axes)
    return bars


def _models(axes: Axes, rows: Sequence[Row]) -> None:
    axes.margins(y=0.12)
    for bars in _grouped(axes, rows, "split", ["train", "test"]):
        axes.bar_label(bars, fmt="%.3f", fontsize=9, padding=2)
    axes.set_xticks([0, 1], ["Training rows", "Test rows"])


def _errors(axes: Axes, rows: Sequence[Row], side: str) -> None:
    bands = sorted({row.band for row in rows}, key=int)
    _grouped(axes, rows, "band", bands)
    axes.set_xticks(range(len(bands)), [BANDS[int(band)] for band in bands])
    axes.set_xlabel(f"Training ratings of the {side}")


def _predicted(axes: Axes, rows: Sequence[Row]) -> None:
    levels = [row.level for row in rows]
    ends = [levels[0], levels[-1]]
    axes.plot(ends, ends, "--", color=COLOURS["mean"], label="perfect")
    means, spreads = [row.mean for row in rows], [row.spread for row in rows]
    axes.errorbar(levels, means, spreads, fmt="o", color=BLUE, markersize=4, label="regularized")
    axes.set(xlabel="Actual rating", ylabel="Predicted rating")
    _legend(axes)


def _biases(axes: Axes, found: SideFacts, side: str) -> None:
    for column, model, share in ("plain_bias", "plain", 0.95), ("bias", "regularized", 0.5):
        rows = [row for row in found.histogram if row.kind == column]
        levels, counts = [row.level for row in rows], [row.n for row in rows]
        axes.bar(levels, counts, share * found.bin_width, color=COLOURS[model], label=model)
    axes.set_xlabel(f"{side.capitalize()} bias")
    _counted(axes, f"{side.capitalize()}s")
    _legend(axes)


def _convergence(axes: Axes, changes: Sequence[float]) -> None:
    shown = [max(change, 1e-16) for change in changes]
    marker = "o" if len(shown) <= 30 else ""
    axes.semilogy(range(1, len(shown) + 1), shown, marker=marker, markersize=4, color=BLUE)
    axes.yaxis.set_major_formatter(StrMethodFormatter("{x:.0e}"))
    axes.minorticks_off()
    axes.xaxis.set_major_locator(MaxNLocator(10, integer=True, min_n_ticks=1))
    axes.set(xlabel="Iteration", ylabel="Change of the biases")


def _grid(axes: Axes, cells: Sequence[Row]) -> None:
    users = sorted({cell.lambda_user for cell in cells})
    items = sorted({cell.lambda_item for cell in cells})
    rmse = {(cell.lambda_user, cell.lambda_item): cell.rmse for cell in cells}
    table = [[rmse[user, item] for user in users] for item in items]
    mesh = axes.pcolormesh(range(len(users)), range(len(items)), table, cmap="Blues_r")
    if len(users) <= 6 and len(items) <= 8:
        middle = (cells[0].rmse + cells[-1].rmse) / 2
        for (user, item), value in rmse.items():
            ink = "white" if value <= middle else "black"
            place = users.index(user), items.index(item)
            axes.text(*place, f"{value:.4f}", ha="center", va="center", fontsize=8, color=ink)
    else:
        axes.figure.colorbar(mesh, fraction=0.2, pad=0.03)
    best = users.index(cells[0].lambda_user) - 0.5, items.index(cells[0].lambda_item) - 0.5
    axes.add_patch(Rectangle(best, 1, 1, fill=False, color=COLOURS["plain"], lw=2, clip_on=False))
    for axis, values in (axes.xaxis, users), (axes.yaxis, items):
        ticks = range(0, len(values), len(values) // 9 + 1)
        axis.set_ticks(ticks, [f"{values[at]:g}" for at in ticks])
    axes.set(xlabel="User lambda", ylabel="Item lambda")
