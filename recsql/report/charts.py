"""The report's charts, as inline SVG. No user's text is drawn: it stays in the page's tables."""

from collections.abc import Sequence
from itertools import cycle, pairwise
from typing import Any

from markupsafe import Markup

from recsql.engine.session import Row
from recsql.report.canvas import Axes, patches, svg, ticker
from recsql.report.facts import Facts
from recsql.report.formats import BANDS, Points
from recsql.report.predictions import SideFacts
from recsql.settings import MODELS

GREY, ORANGE, BLUE = "#a9b0b8", "#e09f3e", "#1f6390"
COLOURS = dict(zip(MODELS, cycle((GREY, ORANGE, BLUE, "#8a6bb0", "#b5483f", "#2e8b6b"))))


def draw(facts: Facts, points: Points) -> dict[str, Markup]:
    charts = {}
    if facts.lists.metrics:
        charts["ranking"] = svg(_ranking, facts.lists.metrics, facts.lists.length)
    if not (predictions := facts.predictions):
        return charts | {"reach": svg(_reach, facts.histogram)}
    charts |= {
        "ratings": svg(_ratings, facts.histogram),
        "models": svg(_models, predictions.metrics, points),
        "predicted": svg(_predicted, predictions.predicted, predictions.model),
        "convergence": svg(_convergence, predictions.changes),
    }
    for side, found in predictions.sides.items():
        charts[f"{side}_errors"] = svg(_errors, found.by_experience, side)
        charts[f"{side}_biases"] = svg(_biases, found, side)
    if predictions.grid:
        charts["grid"] = svg(_grid, predictions.grid.cells, points)
    return charts


def _legend(axes: Axes) -> None:
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=4, borderaxespad=0.1)


def _counted(axes: Axes, label: str) -> None:
    axes.set_ylabel(label)
    axes.yaxis.set_major_locator(ticker.MaxNLocator(5, integer=True))
    axes.yaxis.set_major_formatter(
        ticker.EngFormatter(sep="")
        if axes.get_ylim()[1] >= 10_000
        else ticker.StrMethodFormatter("{x:,.0f}")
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


def _reach(axes: Axes, rows: Sequence[Row]) -> None:
    axes.bar([BANDS[row.band] for row in rows], [row.n for row in rows], color=BLUE)
    axes.set_xlabel("Users of the item")
    _counted(axes, "Items")


def _ranking(axes: Axes, rows: Sequence[Row], length: int) -> None:
    models = [row.model for row in rows]
    bars = axes.bar(models, [row.ndcg for row in rows], 0.6, color=[COLOURS[it] for it in models])
    axes.bar_label(bars, fmt="%.3f", fontsize=9, padding=2)
    axes.set_ylim(0, 1.12 * max(row.ndcg for row in rows) or 1)
    axes.set_ylabel(f"nDCG@{length}")


def _grouped(axes: Axes, rows: Sequence[Row], key: str, groups: Sequence[object]) -> list[Any]:
    """Bars of RMSE: a cluster for each group, with a bar for each model that was scored on it."""
    bars = []
    models = list(dict.fromkeys(row.model for row in rows))
    width = 0.86 / len(models)
    for number, model in enumerate(models):
        own = [row for row in rows if row.model == model]
        shift = width * (number - (len(models) - 1) / 2)
        places = [groups.index(getattr(row, key)) + shift for row in own]
        heights = [row.rmse for row in own]
        bars.append(axes.bar(places, heights, 0.92 * width, color=COLOURS[model], label=model))
    axes.set_ylabel("RMSE")
    axes.set_ylim(bottom=0)
    _legend(axes)
    return bars


def _models(axes: Axes, rows: Sequence[Row], points: Points) -> None:
    axes.margins(x=0.02, y=0.12)
    for bars in _grouped(axes, rows, "split", ["train", "test"]):
        axes.bar_label(bars, fmt=lambda rmse: points.plain(rmse, 3), fontsize=8, padding=2)
    axes.set_xticks([0, 1], ["Training rows", "Test rows"])


def _errors(axes: Axes, rows: Sequence[Row], side: str) -> None:
    bands = sorted({row.band for row in rows}, key=int)
    _grouped(axes, rows, "band", bands)
    axes.set_xticks(range(len(bands)), [BANDS[int(band)] for band in bands])
    axes.set_xlabel(f"Training ratings of the {side}")


def _predicted(axes: Axes, rows: Sequence[Row], model: str) -> None:
    levels = [row.level for row in rows]
    ends = [levels[0], levels[-1]]
    axes.plot(ends, ends, "--", color=GREY, label="perfect")
    means, spreads = [row.mean for row in rows], [row.spread for row in rows]
    axes.errorbar(levels, means, spreads, fmt="o", color=COLOURS[model], markersize=4, label=model)
    axes.set(xlabel="Actual rating", ylabel="Predicted rating")
    _legend(axes)


def _biases(axes: Axes, found: SideFacts, side: str) -> None:
    for number, model in enumerate(found.spreads):
        rows = [row for row in found.histogram if row.model == model]
        levels, counts = [row.level for row in rows], [row.n for row in rows]
        width = 0.95 * found.bin_width / (number + 1)
        axes.bar(levels, counts, width, color=COLOURS[model], label=model)
    axes.set_xlabel(f"{side.capitalize()} bias")
    _counted(axes, f"{side.capitalize()}s")
    _legend(axes)


def _convergence(axes: Axes, changes: Sequence[float]) -> None:
    shown = [max(change, 1e-16) for change in changes]
    marker = "o" if len(shown) <= 30 else ""
    axes.semilogy(range(1, len(shown) + 1), shown, marker=marker, markersize=4, color=BLUE)
    axes.yaxis.set_major_formatter(ticker.StrMethodFormatter("{x:.0e}"))
    axes.minorticks_off()
    axes.xaxis.set_major_locator(ticker.MaxNLocator(10, integer=True, min_n_ticks=1))
    axes.set(xlabel="Iteration", ylabel="Change of the biases")


def _grid(axes: Axes, cells: Sequence[Row], points: Points) -> None:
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
            shown = points.plain(value, 4)
            axes.text(*place, shown, ha="center", va="center", fontsize=8, color=ink)
    else:
        axes.figure.colorbar(mesh, fraction=0.2, pad=0.03)
    best = users.index(cells[0].lambda_user) - 0.5, items.index(cells[0].lambda_item) - 0.5
    axes.add_patch(patches.Rectangle(best, 1, 1, fill=False, color=ORANGE, lw=2, clip_on=False))
    for axis, values in (axes.xaxis, users), (axes.yaxis, items):
        ticks = range(0, len(values), len(values) // 9 + 1)
        axis.set_ticks(ticks, [f"{values[at]:g}" for at in ticks])
    axes.set(xlabel="User lambda", ylabel="Item lambda")
