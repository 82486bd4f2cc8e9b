# A worker, as one small layer over its environment. The compilers and network settings stay in the build stage.
ARG TOOLS
ARG UNDER

FROM ${TOOLS} AS tools

FROM ${UNDER} AS build
ARG STAGE
LABEL sixways.stage=${STAGE}
ARG ENVIRONMENT
ARG TOOLCHAIN
ARG EMULATOR
ARG WORKER
ARG SOURCE
COPY --from=tools /opt /opt
COPY network /network
COPY sources /sources
RUN . /network/variables \
    && mkdir -p "$WORKER" && cd "/sources/$SOURCE" && DOWNLOADS=/downloads bash build.sh && rm -rf /downloads

FROM ${UNDER}
ARG WORKER
COPY --from=build ${WORKER} ${WORKER}
