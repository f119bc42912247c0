#!/bin/bash
# Usage: slurm_cluster.sh DIRECTORY NODE...
# The first process of the namespaces that slurm.py makes. Each node has its own host name and its
# own DIRECTORY/local. When standard input ends, so does this, and the kernel ends all the rest.
set -euo pipefail
directory=$1
shift

ip link set lo up
# Name look-ups fail on a machine whose only address is 127.0.0.1.
ip address add 127.0.0.2/8 dev lo
hostname localhost

unprivileged=(setpriv --inh-caps=-all --ambient-caps=-all)
"${unprivileged[@]}" slurmctld -D >"$directory/slurmctld.log" 2>&1 &
for node in "$@"; do
    # shellcheck disable=SC2016 # The inner shell expands these.
    unshare --uts --mount sh -c 'hostname "$1" && mount --bind "$2-$1" "$2" && shift 2 && exec "$@"' \
        sh "$node" "$directory/local" "${unprivileged[@]}" slurmd -D -N "$node" \
        >"$directory/slurmd-$node.log" 2>&1 &
done
echo ready
read -r _ || true
