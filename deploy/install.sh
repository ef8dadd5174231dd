#!/bin/sh
# Installs Harsanyi into the image's venv with the pins of $1, cpu or gpu, and compiles its kernels.
set -eu
venv=/opt/harsanyi
$venv/bin/pip install --no-cache-dir --no-deps --requirement "deploy/requirements-$1.txt" .
# numba's cache holds each source file's exact time, and image layers round it to seconds.
touch -d @0 $venv/lib/python*/site-packages/harsanyi_kernels/*.py
mkdir $venv/kernels
NUMBA_CACHE_DIR=$venv/kernels $venv/entrypoint.sh $venv/bin/python -c \
    "from harsanyi_server.engine.warming import warm_kernels; warm_kernels()"
chmod -R a+rX $venv/kernels
