#!/bin/sh
# Installs Harsanyi with the extra $1 into the image's venv, and compiles its kernels.
set -eu
venv=/opt/harsanyi
$venv/bin/pip install --no-cache-dir ".[$1]"
# numba's cache holds each source file's exact time, and image layers round it to seconds.
touch -d @0 $venv/lib/python*/site-packages/harsanyi_kernels/*.py
mkdir $venv/kernels
NUMBA_CACHE_DIR=$venv/kernels $venv/entrypoint.sh $venv/bin/python -c \
    "from harsanyi_server.engine.warming import warm_kernels; warm_kernels()"
chmod -R a+rX $venv/kernels
