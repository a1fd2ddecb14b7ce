#!/usr/bin/env bash
# Writes the Python stubs of the contract into the folder given.
# Stubs refuse a runtime older than their generator, so the generator is old and pinned.
set -euo pipefail
cd "$(dirname "$0")/.."
out=$1
toolchain=.tools/protoc

if [ ! -x "$toolchain/bin/protoc-gen-mypy" ]; then
  "${PYTHON:-python3}" -m venv "$toolchain"
  "$toolchain/bin/pip" install --quiet \
    grpcio-tools==1.62.3 mypy-protobuf==3.6.0 protobuf==4.25.3 'setuptools<80'
fi
PATH="$PWD/$toolchain/bin:$PATH" python -m grpc_tools.protoc --proto_path=proto \
  --python_out="$out" --grpc_python_out="$out" --mypy_out="$out" --mypy_grpc_out="$out" \
  proto/tictactoe_api/v1/move_service.proto
"$toolchain/bin/python" -m grpc_tools.protoc --proto_path=proto \
  --descriptor_set_out="$out/tictactoe_api/v1/open_inference.binpb" \
  proto/inference/open_inference.proto
