#!/usr/bin/env bash
# Makes the reference runs in this folder again: those named, or all. Run it from the repository's
# root, with BEARING_DATASETS_ROOT set if the public sets are not in their default place.
set -euo pipefail

ALL=mlcae-knn,pccnn,svm,cnn,cnn-mmd,cmd,mddan,mdian,spectrum-knn,random-knn,level-only
OPEN=pccnn,pccnn[rejector=confidence],pccnn-conformal
ADAPTING=adabn,mk-mmd,jmmd,coral,dann,cdan
declare -A RUNS=(
    [cwru]="cwru --methods mlcae-knn --seeds 8"
    [cwru-approx]="cwru --methods mlcae-knn --seeds 8 --neighbors approx"
    [cwru-methods]="cwru --methods $ALL,envelope --seeds 3"
    [cwru-10]="cwru-10 --methods wdcnn,forest,mlcae-knn,pccnn,$ADAPTING --seeds 3 --epochs 100"
    [cwru-10-udtl]="cwru-10 --methods udtl,dann[network=udtl] --seeds 1 --epochs 150"
    [uestc-unseen-speed]="uestc-unseen-speed"
    [uestc-methods]="uestc --methods $ALL --seeds 3"
    [uestc-10-epochs]="uestc --methods $ALL --seeds 3 --epochs 10"
    [transfer]="transfer --data runs/with-stand-ins"
    [cwru-neighbors]="cwru-neighbors"
    [cwru-inputs]="cwru-inputs"
    [cwru-noise]="cwru-noise"
    [hit-sm]="hit-sm"
    [cwru-open-set]="cwru-open-set --methods $OPEN,pccnn-conformal[false_unknown_rate=0.05]"
    [cwru-open-set-leaky]="cwru-open-set-leaky"
    [hit-sm-open-set]="hit-sm-open-set --methods $OPEN,pccnn-conformal[rejector=conformal]"
    [uestc-open-set]="uestc-open-set"
    [tpccnn-hit]="tpccnn-hit"
    [cwru-self-learning]="cwru-self-learning"
    [cwru-unseen-bearing]="cwru-unseen-bearing"
    [cross-machine]="cross-machine"
)

for name in ${@:-${!RUNS[@]}}; do
    if [[ $name == transfer && ! -d runs/with-stand-ins ]]; then
        python -m tests.stand_ins paderborn runs/with-stand-ins --seconds 1
        cp -r "$(jaxfault data get cwru)" runs/with-stand-ins/
    fi
    read -ra arguments <<<"${RUNS[$name]}"
    jaxfault run "${arguments[@]}" --out "runs/$name"
    # Predictions are large, and the other files hold samples of the data.
    mkdir -p "results/$name"
    cp runs/"$name"/{run.json,scores.csv,counts.parquet,fits.parquet} "results/$name/"
    jaxfault report "results/$name" --format markdown >"results/$name/README.md"
done
