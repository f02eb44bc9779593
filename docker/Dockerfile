# For amd64 and arm64, from the repository's root: docker build -f docker/Dockerfile -t roadwitness .
FROM ros:jazzy-ros-core AS runtime
RUN apt-get update \
    && apt-get install -y --no-install-recommends alsa-utils libgl1 libglib2.0-0t64 ros-jazzy-tf2-msgs \
    && rm -rf /var/lib/apt/lists/*

# On the final stage's own base, because pip leaves out whatever the system already has.
FROM runtime AS libraries
RUN apt-get update && apt-get install -y --no-install-recommends build-essential python3-dev python3-venv
COPY . /opt/roadwitness/src/roadwitness
RUN python3 -m venv --system-site-packages /opt/roadwitness/venv \
    && /opt/roadwitness/venv/bin/pip install --no-cache-dir '/opt/roadwitness/src/roadwitness[onnxruntime]'

FROM ros:jazzy-ros-base AS workspace
COPY . /opt/roadwitness/src/roadwitness
WORKDIR /opt/roadwitness
RUN . /opt/ros/jazzy/setup.sh && colcon build --base-paths src --merge-install

# No torch: the detector is prepared elsewhere with `roadwitness model`, and mounted at /model.
FROM runtime
COPY --from=libraries /opt/roadwitness/venv /opt/roadwitness/venv
COPY --from=workspace /opt/roadwitness/install /opt/roadwitness/install
COPY docker/entrypoint.sh /opt/roadwitness/
ENTRYPOINT ["/opt/roadwitness/entrypoint.sh"]
CMD ["roadwitness", "--help"]
