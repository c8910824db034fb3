#!/usr/bin/env bash
# Runs the generated DAG on a real Airflow, against a local server of its own. Needs Python 3.11 and pip.
set -euo pipefail
gdsrun=$(readlink -f "${GDSRUN:-target/debug/gdsrun}")
scratch=$(mktemp -d)
trap '"$gdsrun" server stop --quiet; rm -rf "$scratch"' EXIT
cd "$scratch"
unset NEO4J_URI GDS_URI
export XDG_DATA_HOME=$scratch/data AIRFLOW_HOME=$scratch/airflow AIRFLOW__CORE__LOAD_EXAMPLES=false

python3 -m venv venv
venv/bin/pip install --quiet "apache-airflow-core==${AIRFLOW_VERSION:-3.1.*}"
mkdir -p bin airflow/dags
export PATH=$scratch/bin:$scratch/venv/bin:$PATH
airflow db migrate >migrate.log

# Notes each run's region and status. The first run of Eastside finds no server.
cat >bin/gdsrun <<END
#!/usr/bin/env bash
[[ \$4 == --region=Eastside ]] && mkdir "$scratch/once" 2>/dev/null && export GDS_URI=bolt://127.0.0.1:$(
  python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
"$gdsrun" "\$@"
status=\$?
[[ \$1 == run ]] && echo "\$4 \$status" >>"$scratch/calls"
exit \$status
END
chmod +x bin/gdsrun

"$gdsrun" server start --port 0 --heap 1g
"$gdsrun" demo project >/dev/null
cat >project/gdsrun.toml <<'END'
[tenants.gdsrun-demo]
regions.boxes = { Eastside = [2.3, 54, 3, 55], "{{ 1 / 0 }} $(exit)" = [2, 54.8, 2.3, 55], Wrong = [2, 54, 2.3, 54.8] }
END
"$gdsrun" run cluster --project project --tenant gdsrun-demo --repartition >/dev/null
# This region can never fit, and exits 2.
printf 'region.Wrong.jobs.cluster.top_k = 1000\n' >>project/gdsrun.toml
sed -i '1i memory_budget = "100MiB"' project/gdsrun.toml

"$gdsrun" schedule airflow --project project | sed 's/minutes=2/seconds=1/' >airflow/dags/gdsrun.py
airflow dags test gdsrun-cluster >dag.log 2>&1 || true

sort >expected <<'END'
--region=Eastside 75
--region=Eastside 0
--region={{ 1 / 0 }} $(exit) 0
--region=Wrong 2
END
sort calls | diff expected - || { tail -n 40 dag.log; exit 1; }
echo "Airflow $(airflow version) mapped the regions, retried 75, and did not retry 2"
