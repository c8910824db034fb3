#!/usr/bin/env bash
# Has a real kube-apiserver accept the generated CronJobs and their Jobs. No pod runs. Needs micromamba.
set -euo pipefail
gdsrun=$(readlink -f "${GDSRUN:-target/debug/gdsrun}")
scratch=$(mktemp -d)
started=()
trap 'kill -9 "${started[@]}" 2>/dev/null; wait 2>/dev/null; rm -rf "$scratch"' EXIT
cd "$scratch"

micromamba create --quiet --yes --prefix "$scratch/env" --channel conda-forge kubernetes-server kubernetes-client etcd
export PATH=$scratch/env/bin:$PATH

free_port() {
  python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])'
}
store=http://127.0.0.1:$(free_port) port=$(free_port) token=$(openssl rand -hex 16)
openssl genrsa -out accounts.key 2048
echo "$token,tester,1,system:masters" >tokens.csv

etcd --data-dir etcd --listen-client-urls "$store" --advertise-client-urls "$store" \
  --listen-peer-urls "http://127.0.0.1:$(free_port)" >etcd.log 2>&1 &
started+=($!)
kube-apiserver --etcd-servers "$store" --bind-address 127.0.0.1 --advertise-address 127.0.0.1 --secure-port "$port" \
  --endpoint-reconciler-type none --cert-dir certificates --token-auth-file tokens.csv \
  --service-cluster-ip-range 10.0.0.0/24 --service-account-issuer local \
  --service-account-key-file accounts.key --service-account-signing-key-file accounts.key >api.log 2>&1 &
started+=($!)

kube() {
  kubectl --kubeconfig /dev/null --cache-dir cache --server "https://127.0.0.1:$port" --token "$token" \
    --certificate-authority certificates/apiserver.crt "$@"
}
until kube get namespace default >/dev/null 2>&1; do
  if ((SECONDS > 600)) || ! kill -0 "${started[@]}"; then
    tail api.log etcd.log
    exit 1
  fi
  sleep 1
done

cat >gdsrun.toml <<'END'
tenants.acme.regions.boxes = { north = [0, 1, 1, 2], south = [0, 0, 1, 1] }
tenants."Ünï: \"$(HOME)\" #x".regions.property = "city"
tenants."a\u007F\u0085\u2028\U0001F69A".regions.property = "city"
tenants.a-name-that-is-too-long-to-be-kept-as-it-is.regions.property = "city"
END
"$gdsrun" schedule kubernetes --image example/gdsrun-project:1 >cronjobs.yaml
kube label namespace default pod-security.kubernetes.io/warn=restricted
kube apply --validate=strict --warnings-as-errors --filename cronjobs.yaml
kube create job once --from cronjob/gdsrun-cluster-acme --warnings-as-errors
[[ $(kube get job once --output 'jsonpath={.spec.completions} {.spec.podFailurePolicy.rules[1].action}') == "2 FailIndex" ]]
# shellcheck disable=SC2016
kube get cronjobs --output 'jsonpath={..args[2]}' | grep -qF -- '--tenant=Ünï: "$$(HOME)" #x'
kube get cronjobs --output 'jsonpath={..args[2]}' | grep -qF -- $'--tenant=a\x7f\xc2\x85\xe2\x80\xa8\xf0\x9f\x9a\x9a'

# The graph of a build is one CronJob, whose pods share the tenants.
printf 'build.cluster = []\ntargets.prod.env_file = ".env.prod"\n' >>gdsrun.toml
"$gdsrun" schedule kubernetes --image example/gdsrun-project:1 --target prod | kube apply --validate=strict --warnings-as-errors --filename -
kube create job whole --from cronjob/gdsrun-build --warnings-as-errors
[[ $(kube get job whole --output 'jsonpath={.spec.completions} {..args[0]} {..args[1]}') == "4 build --all-tenants" ]]

# The Job of the longest name, as the controller would name it, with 100,000 pods.
long=$(kube get cronjobs --output name | grep a-name-that)
kube create job "${long#*/}-29000000" --from "$long" --dry-run=client --output yaml |
  sed 's/completions: .*/completions: 100000/' | kube create --filename -

# The command in the manifest's header makes a Secret without the quotes.
echo "NEO4J_PASSWORD='a \$b'" >.env
eval "$(sed -n '/set -a/{s/^#//; s/kubectl/kube/; s/NAME/gdsrun/; p; q}' cronjobs.yaml)"
[[ $(kube get secret gdsrun --output 'jsonpath={.data.NEO4J_PASSWORD}' | base64 --decode) == "a \$b" ]]
echo "$(kube-apiserver --version) accepted the CronJobs, under the restricted pod security standard"
