#!/bin/sh
# Waits for Temporal, and creates the namespace "default" unless it exists.
set -eu

for _ in $(seq 60); do
	# Listing works only once the new namespace has reached Temporal's caches.
	temporal workflow list --namespace default --limit 1 >/dev/null && exit 0
	temporal operator namespace create --namespace default --retention 168h || true
	sleep 2
done
echo "Temporal's namespace did not become ready." >&2
exit 1
