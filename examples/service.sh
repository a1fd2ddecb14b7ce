#!/usr/bin/env bash
# From nothing to a served move: train, export, serve, query. Needs [train] and [server].
set -euo pipefail
folder=$(mktemp -d)
trap 'kill $(jobs -p) 2>/dev/null; wait; rm -r "$folder"' EXIT

tictactoe-policy train --board-size 3 --hidden-size 64 --epochs 600 --output "$folder/mine.pt"
tictactoe-export "$folder/mine.pt" --output "$folder/mine.onnx"

tictactoe-server --models "$folder" --port "${PORT:-50051}" --http-port 0 --no-search &
export TICTACTOE_ADDRESS="localhost:${PORT:-50051}"
until tictactoe health 2>/dev/null; do kill -0 $!; done

tictactoe move XO./.X./O..
python "$(dirname "$0")/client.py"
