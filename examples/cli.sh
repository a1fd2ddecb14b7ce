#!/usr/bin/env bash
# Train a policy for 4x4, three in a row, then measure it. Needs the [train] extra.
set -euo pipefail
folder=$(mktemp -d)
trap 'rm -r "$folder"' EXIT

tictactoe-policy train --board-size 4 --win-length 3 --hidden-size 64 --epochs 30 \
  --output "$folder/small.pt"
tictactoe-policy evaluate --model "$folder/small.pt" --games 5
tictactoe-policy arena "$folder/small.pt" 4x4-k3
