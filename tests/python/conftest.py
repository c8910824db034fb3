"""The tests run against the installed wheel, and a server that it starts."""

import os

import numpy as np
import pandas as pd
import pytest

import gdsrun


@pytest.fixture(scope="session", autouse=True)
def server(tmp_path_factory):
    for name in [name for name in os.environ if name.startswith(("NEO4J_", "GDS_"))]:
        del os.environ[name]
    home = tmp_path_factory.mktemp("server")
    os.environ.update(XDG_DATA_HOME=str(home), JAVA_TOOL_OPTIONS="-XX:TieredStopAtLevel=1")
    project = gdsrun.Project(home)
    project.command("server start", port=0, heap="768m")
    yield
    project.command("server stop")


@pytest.fixture
def project(tmp_path):
    return gdsrun.Project(tmp_path)


@pytest.fixture
def deliveries():
    """Two clumps of 30, a kilometre apart."""
    offsets = np.random.default_rng(1).normal(0, 0.0002, (60, 2))
    return pd.DataFrame(
        {
            "id": [f"{number:04}" for number in range(60)],
            "lat": 52.5 + offsets[:, 0] + np.repeat([0, 0.01], 30),
            "lon": 13.4 + offsets[:, 1],
            "at": pd.Timestamp("2026-03-01 08:00", tz="UTC"),
            "parcel": pd.array([2**60 + 1, None] * 30, dtype="Int64"),
        }
    )
