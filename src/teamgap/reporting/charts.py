"""Draws a Chart with Vega-Lite."""

from typing import Any

from teamgap.core.panels import Chart

_INK, _GRID = "#3b4652", "#8793a1"
# Okabe and Ito's colours, which stay apart for colour-blind readers, on light and on dark.
_COLOURS = ["#2b87c8", "#e08a00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#8f7ad6", "#a39b1f"]
_COLOURS += ["#7d8793", "#a0643c", "#5fbf4a", "#e0457b"]
_DASHES = [[2, 3], [7, 3], [9, 3, 2, 3]]
_WIDTH = 330


def svg(chart: Chart, themed: bool = False) -> str:
    """With `themed`, the ink follows the page's text colour."""
    import vl_convert

    drawn = vl_convert.vegalite_to_svg(_spec(chart, titled=not themed), allowed_base_urls=[])
    return drawn.replace(f'"{_INK}"', '"currentColor"') if themed else drawn


def pdf(chart: Chart) -> bytes:
    import vl_convert

    return vl_convert.vegalite_to_pdf(_spec(chart, titled=True), allowed_base_urls=[])


def _labels(chart: Chart) -> dict[str, list[dict[str, Any]]]:
    """By alignment. Labels point inwards, and points too close for a label each share one."""
    placed: dict[str, list[dict[str, Any]]] = {}
    labelled = [point for point in chart.points if point.label]
    xs, ys = [float(point.x) for point in chart.points if labelled], [0, *(point.y for point in chart.points)]
    for point in labelled:
        side = placed.setdefault("left" if float(point.x) < min(xs) + 0.4 * (max(xs) - min(xs)) else "right", [])
        for other in side:
            is_near = abs(other["x"] - point.x) <= 0.08 * (max(xs) - min(xs))
            if other["series"] == point.series and is_near and abs(other["y"] - point.y) <= 0.04 * (max(ys) - min(ys)):
                other["label"] += f", {point.label}"
                break
        else:
            side.append(dict(vars(point)))
    return placed


def _spec(chart: Chart, titled: bool) -> dict[str, Any]:
    sideways = chart.kind == "ranks"
    series = list(dict.fromkeys(point.series for point in chart.points))
    value = "x" if sideways else "y"
    shared: dict[str, Any] = {
        "color": {
            "field": "series",
            "type": "nominal",
            "sort": series,
            "title": None,
            "scale": {"range": _COLOURS},
        },
        "opacity": {"condition": {"test": "datum.context", "value": 0.55}, "value": 1},
    }
    if sideways:
        shared["y"] = {"field": "x", "type": "nominal", "sort": None, "title": chart.x or None}
        shared["yOffset"] = {"field": "series", "sort": series}
    else:
        axis = {"tickMinStep": 1} if all(float(point.x).is_integer() for point in chart.points) else {}
        shared["x"] = {
            "field": "x",
            "type": "quantitative",
            "title": chart.x,
            "scale": {"zero": False, "padding": 14},
            "axis": {"tickCount": 6, **axis},
        }

    def measure(field: str) -> dict[str, Any]:
        return {"field": field, "type": "quantitative", "title": chart.y, "axis": {"tickCount": 6}}

    at_value = {**shared, value: measure("y")}
    layers: list[dict[str, Any]] = [
        {
            "transform": [{"filter": "isValid(datum.low)"}],
            "mark": {"type": "rule", "strokeWidth": 2},
            "encoding": {**shared, value: measure("low"), f"{value}2": {"field": "high"}},
        }
    ]
    if chart.kind == "lines":
        layers.append({"mark": {"type": "line", "strokeWidth": 2}, "encoding": at_value})
    crowded = chart.kind == "lines" and len(chart.points) > 12 * len(series)
    layers.append({"mark": {"type": "circle", "size": 12 if crowded else 70}, "encoding": at_value})
    for side, labels in _labels(chart).items():
        mark = {"type": "text", "align": side, "dx": 7 if side == "left" else -7, "fontSize": 10}
        encoding = {**at_value, "text": {"field": "label"}, "opacity": {"value": 1}}
        layers.append({"data": {"values": labels}, "mark": mark, "encoding": encoding})
    if chart.marks:
        marks = [{"name": f"{name}: {mark:.2f}", "y": mark} for name, mark in chart.marks.items()]
        dashes = {"field": "name", "title": None, "sort": None, "scale": {"range": _DASHES}}
        encoding = {value: measure("y"), "strokeDash": dashes}
        layers.insert(0, {"data": {"values": marks}, "mark": {"type": "rule", "color": _INK}, "encoding": encoding})
    rows = len({point.x for point in chart.points})
    return {
        **({"title": chart.title} if titled else {}),
        "data": {"values": [vars(point) for point in chart.points]},
        "layer": layers,
        "width": _WIDTH - 60 * sideways,
        "height": rows * max(30, 11 * len(series)) if sideways else 230,
        "background": "white" if titled else None,
        "config": {
            "font": "Helvetica, Arial, sans-serif",
            "view": {"stroke": None},
            "axis": {
                **dict.fromkeys(("labelColor", "titleColor"), _INK),
                **dict.fromkeys(("gridColor", "domainColor", "tickColor"), _GRID),
                "gridOpacity": 0.22,
                "labelFontSize": 12,
                "titleFontSize": 12,
                "titleFontWeight": "normal",
            },
            "legend": {
                "orient": "bottom",
                "direction": "vertical",
                "labelColor": _INK,
                "labelFontSize": 12,
                "labelLimit": 320,
                "symbolOpacity": 1,
                "layout": {"bottom": {"direction": "vertical", "margin": 4}},
            },
        },
    }
