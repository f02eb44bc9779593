"""The largest input that is read. Each is well above real use, and is checked before the costly step."""

MAX_IMAGE_PIXELS = 40_000_000  # An 8K frame has 33 million.
MAX_CAMERA_HZ = 2_000
MAX_SENSOR_HZ = 20_000
MAX_FOLDER_DEPTH = 8
MAX_WHOLE_FILE_BYTES = 256_000_000  # For what is read in one piece: an image, a calibration, an info file.
MAX_ARCHIVE_BYTES = 500_000_000_000  # Unpacked.
MAX_ARCHIVE_RATIO = 1_000
MAX_LINE_BYTES = 100_000
