#!/usr/bin/env bash
# Runs a command beside a one-node Slurm on loopback, and stops that Slurm afterwards:
#     scripts/local-slurm.sh pytest -m slow -k slurm
# It needs root, and Debian's slurm-wlm and munge. Nothing outside a temporary folder is changed.
set -euo pipefail

state=$(mktemp -d)
chmod 755 "$state"
export SLURM_CONF=$state/slurm.conf
stop() {
    scancel --user=root || true
    kill $(jobs -p)
    wait
    rm -rf "$state"
}
trap stop EXIT

node=$(hostname -s)
cat >"$SLURM_CONF" <<CONF
ClusterName=local
SlurmctldHost=$node(127.0.0.1)
SlurmctldPort=16817
SlurmdPort=16818
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthInfo=socket=$state/munge.socket,cred_expire=10
StateSaveLocation=$state
SlurmdSpoolDir=$state/spool
SlurmctldPidFile=$state/slurmctld.pid
SlurmdPidFile=$state/slurmd.pid
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
MpiDefault=none
KillWait=2
NodeName=$node NodeAddr=127.0.0.1 CPUs=2 RealMemory=16000
PartitionName=local Nodes=$node Default=YES State=UP
CONF

mungekey --create --keyfile="$state/munge.key"
munged --foreground --force --key-file="$state/munge.key" --socket="$state/munge.socket" \
    --pid-file="$state/munge.pid" --seed-file="$state/munge.seed" 2>"$state/munge.log" &
timeout 10 bash -c "until [ -S '$state/munge.socket' ]; do sleep 0.1; done"
slurmctld -D 2>"$state/slurmctld.log" &
slurmd -D 2>"$state/slurmd.log" &
if ! timeout 30 bash -c 'until sinfo --noheader 2>/dev/null | grep -q idle; do sleep 0.5; done'; then
    cat "$state"/*.log >&2
    exit 1
fi
"$@"
