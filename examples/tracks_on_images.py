#!/usr/bin/env python3
"""Pairs each image with its tracks, and publishes it with their boxes: `ros2 run roadwitness tracks_on_images`.

A result has exactly the stamp of its image, so an exact synchroniser is enough.
"""

import cv2
import rclpy
from cv_bridge import CvBridge
from message_filters import Subscriber, TimeSynchronizer
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node
from roadwitness_msgs.msg import Tracks
from sensor_msgs.msg import CompressedImage, Image


class TracksOnImages(Node):
    def __init__(self) -> None:
        super().__init__("tracks_on_images", namespace="roadwitness")
        self._bridge = CvBridge()
        self._publisher = self.create_publisher(Image, "tracks_on_images", 1)
        # For a camera that does not compress, take Image from camera/left/image_raw, and use imgmsg_to_cv2.
        inputs = [
            Subscriber(self, CompressedImage, "camera/left/image_raw/compressed"),
            Subscriber(self, Tracks, "tracks"),
        ]
        self._synchroniser = TimeSynchronizer(inputs, queue_size=30)
        self._synchroniser.registerCallback(self._draw)

    def _draw(self, image: CompressedImage, tracks: Tracks) -> None:
        pixels = self._bridge.compressed_imgmsg_to_cv2(image)
        for track in tracks.objects:
            left, top, right, bottom = (round(float(edge)) for edge in track.box)
            cv2.rectangle(pixels, (left, top), (right, bottom), (0, 255, 0), 2)
        self._publisher.publish(self._bridge.cv2_to_imgmsg(pixels, header=image.header))


if __name__ == "__main__":
    rclpy.init()
    try:
        rclpy.spin(TracksOnImages())
    except (KeyboardInterrupt, ExternalShutdownException):
        rclpy.try_shutdown()
