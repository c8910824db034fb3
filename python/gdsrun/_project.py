"""The commands, as methods. Rows pass in both directions as Parquet files, which keep their types."""

import os
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from ._flags import flags
from ._process import call
from ._run import Run, figures

Settings = Mapping[str, Any] | None


def read(folder: str) -> pd.DataFrame:
    """The rows that a command has saved. A command that had nothing to compute has none."""
    path = Path(folder, "rows.parquet")
    return pd.read_parquet(path, dtype_backend="numpy_nullable") if path.exists() else pd.DataFrame()


class Project:
    """A project's folder. Any further keyword of a method is a flag of its command, as `region="North"` or `force=True`.

    `env` adds variables, such as `NEO4J_URI`, to the process's own. With `quiet`, only warnings are shown.
    """

    def __init__(
        self,
        path: str | os.PathLike[str] = ".",
        *,
        target: str | None = None,
        env: Mapping[str, str] | None = None,
        quiet: bool = False,
    ) -> None:
        self.path = Path(path).resolve()
        self.target = target
        self.quiet = quiet
        self._env = dict(env or {})

    def __repr__(self) -> str:
        return f"Project({str(self.path)!r})"

    def command(self, name: str, *words: str | os.PathLike[str] | None, **options: Any) -> Any:
        """Runs any command, such as `command("runs", job="train")`, and returns its JSON."""
        options = {"project": self.path, "target": self.target, **options}
        given = [os.fspath(word) for word in words if word is not None]
        arguments = [*name.split(), *flags(options), *(["--", *given] if given else [])]
        return call(arguments, {**os.environ, **self._env}, self.quiet)

    def _rows(self, name: str, *words: str | None, **options: Any) -> pd.DataFrame:
        with tempfile.TemporaryDirectory() as folder:
            self.command(name, *words, output=Path(folder, "rows.parquet"), **options)
            return read(folder)

    def run(
        self, job: str, *, tenant: str | None = None, set: Settings = None, dry_run: bool = False, **options: Any
    ) -> Run:
        """Runs a job for one tenant."""
        with tempfile.TemporaryDirectory() as folder:
            # A name with `{job}` is left unwritten if the job has no map.
            files = [] if options.get("new_only") else [Path(folder, "rows.parquet"), Path(folder, "{job}.html")]
            report = self.command("run", job, tenant=tenant, set=set, dry_run=dry_run, output=files, **options)
            page = next((path.read_text("utf-8") for path in Path(folder).glob("*.html")), None)
            return Run(report, read(folder), page)

    def build(self, *names: str, tenant: str | list[str] | None = None, **options: Any) -> dict[str, Any]:
        """Loads the sources and runs the jobs of `[build]`, or the named ones, and returns the report."""
        return dict(self.command("build", *names, tenant=tenant, **options))

    def show(
        self, job: str, step: str | None = None, *, tenant: str | None = None, set: Settings = None, **options: Any
    ) -> pd.DataFrame:
        """The rows of one step, by default the last that reads, with each node's key. Nothing is stored."""
        return self._rows("show", job, step, tenant=tenant, set=set, keys=True, **options)

    def sweep(
        self, job: str, *, vary: Mapping[str, Iterable[Any]], tenant: str | None = None, **options: Any
    ) -> pd.DataFrame:
        """The figures of each region under each combination of values. Nothing is stored."""
        trials = self.command("sweep", job, vary=vary, tenant=tenant, **options)["trials"]

        def used(region: dict[str, Any], name: str) -> Any:
            settings = {**region["settings"].get("params", {}), **region["settings"]}
            return settings.get(name.removeprefix("params."))

        regions = [region for trial in trials for region in trial["regions"]]
        values = pd.DataFrame({name: [used(region, name) for region in regions] for name in vary})
        return pd.concat([values, figures(regions).drop(columns=list(vary), errors="ignore")], axis="columns")

    def query(self, cypher: str, *, tenant: str | None = None, params: Settings = None, **options: Any) -> pd.DataFrame:
        """The rows of a read, which has the project's macros and parameters, and `params`."""
        return self._rows("query", cypher, tenant=tenant, param=params, **options)

    def load(self, source: pd.DataFrame | str | os.PathLike[str], **options: Any) -> dict[str, Any]:
        """Loads a frame or a file, as with `label="Delivery", key="id", point={"location": "lat,lon"}`.

        An index counts as columns if it has a name. Write `from_` for the flag `--from`.
        """
        if not isinstance(source, pd.DataFrame):
            return dict(self.command("load", source, **options))
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "frame.parquet")
            named = [name for name in source.index.names if name is not None and name not in source.columns]
            (source.reset_index(named) if named else source).to_parquet(path, index=False)
            return dict(self.command("load", path, **options))

    def export(self, job: str, *, tenant: str | None = None, at: str | None = None, **options: Any) -> pd.DataFrame:
        """The stored result, or the one `at` a run's id or a date."""
        return self._rows("export", job=job, tenant=tenant, at=at, **options)

    def history(self, job: str, *, tenant: str | None = None, **options: Any) -> pd.DataFrame:
        """One row for each region of each run that changed the result, newest first."""
        runs = self.command("history", job, tenant=tenant, **options)["runs"]
        rows = [{**run, **region} for run in runs for region in run["regions"]]
        return pd.DataFrame(rows).drop(columns="regions", errors="ignore").rename(columns={"name": "region"})

    def restore(self, job: str, *, to: str, tenant: str | None = None, **options: Any) -> dict[str, Any]:
        """Puts back the result of a run's id or a date, and returns the report."""
        return dict(self.command("restore", job, to=to, tenant=tenant, **options))
