#!/usr/bin/env bash
# Runs the generated DAG on a real Airflow, against a local server of its own. Needs Python 3.11 and pip.
set -euo pipefail
gdsrun=$(readlink -f "${GDSRUN:-target/debug/gdsrun}")
scratch=$(mktemp -d)
trap '"$gdsrun" server stop --quiet; rm -rf "$scratch"' EXIT
cd "$scratch"
unset NEO4J_URI GDS_URI
export XDG_DATA_HOME=$scratch/data AIRFLOW_HOME=$scratch/airflow AIRFLOW__CORE__LOAD_EXAMPLES=false

# AIRFLOW_VENV names a virtual environment that has Airflow already.
venv=${AIRFLOW_VENV:-$scratch/venv}
if [[ ! -x $venv/bin/airflow ]]; then
  python3 -m venv "$venv"
  "$venv/bin/pip" install --quiet "apache-airflow-core==${AIRFLOW_VERSION:-3.1.*}"
fi
mkdir -p bin airflow/dags
export PATH=$scratch/bin:$venv/bin:$PATH
airflow db migrate >migrate.log

# Notes each run's region and status. The first run of Eastside finds no server.
cat >bin/gdsrun <<END
#!/usr/bin/env bash
[[ \$4 == --region=Eastside ]] && mkdir "$scratch/once" 2>/dev/null && export GDS_URI=bolt://127.0.0.1:$(
  python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
"$gdsrun" "\$@"
status=\$?
[[ \$1 == run ]] && echo "\$4 \$status" >>"$scratch/calls"
[[ \$1 == build ]] && echo "\$2 \$3 \$status" >>"$scratch/builds"
exit \$status
END
chmod +x bin/gdsrun

"$gdsrun" server start --port 0 --heap 1g

# The graph of a build: a test fails for one tenant, and a shared job needs every tenant's result.
mkdir -p graph/queries/{count,total,cluster/tests}
seq 40 | awk 'BEGIN { print "id,account,lat,lon" } { print $1 "," ($1 > 30 ? "tiny" : "large") ",52," 13 + $1 / 1e4 }' >graph/rows.csv
cat >graph/gdsrun.toml <<'END'
sources.rows = { path = "rows.csv", label = "Delivery", key = "id", point.location = "lat,lon", tenant_column = "account" }
build = { cluster = ["rows"], count = ["cluster"], total = ["count"] }
END
printf 'format = 1\nsteps = [{ file = "one.cypher" }]\n' | tee graph/queries/{count,total}/job.toml >/dev/null
echo 'shared = true' >>graph/queries/total/job.toml
echo 'RETURN 1 AS one' | tee graph/queries/{count,total}/one.cypher >/dev/null
# shellcheck disable=SC2016
echo 'WITH $figures AS f WHERE f.points < 20 RETURN f.points' >graph/queries/cluster/tests/enough.cypher
"$gdsrun" schedule airflow --project graph >airflow/dags/gdsrun.py
airflow dags test gdsrun-build >dag.log 2>&1 || true
sort >expected <<'END'
rows --all-tenants 0
cluster --tenant=large 0
cluster --tenant=tiny 1
count --tenant=large 0
END
sort builds | diff expected - || { tail -n 40 dag.log; exit 1; }
rm builds graph/queries/cluster/tests/enough.cypher
airflow dags test gdsrun-build >dag.log 2>&1 || true
[[ $(wc -l <builds) == 6 && $(tail -n 1 builds) == "total --all-tenants 0" ]] || { cat builds; tail -n 40 dag.log; exit 1; }

"$gdsrun" demo project >/dev/null
rm -r project/queries
cat >project/gdsrun.toml <<'END'
[tenants.gdsrun-demo]
regions.boxes = { Eastside = [2.3, 54, 3, 55], "{{ 1 / 0 }} $(exit)" = [2, 54.8, 2.3, 55], Wrong = [2, 54, 2.3, 54.8] }
END
"$gdsrun" run cluster --project project --tenant gdsrun-demo --repartition >/dev/null
# This region can never fit, and exits 2.
printf 'region.Wrong.jobs.cluster.top_k = 1000\n' >>project/gdsrun.toml
sed -i '1i memory_budget = "100MiB"' project/gdsrun.toml

"$gdsrun" schedule airflow --project project --tenant gdsrun-demo | sed 's/minutes=2/seconds=1/' >airflow/dags/gdsrun.py
# Three regions have to share two tasks, so the one retry of Eastside repeats Wrong too.
AIRFLOW__CORE__MAX_MAP_LENGTH=2 airflow dags test gdsrun-cluster-gdsrun-demo >dag.log 2>&1 || true

sort >expected <<'END'
--region=Eastside 75
--region=Eastside 0
--region={{ 1 / 0 }} $(exit) 0
--region=Wrong 2
--region=Wrong 2
END
sort calls | diff expected - || { tail -n 40 dag.log; exit 1; }

# One task gets all regions, and the first never ends. It is stopped as Airflow does it: SIGTERM, and SIGKILL 5 s later.
mkdir -p project/queries/cluster
cat >project/queries/cluster/louvain.cypher <<'END'
UNWIND range(1, 10000000) AS outer UNWIND range(1, 10000000) AS inner
WITH inner WHERE rand() > 2 RETURN inner AS site, $graph AS community
END
"$gdsrun" schedule airflow --project project --tenant gdsrun-demo >airflow/dags/gdsrun.py
ln -sf "$gdsrun" bin/gdsrun
AIRFLOW__CORE__MAX_MAP_LENGTH=1 airflow dags test gdsrun-cluster-gdsrun-demo >dag.log 2>&1 &
task=$!

# await TEXT: waits until the list of runs holds it.
await() {
  for _ in {1..120}; do
    [[ $("$gdsrun" runs --project project --json) == *"$1"* ]] && return
    sleep 1
  done
  tail -n 40 dag.log
  kill -KILL "$task"
  exit 1
}
await '"status":"running"'
sleep 5
kill -TERM "$task"
sleep 5
kill -KILL "$task"
await '"exit_status":143'
[[ $("$gdsrun" runs --project project --json) != *'"status":"running"'* ]]
[[ $("$gdsrun" clean --project project) == Nothing* ]]
echo "Airflow $(airflow version) followed the graph tenant by tenant, shared out the regions, retried 75, did not retry 2, and passed SIGTERM on"
