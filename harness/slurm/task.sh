#!/bin/sh
# One task of a bwelab job array. All that varies is an argument, so no path or name is ever read as code.
#   task.sh DIR SHARDS PROGRAM ARGUMENT...
dir=$1 shards=$2 program=$3
shift 3

# Slurm would start it in /tmp on a node that lacks the folder.
cd "$SLURM_SUBMIT_DIR" || exit 2
# Not every cluster confines a task to the cores that it was given.
export GOMAXPROCS="$SLURM_CPUS_ON_NODE"
"$program" run --shard "$SLURM_ARRAY_TASK_ID/$shards" "$@"
status=$?

# A task that Slurm stops never gets here. Status 1 is a call that failed, which is an outcome too.
if [ $status -le 1 ]; then
	: >"$dir/$SLURM_ARRAY_TASK_ID.ended"
fi
exit $status
