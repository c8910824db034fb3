"""Runs a gdsrun job once for each region. Written by `gdsrun schedule airflow`.

Workers need `gdsrun` on their PATH, the project's folder, and the connection:
NEO4J_URI and NEO4J_PASSWORD in their environment, or in the project's .env.
"""

import json
import logging
import subprocess
import threading
from datetime import UTC, datetime, timedelta
from typing import Any

from airflow.exceptions import AirflowException, AirflowFailException
from airflow.sdk import dag, get_current_context, task

DAG_ID = "gdsrun-cluster"
JOB = "cluster"
TENANTS: list[str] = []
PROJECT = "/project"
SCHEDULE = "0 3 * * *"
PARALLEL = 4

# A failed query or a wrong setting would only fail again. 75, and a kill, are retried.
FINAL_STATUSES = (1, 2)

log = logging.getLogger(__name__)


def gdsrun(*arguments: str) -> Any:
    """Returns what the command prints as JSON, and puts its log in the task's."""
    command = ["gdsrun", *arguments, f"--project={PROJECT}", "--json"]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdout=pipe, stderr=pipe, encoding="utf-8") as child:

        def forward() -> None:
            for line in child.stderr or ():
                log.info("%s", line.rstrip())

        forwarder = threading.Thread(target=forward)
        forwarder.start()
        try:
            output = "".join(child.stdout or ())
            child.wait()
        finally:
            # If the task is being stopped, SIGTERM lets gdsrun drop its graphs.
            child.terminate()
            forwarder.join()
    if child.returncode != 0:
        is_final = child.returncode in FINAL_STATUSES
        failure = AirflowFailException if is_final else AirflowException
        raise failure(f"gdsrun exited {child.returncode}: {output}")
    return json.loads(output)


@task
def regions() -> list[dict[str, str]]:
    choices = [f"--tenant={tenant}" for tenant in TENANTS] or ["--all-tenants"]
    return [
        {"tenant": region["tenant"], "name": region["name"]}
        for choice in choices
        for region in gdsrun("regions", f"--job={JOB}", choice)
    ]


@task(max_active_tis_per_dag=PARALLEL, map_index_template="{{ place }}")
def run(region: dict[str, str]) -> Any:
    context: Any = get_current_context()
    context["place"] = f"{region['tenant']}: {region['name']}"
    # Every region and every retry sees the same $now.
    as_of = context["dag_run"].run_after.isoformat()
    return gdsrun(
        "run",
        JOB,
        f"--tenant={region['tenant']}",
        f"--region={region['name']}",
        f"--as-of={as_of}",
        "--wait=1m",
    )


@dag(
    dag_id=DAG_ID,
    schedule=SCHEDULE,
    start_date=datetime(2026, 1, 1, tzinfo=UTC),
    catchup=False,
    max_active_runs=1,
    default_args={"retries": 5, "retry_delay": timedelta(minutes=2)},
    tags=["gdsrun"],
)
def pipeline() -> None:
    run.expand(region=regions())


pipeline()
