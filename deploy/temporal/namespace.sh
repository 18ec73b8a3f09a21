#!/bin/sh
# Creates the default namespace once the server answers. Safe to run again.
set -eu

for _ in $(seq 60); do
	if temporal operator namespace describe --namespace default >/dev/null 2>&1; then
		exit 0
	fi
	temporal operator namespace create --namespace default --retention 30d || true
	sleep 2
done
echo "The namespace could not be created; see the log of the temporal service." >&2
exit 1
