# One lock, as one layer over UNDER: the base image, the environment that an overlay shadows, or an emulator.
ARG INSTALLER
ARG UNDER

FROM ${UNDER} AS under

FROM ${INSTALLER} AS build
ARG STAGE
LABEL sixways.stage=${STAGE}
ARG TARGET
ARG ENVIRONMENT
COPY --from=under /opt /opt
COPY network /network
COPY install.py lock.json /build/
RUN . /network/variables \
    && /installer/bin/python /build/install.py /build/lock.json "$TARGET" "$ENVIRONMENT" /downloads \
    && rm -rf /downloads

FROM ${UNDER}
ARG TARGET
COPY --from=build ${TARGET} ${TARGET}
