# For amd64 and arm64, from the repository's root: docker build -f docker/Dockerfile -t roadwitness .
FROM ros:jazzy-ros-base AS build
RUN apt-get update && apt-get install -y --no-install-recommends python3-venv
COPY . /opt/roadwitness/src/roadwitness
RUN python3 -m venv --system-site-packages /opt/roadwitness/venv \
    && /opt/roadwitness/venv/bin/pip install --no-cache-dir '/opt/roadwitness/src/roadwitness[onnxruntime]'
WORKDIR /opt/roadwitness
RUN . /opt/ros/jazzy/setup.sh && colcon build --base-paths src --merge-install

# No torch: the detector is prepared elsewhere with `roadwitness model`, and mounted at /model.
FROM ros:jazzy-ros-core
RUN apt-get update && apt-get install -y --no-install-recommends alsa-utils libgl1 libglib2.0-0t64 \
    && rm -rf /var/lib/apt/lists/*
COPY --from=build /opt/roadwitness/venv /opt/roadwitness/venv
COPY --from=build /opt/roadwitness/install /opt/roadwitness/install
COPY docker/entrypoint.sh /opt/roadwitness/
ENTRYPOINT ["/opt/roadwitness/entrypoint.sh"]
CMD ["roadwitness", "--help"]
