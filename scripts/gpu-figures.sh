#!/usr/bin/env bash
# Takes every GPU figure, into the folder given. It needs the cuda and bench extras, and CWRU.
set -euo pipefail
out=${1:?Name a folder for the figures}
mkdir -p "$out"
export XLA_PYTHON_CLIENT_PREALLOCATE=false
JAX_COMPILATION_CACHE_DIR=$(mktemp -d)
export JAX_COMPILATION_CACHE_DIR
trap 'rm -rf "$JAX_COMPILATION_CACHE_DIR"' EXIT

cwru() {
    local name=$1
    shift
    TIMEFORMAT="cwru, 32 seeds, $name: %R s from start to exit"
    { time jaxfault run cwru --seeds 32 --device gpu --out "$out/$name" --overwrite "$@" \
        >"$out/$name.txt" 2>&1; } 2>&1 | tee -a "$out/commands.txt"
}
cwru cold
cwru warm
cwru tf32 --precision tf32
cwru bfloat16 --precision bfloat16
cwru deterministic --deterministic

jaxfault profile --device gpu --json "$out/profile.json" --overwrite | tee "$out/profile.txt"
pytest bench/test_stages.py -k "train-mlcae-512 or train-pccnn" \
    --benchmark-json "$out/peers.json" | tee "$out/peers.txt"
