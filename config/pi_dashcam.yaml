# A Raspberry Pi behind the windscreen: one camera, an MPU-9250 on I2C and a NEO-6M on the serial port.
# Only what differs from the defaults in docs/reference.md.
/**/live:
  ros__parameters:
    drivers: camera imu gps mounts
    record: true
/**/camera:
  ros__parameters:
    source: csi  # /dev/video0 for a USB camera
    width: 1280
    height: 720
/**/mounts:
  ros__parameters:  # A typical car's. Measure your own.
    camera_height_m: 1.3
    camera_forward_m: 1.9
/**/detector:
  ros__parameters:
    input_kilopixels: 150
    backend: onnxruntime  # It takes half of OpenVINO's memory.
/**/risk:
  ros__parameters:
    latency_s: 0.3  # Assumed, not measured on a Pi. Set it to the latency_ms that /diagnostics gives for risk.
/**/depth:
  ros__parameters:
    stereo: false
