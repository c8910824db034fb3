"""Runs a gdsrun job once for each region. Written by `gdsrun schedule airflow`.

Workers need `gdsrun` on their PATH, the project's folder, and the connection:
NEO4J_URI and NEO4J_PASSWORD in their environment, or in the project's .env.
"""

import json
import logging
import signal
import subprocess
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from typing import Any

from airflow.configuration import conf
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

Region = dict[str, str]
Outcome = subprocess.CompletedProcess[str]

log = logging.getLogger(__name__)


@contextmanager
def raising_on_sigterm() -> Iterator[None]:
    """Airflow stops a task with SIGTERM, which a @task ignores, and kills it 5 s later.

    gdsrun would then run on unseen. The exception makes `gdsrun` below pass the signal on.
    """

    def stop(_number: int, _frame: object) -> None:
        raise AirflowException("stopped by SIGTERM")

    previous = signal.signal(signal.SIGTERM, stop)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, previous)


def gdsrun(*arguments: str) -> Outcome:
    """Runs the command, and puts its log in the task's."""
    command = ["gdsrun", *arguments, f"--project={PROJECT}", "--json"]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdout=pipe, stderr=pipe, encoding="utf-8") as child:

        def copy_log() -> None:
            for line in child.stderr or ():
                log.info("%s", line.rstrip())

        copier = threading.Thread(target=copy_log)
        copier.start()
        try:
            output = "".join(child.stdout or ())
            status = child.wait()
        except BaseException:
            # On SIGTERM gdsrun drops its graphs, even if this task is killed meanwhile.
            child.terminate()
            if child.stdout:
                child.stdout.read()  # A full pipe would keep it from ending.
            raise
        finally:
            copier.join()
    return Outcome(command, status, output)


def reports(outcomes: list[Outcome]) -> list[Any]:
    """Returns what each command printed as JSON, or fails the task if any of them failed."""
    failed = [outcome for outcome in outcomes if outcome.returncode != 0]
    if failed:
        is_final = all(outcome.returncode in FINAL_STATUSES for outcome in failed)
        failure = AirflowFailException if is_final else AirflowException
        lines = (f"gdsrun exited {outcome.returncode}: {outcome.stdout}" for outcome in failed)
        raise failure("\n".join(lines))
    return [json.loads(outcome.stdout) for outcome in outcomes]


@task
def regions() -> list[list[Region]]:
    """Returns a share of the regions for each task: one region, unless there are too many."""
    choices = [f"--tenant={tenant}" for tenant in TENANTS] or ["--all-tenants"]
    with raising_on_sigterm():
        outcomes = [gdsrun("regions", f"--job={JOB}", choice) for choice in choices]
    found = [
        {"tenant": region["tenant"], "name": region["name"]}
        for listed in reports(outcomes)
        for region in listed
    ]
    tasks = min(len(found), conf.getint("core", "max_map_length"))
    return [found[first::tasks] for first in range(tasks)]


@task(max_active_tis_per_dag=PARALLEL, map_index_template="{{ place }}")
def run(share: list[Region]) -> list[Any]:
    """Runs the regions in turn. One that fails does not stop the others."""
    context: Any = get_current_context()
    more = f" and {len(share) - 1} more" if len(share) > 1 else ""
    context["place"] = f"{share[0]['tenant']}: {share[0]['name']}{more}"
    # Every region and every retry sees the same $now.
    options = [f"--as-of={context['dag_run'].run_after.isoformat()}", "--wait=1m"]
    with raising_on_sigterm():
        outcomes = [
            gdsrun("run", JOB, f"--tenant={region['tenant']}", f"--region={region['name']}", *options)
            for region in share
        ]
    return reports(outcomes)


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
    run.expand(share=regions())


pipeline()
