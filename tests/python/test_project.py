import datetime
import os
import signal
import threading
import time
from pathlib import Path

import nbclient
import nbformat
import numpy as np
import pytest

import gdsrun


def load(project, frame, tenant):
    return project.load(frame, label="Delivery", key="id", tenant=tenant, point={"location": "lat,lon"})


def test_values_keep_their_types_in_both_directions(project, deliveries):
    assert load(project, deliveries.set_index("id"), "types")["created"] == 60
    read = "MATCH (d:Delivery {tenant_id: $tenant}) RETURN d.id AS id, d.at AS at, d.parcel AS parcel ORDER BY id"
    assert project.query(read, tenant="types").to_dict("list") == deliveries[["id", "at", "parcel"]].to_dict("list")
    given = {"text": '007 "é"\n', "day": datetime.date(2026, 3, 1), "share": np.float64(0.5), "ids": np.arange(2)}
    row = project.query("RETURN $text AS text, $day AS day, $share AS share, $ids AS ids", params=given).iloc[0]
    assert [row.text, row.day, row.share, list(row.ids)] == [given["text"], given["day"], 0.5, [0, 1]]
    assert list(project.query("UNWIND [] AS none RETURN none").columns) == ["none"]


def test_a_result_is_tried_stored_and_put_back(project, deliveries, capsys):
    load(project, deliveries, "runs")
    trial = project.run("cluster", tenant="runs", dry_run=True)
    assert "all: select" in capsys.readouterr().err
    assert trial.rows.cluster_id.nunique() == trial.regions.clusters[0] == 2 and "<iframe" in trial._repr_html_()
    assert project.history("cluster", tenant="runs").empty

    first = project.run("cluster", tenant="runs")
    assert project.run("cluster", tenant="runs", set={"min_cluster_size": 50}).rows.cluster_id.count() == 0
    assert list(project.history("cluster", tenant="runs").removed) == [60, 0]
    project.restore("cluster", tenant="runs", to=first.report["run_id"])
    stored = project.export("cluster", tenant="runs").set_index("key").cluster_id
    assert stored.sort_index().equals(first.rows.set_index("key").cluster_id.sort_index())
    swept = project.sweep("cluster", tenant="runs", vary={"min_cluster_size": [5, 50]})
    assert swept[["min_cluster_size", "clusters"]].to_numpy().tolist() == [[5, 2], [50, 0]]


def own_job(project, cypher):
    folder = project.path / "queries/mine"
    folder.mkdir(parents=True)
    (project.path / "gdsrun.toml").write_text("build.mine = []")
    (folder / "job.toml").write_text("format = 1\nsteps = [{ file = 'a.cypher' }]")
    (folder / "a.cypher").write_text(cypher)


def test_a_job_without_a_map_shows_its_rows(project, deliveries):
    load(project, deliveries, "own")
    own_job(project, "MATCH (d:Delivery {tenant_id: $tenant}) RETURN id(d) AS node")
    assert sorted(project.show("mine", tenant="own").key) == list(deliveries.id)
    assert "<table" in project.run("mine", tenant="own")._repr_html_()
    assert project.build(tenant="own")["exit_status"] == 0


@pytest.mark.parametrize(("options", "cause"), [({"set": {"radius": 1}}, "radius_m"), ({"dryrun": True}, "--dry-run")])
def test_a_failure_has_its_status_and_its_hint(project, options, cause):
    with pytest.raises(gdsrun.Error, match=cause) as raised:
        project.run("cluster", tenant="any", **options)
    assert raised.value.exit_status == 2


def test_an_interrupted_cell_stops_its_run_cleanly(project, deliveries):
    load(project, deliveries, "slow")
    own_job(project, "UNWIND range(1, 2000000000) AS a UNWIND range(1, 99) AS b RETURN max(a + b) AS endless")

    def interrupt():
        while not project.command("runs", tenant="slow")["runs"]:
            time.sleep(0.1)
        os.kill(os.getpid(), signal.SIGINT)

    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        project.run("mine", tenant="slow")
    assert project.command("runs", tenant="slow")["runs"][0]["status"] in ("stopped", "abandoned")
    assert project.command("clean")["transactions"] == 0


def test_the_notebook_of_the_docs_runs(tmp_path):
    notebook = nbformat.read(Path(__file__).parents[2] / "docs/notebook.ipynb", as_version=4)
    nbclient.execute(notebook, cwd=tmp_path)
    shown = [output.data["text/html"] for cell in notebook.cells for output in cell.get("outputs", []) if "data" in output]
    assert any("<iframe" in page for page in shown) and "run_id" in shown[-1]
