#!/bin/sh
# Writes the Python stubs of proto/ under the folder given. Called by `make proto` and `make proto-check`.
set -eu
mkdir -p "$1"
protoc=".venv-proto/bin/python -m grpc_tools.protoc -I proto"
$protoc --python_out="$1" --pyi_out="$1" proto/harsanyi/v1/*.proto
$protoc --grpc_python_out="$1" proto/harsanyi/v1/service.proto
