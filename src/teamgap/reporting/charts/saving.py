"""Saves a Chart as SVG or PDF, whatever the user's matplotlib settings are, and leaves those as they were."""

import io
import os
import re
import sys
import threading
import warnings
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from teamgap.core.panels import Drawing, Graph, Plate

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# matplotlib's settings are global, and the viewer draws in several threads.
_DRAWING = threading.Lock()
_TAG = re.compile(r"<[^>]*>")
_ID = re.compile(r'( id="|href="#|url\(#)')


def figure_of(chart: Drawing, titled: bool = True) -> "Figure":
    """Draw a chart as a matplotlib Figure."""
    _import_matplotlib()
    from teamgap.reporting.charts import diagrams, figures, graphs, plates

    if isinstance(chart, Plate):
        return plates.plate(chart, titled)
    if isinstance(chart, Graph):
        return graphs.graph(chart, titled)
    if chart.kind == "heat":
        return plates.plate(chart.as_plate(), titled)
    return (diagrams.steps if chart.kind == "steps" else figures.figure)(chart, titled)


def svg(chart: Drawing) -> str:
    """Return the chart as a file of its own, with its title, on white."""
    return _svg(chart, titled=True)


def inline_svg(chart: Drawing, prefix: str) -> str:
    """Return the chart for a page. Its ink is the page's text colour, and its ids start with `prefix`."""
    drawn = _svg(chart, titled=False)
    from teamgap.reporting.charts.figures import INK

    def for_page(tag: re.Match[str]) -> str:
        return _ID.sub(rf"\g<1>{prefix}-", tag[0]).replace(INK, "currentColor")

    # A style sheet inside an SVG would apply to the whole page.
    return _TAG.sub(for_page, re.sub(r"<style.*?</style>", "", drawn))


def pdf(chart: Drawing, titled: bool = True) -> bytes:
    return _saved(chart, "pdf", titled, metadata={"CreationDate": None})


def _svg(chart: Drawing, titled: bool) -> str:
    drawn = _saved(chart, "svg", titled, metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"])).decode()
    return drawn[drawn.index("<svg") :]


def _saved(chart: Drawing, form: str, titled: bool, metadata: dict[str, None]) -> bytes:
    with _DRAWING:
        _import_matplotlib()
        from matplotlib import rc_context, rcParamsDefault

        from teamgap.reporting.charts.lettering import FONT

        settings: dict[Any, Any] = {key: rcParamsDefault[key] for key in rcParamsDefault if key != "backend"}
        settings |= {
            "font.sans-serif": [FONT, "Helvetica", "Arial"],
            "svg.fonttype": "none",
            "svg.hashsalt": "teamgap",
            "pdf.fonttype": 42,
        }
        file = io.BytesIO()
        with rc_context(settings), warnings.catch_warnings():
            # An SVG holds the text itself, which a browser draws with any font that it has.
            warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not support")
            figure_of(chart, titled).savefig(file, format=form, metadata=metadata, transparent=not titled)
        return file.getvalue()


def _import_matplotlib() -> None:
    """Import it even where MPLBACKEND names a backend that is not installed, as in a shell under a notebook."""
    if "matplotlib" in sys.modules or not os.environ.get("MPLBACKEND"):
        return
    backend = os.environ.pop("MPLBACKEND")
    try:
        import matplotlib
    finally:
        os.environ["MPLBACKEND"] = backend
    with suppress(ValueError):
        matplotlib.rcParams["backend"] = backend
