#!/bin/sh
# Creates the default namespace once the server answers, and sets its retention. Safe to run again.
set -eu
retention=${REFIT_RETENTION:-400d}

for _ in $(seq 60); do
	if temporal operator namespace describe --namespace default >/dev/null 2>&1; then
		exec temporal operator namespace update --namespace default --retention "$retention"
	fi
	temporal operator namespace create --namespace default --retention "$retention" || true
	sleep 2
done
echo "The namespace could not be created; check REFIT_RETENTION, and see the log of the temporal service." >&2
exit 1
