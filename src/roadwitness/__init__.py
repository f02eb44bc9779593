"""What is around the vehicle, what is likely to hit it, and why the driving just changed."""

import os

__version__ = "0.4.0"

# These libraries report usage by default, some on import, so this has to come before any of them.
os.environ.update(
    HF_HUB_DISABLE_TELEMETRY="1",
    OPENVINO_TELEMETRY_OPTOUT="1",
    ORT_DISABLE_TELEMETRY="1",
    YOLO_AUTOINSTALL="0",
    YOLO_OFFLINE="1",
)
