"""Charts as plain data, which static/js/charts.js draws."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal

from scoring.ml.judging.lift import LiftPoint

Chart = dict[str, Any]
Scale = Literal["number", "percent", "times", "day", "name"]
Axis = tuple[str, Scale]
Points = Iterable[Sequence[object]]


def lines(
    title: str,
    x: Axis,
    y: Axis,
    series: Mapping[str, Points],
    guide: tuple[str, Points] | None = None,
) -> Chart:
    """The guide is a dashed line to judge the others against."""
    drawn = [_line(name, points) for name, points in series.items()]
    if guide:
        drawn.append(_line(*guide) | {"isGuide": True})
    return {"type": "lines", "title": title, "x": x, "y": y, "series": drawn}


def _line(name: str, points: Points) -> dict[str, object]:
    return {"name": name, "points": [list(point) for point in points]}


def with_choice(chart: Chart, chosen: Sequence[float], links: Sequence[str]) -> Chart:
    """Marks one point of a line. A click leads to the link of the nearest point."""
    return chart | {"chosen": list(chosen), "links": list(links)}


def odds(title: str, effects: Sequence[Mapping[str, Any]]) -> Chart:
    return {
        "type": "odds",
        "title": title,
        "bars": [[effect["words"], effect["odds"]] for effect in effects],
    }


def calibration(title: str, bands: Sequence[Mapping[str, float]]) -> Chart:
    top = max(max(band["predicted"], band["actual"]) for band in bands)
    points = [(band["predicted"], band["actual"]) for band in bands]
    return lines(
        title,
        ("What it said", "percent"),
        ("What happened", "percent"),
        {"Model": points},
        ("Exactly right", [(0, 0), (top, top)]),
    )


def lift(title: str, curves: Mapping[str, Sequence[LiftPoint]]) -> Chart:
    series = {}
    for name, cuts in curves.items():
        points = [(cut["share"], cut["recall"]) for cut in cuts]
        series[name] = [(0, 0), *points]
    return lines(
        title,
        ("How far down the list", "percent"),
        ("Share found", "percent"),
        series,
        ("Guessing", [(0, 0), (1, 1)]),
    )
