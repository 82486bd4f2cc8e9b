# The tools that install a lock. Only build stages use this image.
ARG BASE

FROM ${BASE} AS build
ARG STAGE
LABEL sixways.stage=${STAGE}
COPY network /network
COPY tools.txt /
RUN . /network/variables \
    && apt-get update -qq \
    && apt-get install -y -qq --no-install-recommends ca-certificates python3-venv \
    && python3 -m venv /installer \
    && /installer/bin/pip install --quiet --no-cache-dir --requirement /tools.txt \
    && rm -rf /network /var/lib/apt/lists/*

# Flattened, so that no layer keeps /network.
FROM scratch
COPY --from=build / /
