"""Drawings as the standard messages that viewers show."""

import math
from functools import lru_cache
from typing import Any

import numpy as np

from roadwitness.messages.typestore import header, ros
from roadwitness.values.drawings import CLOUD_POINT, Cloud, Colour, Overlay, Shape, Shapes, Text, Trail
from roadwitness.values.sensors import BASE_FRAME, LEFT_FRAME, ODOMETRY_FRAME

Marker, ImageMarker = ros("visualization_msgs/Marker"), ros("visualization_msgs/ImageMarker")
Point = ros("geometry_msgs/Point")
KINDS = {"box": Marker.CUBE, "text": Marker.TEXT_VIEW_FACING, "lines": Marker.LINE_LIST, "arrow": Marker.ARROW}
FOREVER = ros("builtin_interfaces/Duration")(0, 0)
NO_BYTES = np.zeros(0, np.uint8)
NO_TEXTURE = ros("sensor_msgs/CompressedImage")(header(0, ""), "", NO_BYTES)
NO_MESH = ros("visualization_msgs/MeshFile")("", NO_BYTES)
CLEAR = Shape("box", -1, (0.0, 0.0, 0.0, 0.0), (1.0, 1.0, 1.0))


@lru_cache(maxsize=256)
def _colour(colour: Colour) -> Any:
    return ros("std_msgs/ColorRGBA")(*colour)


def _marker(stamped: Any, shape: Shape, action: int) -> Any:
    turn = ros("geometry_msgs/Quaternion")(0.0, 0.0, math.sin(shape.yaw_rad / 2), math.cos(shape.yaw_rad / 2))
    return Marker(
        header=stamped,
        ns=shape.kind if action == Marker.ADD else "",
        id=shape.number,
        type=KINDS[shape.kind],
        action=action,
        pose=ros("geometry_msgs/Pose")(Point(*shape.position_m), turn),
        scale=ros("geometry_msgs/Vector3")(*shape.scale_m),
        color=_colour(shape.colour),
        lifetime=FOREVER,
        frame_locked=False,
        points=[Point(*point) for point in shape.points_m],
        colors=list(map(_colour, shape.colours)),
        texture_resource="",
        texture=NO_TEXTURE,
        uv_coordinates=[],
        text=shape.text,
        mesh_resource="",
        mesh_file=NO_MESH,
        mesh_use_embedded_materials=False,
    )


def marker_array(value: Shapes) -> Any:
    stamped = header(value.stamp_ns, BASE_FRAME)
    markers = [_marker(stamped, shape, Marker.ADD) for shape in value.shapes]
    return ros("visualization_msgs/MarkerArray")([_marker(stamped, CLEAR, Marker.DELETEALL), *markers])


def image_marker(value: Overlay) -> Any:
    return ImageMarker(
        header=header(value.stamp_ns, LEFT_FRAME),
        ns="tracks",
        id=0,
        type=ImageMarker.LINE_LIST,
        action=ImageMarker.ADD,
        position=Point(0.0, 0.0, 0.0),
        scale=2.0,
        outline_color=_colour((1.0, 1.0, 1.0, 1.0)),
        filled=0,
        fill_color=_colour(CLEAR.colour),
        lifetime=FOREVER,
        points=[Point(x, y, 0.0) for x, y in value.points_px],
        outline_colors=list(map(_colour, value.colours)),
    )


def point_cloud(value: Cloud) -> Any:
    field = ros("sensor_msgs/PointField")
    # Viewers expect the colour's four bytes to be declared as one float.
    fields = [field(name, 4 * place, field.FLOAT32, 1) for place, name in enumerate(("x", "y", "z", "rgb"))]
    data, step = value.points.view(np.uint8), CLOUD_POINT.itemsize
    stamped = header(value.stamp_ns, value.frame_id)
    return ros("sensor_msgs/PointCloud2")(stamped, 1, len(value.points), fields, False, step, data.size, data, True)


def path(value: Trail) -> Any:
    stamped, level = header(value.stamp_ns, ODOMETRY_FRAME), ros("geometry_msgs/Quaternion")(0.0, 0.0, 0.0, 1.0)
    poses = (ros("geometry_msgs/Pose")(Point(x, y, 0.0), level) for x, y in value.points_m)
    return ros("nav_msgs/Path")(stamped, [ros("geometry_msgs/PoseStamped")(stamped, pose) for pose in poses])


def string(value: Text) -> Any:
    return ros("std_msgs/String")(value.text)
