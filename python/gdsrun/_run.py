"""The outcome of a run, and how a notebook shows it."""

import html
from dataclasses import dataclass, field
from typing import Any

import pandas as pd


def figures(regions: list[dict[str, Any]]) -> pd.DataFrame:
    """One row for each region, with those of its figures that are single values."""
    rows = [
        {"region" if name == "name" else name: value for name, value in region.items() if not isinstance(value, list | dict)}
        for region in regions
    ]
    return pd.DataFrame(rows).dropna(axis="columns", how="all")


@dataclass(frozen=True, eq=False)
class Run:
    """`report` is the JSON report, `rows` the result, and `map` the map's HTML, if the job draws one."""

    report: dict[str, Any] = field(repr=False)
    rows: pd.DataFrame = field(repr=False)
    map: str | None = field(repr=False)

    @property
    def regions(self) -> pd.DataFrame:
        """Each region's figures."""
        return figures(self.report["regions"])

    def __repr__(self) -> str:
        return f"<Run {self.report['run_id']} of {self.report['job']}: {len(self.rows)} rows>"

    def _repr_html_(self) -> str:
        if self.map is None:
            return str(self.regions.to_html(index=False)) + str(self.rows.to_html(max_rows=10))
        # The sandbox keeps the map's script away from the notebook's page.
        return (
            f'<iframe title="Map" sandbox="allow-scripts allow-popups" srcdoc="{html.escape(self.map)}" '
            'style="width: 100%; height: 600px; border: 0"></iframe>'
        )
