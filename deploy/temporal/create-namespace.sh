#!/bin/sh
# Creates the namespace that the supervisor uses by default, unless it is there.
set -eu

# The server opens its port some time before it takes calls.
for _attempt in $(seq 60); do
  temporal operator namespace describe --namespace default >/dev/null 2>&1 && exit 0
  temporal operator namespace create --namespace default --retention 720h && exit 0
  sleep 2
done
exit 1
