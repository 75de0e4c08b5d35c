"""matplotlib, apart from its user's settings: they neither reach a chart nor are changed by it."""

import io
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from markupsafe import Markup

__all__ = ["Axes", "patches", "svg", "ticker"]


@contextmanager
def _backend_set_aside() -> Iterator[None]:
    """matplotlib's import fails on an MPLBACKEND that is not installed here, such as a notebook's.

    SVG needs no backend. One that does exist still holds for the caller's own plots.
    """
    backend = None if "matplotlib" in sys.modules else os.environ.pop("MPLBACKEND", None)
    try:
        yield
    finally:
        if backend is not None:
            os.environ["MPLBACKEND"] = backend
    if backend:
        with suppress(ValueError):
            matplotlib.rcParams["backend"] = backend


with _backend_set_aside():
    import matplotlib
    from matplotlib import patches, ticker
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

STYLE: Any = {
    **{name: value for name, value in matplotlib.rcParamsDefault.items() if name != "backend"},
    "svg.fonttype": "none",
    "svg.hashsalt": "recsql",
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#7a828a",
    "axes.formatter.useoffset": False,
    "legend.frameon": False,
    "legend.fontsize": 9,
    "legend.columnspacing": 0.9,
    "legend.handlelength": 1.0,
    "legend.handletextpad": 0.5,
}


def svg(paint: Callable[..., None], *data: object) -> Markup:
    """What `paint(axes, *data)` draws, as an element of a page."""
    text = io.StringIO()
    with matplotlib.rc_context(STYLE):
        figure = Figure(figsize=(4.6, 3.0))
        figure.subplots_adjust(left=0.17, right=0.98, bottom=0.16, top=0.89)
        paint(figure.add_subplot(), *data)
        figure.savefig(
            text, format="svg", metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"])
        )
    return Markup(text.getvalue()[text.getvalue().index("<svg") :])
