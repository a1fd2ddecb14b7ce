# Any base with Python 3.11 or later, and its venv module.
ARG BASE_IMAGE=python:3.11-slim-bookworm

FROM ${BASE_IMAGE} AS build
ENV PATH=/opt/venv/bin:$PATH PIP_NO_CACHE_DIR=1
WORKDIR /source
COPY deploy/image/server.txt deploy/image/
RUN python3 -m venv /opt/venv && pip install --only-binary :all: -r deploy/image/server.txt
COPY . .
COPY --chmod=755 deploy/image/entrypoint.sh /opt/venv/bin/entrypoint
# The search is compiled for any processor, and again for AVX2 if the builder's can run that.
RUN pip install --no-deps . \
    && export NUMBA_CACHE_DIR=/opt/venv/search-cache \
    && entrypoint python3 -c "import tictactoe_search; tictactoe_search.warm_up()" \
    && if grep -qw avx2 /proc/cpuinfo; then \
         touch "$NUMBA_CACHE_DIR/x86-64-v3" \
         && entrypoint python3 -c "import tictactoe_search; tictactoe_search.warm_up()"; \
       fi \
    && chmod -R a+rX "$NUMBA_CACHE_DIR"

FROM build AS train
# PyPI's torch brings gigabytes of CUDA on Linux. Name an index of CPU builds here to avoid that.
ARG PIP_EXTRA_INDEX_URL
RUN pip install --constraint deploy/image/server.txt -r deploy/image/train.txt
ENV HOME=/tmp USER=tictactoe
USER 10001:10001
WORKDIR /models
ENTRYPOINT ["entrypoint"]
CMD ["tictactoe-policy", "--help"]

FROM ${BASE_IMAGE} AS server
COPY --from=build /opt/venv /opt/venv
ENV PATH=/opt/venv/bin:$PATH TICTACTOE_HOST=0.0.0.0 TICTACTOE_PROBE_PORT=8081 \
    TICTACTOE_LOG_FORMAT=json TICTACTOE_WORKERS=auto
USER 10001:10001
EXPOSE 50051 8080
# The probe port has no TLS, so this works under mutual TLS too.
HEALTHCHECK --interval=10s --timeout=3s --start-period=60s CMD ["python3", "-IS", "-c", "import http.client, os, sys; probe = http.client.HTTPConnection('127.0.0.1', os.environ['TICTACTOE_PROBE_PORT']); probe.request('GET', '/readyz'); sys.exit(probe.getresponse().status != 200)"]
ENTRYPOINT ["entrypoint", "tictactoe-server"]
