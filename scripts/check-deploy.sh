#!/usr/bin/env bash
# Runs shellcheck on every shell script, and systemd-analyze on the units.
set -euo pipefail
cd "$(dirname "$0")/.."

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# Without the flag, a misspelt key is only a warning.
verify_unit() { systemd-analyze verify --recursive-errors=no "$1"; }

# Whatever is named as one, or begins as one.
shell_scripts() {
  find . \( -name node_modules -o -name .git -o -name dist -o -name .scratch \) -prune -o -type f -exec \
    awk 'FILENAME ~ /\.sh$/ || /^#!.*[\/ ](ba)?sh( |$)/ { print FILENAME } { nextfile }' {} +
}

# Runs the real installer into a prefix. A stand-in for curl gives it an empty file as the agent.
install_agent() {
  mkdir -p "$scratch/bin"
  cat >"$scratch/bin/curl" <<'STAND_IN'
#!/bin/sh
while [ "$1" != -o ]; do shift; done
: >"$2"
STAND_IN
  chmod +x "$scratch/bin/curl"
  sed "s/@AGENT_SHA256@/$(sha256sum </dev/null | cut -d' ' -f1)/" deploy/install-agent.sh |
    PATH=$scratch/bin:$PWD/node_modules/.bin:$PATH bash -s -- --supervisor http://127.0.0.1:8420 "$@" >/dev/null
}

must_fail() {
  if "$@" &>/dev/null; then
    echo "$1 passed a file that is broken on purpose, so it checks nothing." >&2
    exit 1
  fi
}

shell_scripts | xargs -d '\n' shellcheck

install_agent --prefix "$scratch/100% plain"
install_agent --prefix "$scratch/sudo" --allow-sudo
shellcheck --exclude=SC1091,SC2034 "$scratch"/*/bin/hal-agent
for unit in deploy/hal-supervisor.service "$scratch"/*/etc/hal-agent.service; do verify_unit "$unit"; done
systemd-analyze security --offline=true --threshold=20 deploy/hal-supervisor.service >/dev/null

sed 's/^ProtectSystem=/ProtectSystm=/' deploy/hal-supervisor.service >"$scratch/misspelt.service"
must_fail verify_unit "$scratch/misspelt.service"
sed 's/"//g' deploy/temporal/update-schema.sh >"$scratch/unquoted.sh"
must_fail shellcheck "$scratch/unquoted.sh"
