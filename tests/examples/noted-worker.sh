#!/bin/sh
# Stands in for psort-worker, and tells the server's test which processes the workers are.
echo $$ >>"$WORKER_PIDS"
exec "$REAL_WORKER"
