# edgetrack for network and USB cameras, on 64-bit ARM or x86. docs/install.md says how to run it.
ARG BASE=docker.io/library/python:3.15-slim

FROM $BASE AS build
COPY . /source
RUN python3 -m venv /opt/edgetrack && /opt/edgetrack/bin/pip install --no-cache-dir --prefer-binary /source

FROM $BASE
COPY --from=build /opt/edgetrack /opt/edgetrack
RUN useradd --uid 10001 --user-group --groups video --home-dir /data edgetrack && install -d -m 700 -o edgetrack /data
# State and the model go in the volume. The heartbeat goes in memory, to spare an SD card.
ENV PATH=/opt/edgetrack/bin:$PATH \
    STATE_DIRECTORY=/data \
    XDG_DATA_HOME=/data \
    EDGETRACK_HEARTBEAT_FILE=/dev/shm/edgetrack-heartbeat
VOLUME /data
USER 10001
HEALTHCHECK --interval=30s --start-period=60s CMD find "$EDGETRACK_HEARTBEAT_FILE" -newermt '1 minute ago' | grep -q .
ENTRYPOINT ["edgetrack"]
CMD ["run"]
