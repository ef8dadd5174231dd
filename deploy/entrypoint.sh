#!/bin/sh
# Runs a command with the kernels that were compiled when the image was built.
set -eu
# Compiled for one exact processor, they would be compiled again on every other.
if grep -qw avx2 /proc/cpuinfo; then cpu=x86-64-v3; else cpu=generic; fi
export NUMBA_CPU_NAME=$cpu NUMBA_CPU_FEATURES=
# numba reads only a cache that it can also write. /dev/shm is writable under a read-only root.
if [ -z "${NUMBA_CACHE_DIR:-}" ]; then
    export NUMBA_CACHE_DIR=/dev/shm/harsanyi-kernels
    cp -RT /opt/harsanyi/kernels $NUMBA_CACHE_DIR
fi
exec "$@"
