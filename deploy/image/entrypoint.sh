#!/bin/sh
# Sets numba up to use the search that was compiled into the image, then becomes the command.
set -eu

has_avx2() { # and the rest of x86-64-v3
  for flag in avx avx2 bmi1 bmi2 f16c fma abm movbe xsave; do
    grep -qw -m1 "$flag" /proc/cpuinfo || return 1
  done
}

# The cache is keyed by the processor, so name one of those that the image was compiled for.
if [ "$(uname -m)" != x86_64 ]; then
  : "${NUMBA_CPU_NAME:=generic}"
elif has_avx2 && [ -e /opt/venv/search-cache/x86-64-v3 ]; then
  : "${NUMBA_CPU_NAME:=x86-64-v3}"
else
  : "${NUMBA_CPU_NAME:=x86-64-v2}"
fi
export NUMBA_CPU_NAME NUMBA_CPU_FEATURES="${NUMBA_CPU_FEATURES:-}"

# numba reads a cache only where it could also write. With no such place, it compiles afresh.
for scratch in /tmp /dev/shm; do
  if [ -z "${NUMBA_CACHE_DIR:-}" ] && cp -R /opt/venv/search-cache "$scratch" 2>/dev/null; then
    export NUMBA_CACHE_DIR="$scratch/search-cache"
  fi
done

exec "$@"
