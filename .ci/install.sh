# shellcheck shell=bash
# Installs missing programs from Debian's packages. Other scripts source this.

missing=()

# need PROGRAM PACKAGE
need() {
  command -v "$1" >/dev/null || missing+=("$2")
}

install_missing() {
  ((${#missing[@]})) || return 0
  if ! command -v apt-get >/dev/null; then
    echo "Install what Debian calls ${missing[*]}, and try again" >&2
    return 1
  fi
  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=120 -o Acquire::Retries=3)
  ((EUID == 0)) || apt=(sudo "${apt[@]}")
  echo "Installing ${missing[*]}"
  "${apt[@]}" update
  "${apt[@]}" install --no-install-recommends "${missing[@]}" >/dev/null
  missing=()
}

need_test_programs() {
  need java default-jdk-headless
  need mvn maven
  need chromium chromium
  need git git
  need openssl openssl
  need promtool prometheus
  command -v initdb >/dev/null || compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null || missing+=(postgresql)
}
