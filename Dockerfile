# The command and the daemon, for x86-64 and ARM64. docs/deploy.md says how to run it.
#
# Nothing is run in the last stage, so an x86-64 machine builds the ARM64 image with a cross
# compiler, and needs no emulator.

ARG BASE=debian:bookworm-slim
ARG RUNTIME_BASE=$BASE

FROM --platform=$BUILDPLATFORM $BASE AS build
ARG TARGETARCH
COPY . /source
RUN /source/packaging/image/stage "$TARGETARCH" /stage

FROM $RUNTIME_BASE
COPY --from=build /stage/usr /usr
COPY --from=build --chown=65532:65532 /stage/run /run/ringfeed
ENV XDG_RUNTIME_DIR=/run/ringfeed
USER 65532:65532
WORKDIR /data
ENTRYPOINT ["/usr/bin/ringfeed"]
CMD ["serve"]
