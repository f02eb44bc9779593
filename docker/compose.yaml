# MODEL=/path/to/model docker compose -f docker/compose.yaml up pi_dashcam
x-roadwitness: &roadwitness
  build: {context: .., dockerfile: docker/Dockerfile}
  image: roadwitness
  network_mode: host  # DDS and Foxglove then stay on the host's loopback.
  stop_grace_period: 20s

x-vehicle: &vehicle
  <<: *roadwitness
  restart: unless-stopped
  # A sensor that is plugged in again gets a new device node, which `devices:` would miss.
  device_cgroup_rules: ["c 81:* rwm", "c 89:* rwm", "c 116:* rwm", "c 166:* rwm", "c 188:* rwm", "c 204:* rwm", "c 4:64 rwm"]
  volumes:
    - /dev:/dev
    - ${MODEL:?the folder from roadwitness model}:/model:ro
    - ${CONFIG:-/etc/roadwitness}:/etc/roadwitness:ro
    - ${RECORDINGS:-/var/lib/roadwitness}:/root/.local/share/roadwitness

services:
  pi_dashcam:  # With a USB camera: the image has no rpicam-vid for a CSI one.
    <<: *vehicle
    profiles: [pi_dashcam]
    command: roadwitness live ${PROFILE:-pi_dashcam} --model /model --set camera.source=${CAMERA:-/dev/video0}
  stereo_rig:
    <<: *vehicle
    profiles: [stereo_rig]
    command: roadwitness live ${PROFILE:-stereo_rig} --model /model
  replay:
    <<: *roadwitness
    profiles: [replay]
    volumes:
      - ${MODEL:?the folder from roadwitness model}:/model:ro
      - ${DATA:-../bags}:/data:ro
    command: [roadwitness, live, stereo_rig, --model, /model, --loop, --replay, "/data/${INPUT:-sample}"]
