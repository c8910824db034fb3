"""Runs gdsrun every night. Written by `gdsrun schedule airflow`.

Workers need `gdsrun` on their PATH, the project's folder, and the connection:
NEO4J_URI and NEO4J_PASSWORD in their environment, or in the project's .env.
A target that has an `env_file` needs that file, or "--env-file=/dev/null" in OPTIONS.
"""

import json
import logging
import signal
import subprocess
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta, timezone
from typing import Any

from airflow.configuration import conf
from airflow.sdk import dag, get_current_context, task, task_group

try:
    from airflow.sdk.exceptions import AirflowException, AirflowFailException
except ImportError:  # Airflow 3.1 has them only here.
    from airflow.exceptions import AirflowException, AirflowFailException

DAG_ID = "gdsrun-cluster"
TENANTS: list[str] = []
PROJECT = "/project"
SCHEDULE = "0 3 * * *"
PARALLEL = 4
OPTIONS: list[str] = []

# A failed query or a wrong setting would only fail again. 75, and a kill, are retried.
FINAL_STATUSES = (1, 2)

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
    command = ["gdsrun", *arguments, f"--project={PROJECT}", "--json", *OPTIONS]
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


def tenant_flags() -> list[str]:
    return [f"--tenant={tenant}" for tenant in TENANTS] or ["--all-tenants"]


def list_regions(job: str) -> list[dict[str, Any]]:
    with raising_on_sigterm():
        outcomes = [gdsrun("regions", f"--job={job}", flag) for flag in tenant_flags()]
    return [region for listed in reports(outcomes) for region in listed]


def shares(items: list[Any]) -> list[list[Any]]:
    """Returns a share for each task: one item, unless there are more than Airflow can map."""
    tasks = min(len(items), conf.getint("core", "max_map_length"))
    return [items[first::tasks] for first in range(tasks)]


def run_flags() -> list[str]:
    """Every task and every retry sees the same $now."""
    context: Any = get_current_context()
    return [f"--as-of={context['dag_run'].run_after.isoformat()}", "--wait=1m"]


def name_task(first: str, count: int) -> None:
    context: Any = get_current_context()
    context["place"] = f"{first} and {count - 1} more" if count > 1 else first


nightly = dag(
    dag_id=DAG_ID,
    schedule=SCHEDULE,
    start_date=datetime(2026, 1, 1, tzinfo=timezone.utc),
    catchup=False,
    max_active_runs=1,
    default_args={"retries": 5, "retry_delay": timedelta(minutes=2)},
    tags=["gdsrun"],
)


# ==== One job, with a task for each region.

JOB = "cluster"


@task
def regions() -> list[list[dict[str, str]]]:
    return shares([{"tenant": found["tenant"], "name": found["name"]} for found in list_regions(JOB)])


@task(max_active_tis_per_dag=PARALLEL, map_index_template="{{ place }}")
def run(share: list[dict[str, str]]) -> list[Any]:
    """Runs the regions in turn. One that fails does not stop the others."""
    name_task(f"{share[0]['tenant']}: {share[0]['name']}", len(share))
    with raising_on_sigterm():
        outcomes = [
            gdsrun("run", JOB, f"--tenant={region['tenant']}", f"--region={region['name']}", *run_flags())
            for region in share
        ]
    return reports(outcomes)


@nightly
def pipeline() -> None:
    run.expand(share=regions())


pipeline()


# ==== The graph of [build], with a task for each job and tenant.

# Each stage holds what runs once, and then jobs that run for each tenant. A node has its name, the id of its
# task, and the names that it needs.
STAGES: list[dict[str, list[dict[str, Any]]]] = []


@task
def build_once(node: int, stage: int) -> list[Any]:
    name = STAGES[stage]["once"][node]["name"]
    with raising_on_sigterm():
        outcome = gdsrun("build", name, *tenant_flags(), *run_flags())
    return reports([outcome])


@task(trigger_rule="all_done")
def tenants(stage: int) -> list[list[dict[str, Any]]]:
    """Returns shares of the tenants, each with those of the stage's jobs that it has nodes for."""
    jobs: dict[str, set[str]] = {}
    for node in STAGES[stage]["each"]:
        for region in list_regions(node["name"]):
            jobs.setdefault(region["tenant"], set()).add(node["name"])
    return shares([{"tenant": tenant, "jobs": sorted(jobs[tenant])} for tenant in sorted(jobs)])


@task(max_active_tis_per_dag=PARALLEL, map_index_template="{{ place }}")
def build_each(node: int, stage: int, share: list[dict[str, Any]]) -> list[Any]:
    name = STAGES[stage]["each"][node]["name"]
    name_task(share[0]["tenant"], len(share))
    flags = [f"--tenant={entry['tenant']}" for entry in share if name in entry["jobs"]]
    with raising_on_sigterm():
        outcomes = [gdsrun("build", name, *flags, *run_flags())] if flags else []
    return reports(outcomes)


@nightly
def project() -> None:
    """Within a mapped group, a tenant's task waits only for the same tenant's earlier ones."""
    tasks: dict[str, Any] = {}

    def add(node: dict[str, Any], made: Any) -> None:
        tasks[node["name"]] = made
        for need in node["needs"]:
            tasks[need] >> made

    for stage, nodes in enumerate(STAGES):
        for number, node in enumerate(nodes["once"]):
            add(node, build_once.override(task_id=node["id"])(number, stage))
        if not nodes["each"]:
            continue

        @task_group(group_id=f"each_tenant_{stage + 1}")
        def of_tenant(share: Any, stage: int = stage) -> None:
            for number, node in enumerate(STAGES[stage]["each"]):
                add(node, build_each.override(task_id=node["id"])(number, stage, share))

        found = tenants.override(task_id=f"find_tenants_{stage + 1}")(stage)
        for node in nodes["once"]:
            tasks[node["name"]] >> found
        of_tenant.expand(share=found)


project()
