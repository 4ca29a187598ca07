#!/usr/bin/env bash
# A discovery script for Spark. It prints the GPUs that CUDA_VISIBLE_DEVICES names, or all of them if that is not set.
set -euo pipefail

gpus=${CUDA_VISIBLE_DEVICES-$(nvidia-smi --query-gpu=index --format=csv,noheader)}
addresses=
for gpu in ${gpus//,/ }; do
    # CUDA ignores an entry that is not valid, and all after it.
    [[ $gpu =~ ^([0-9]+|(GPU|MIG)-.+)$ ]] || break
    addresses+=${addresses:+, }\"$gpu\"
done
echo "{\"name\": \"gpu\", \"addresses\": [$addresses]}"
