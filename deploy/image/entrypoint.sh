#!/bin/sh
# Sets numba up to use the search that was compiled into the image, then becomes the command.
set -eu

# The cache is keyed by the processor, so name one that every host of this architecture can be.
case "$(uname -m)" in
  x86_64) : "${NUMBA_CPU_NAME:=x86-64-v2}" ;;
  *) : "${NUMBA_CPU_NAME:=generic}" ;;
esac
export NUMBA_CPU_NAME NUMBA_CPU_FEATURES="${NUMBA_CPU_FEATURES:-}"

# numba reads a cache only where it could also write. With no such place, it compiles afresh.
for scratch in /tmp /dev/shm; do
  if [ -z "${NUMBA_CACHE_DIR:-}" ] && cp -R /opt/venv/search-cache "$scratch" 2>/dev/null; then
    export NUMBA_CACHE_DIR="$scratch/search-cache"
  fi
done

exec "$@"
