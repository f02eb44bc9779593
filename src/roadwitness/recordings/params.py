"""What a user can tell the readers."""

from typing import Literal

from roadwitness.graph.params import Params, number, option


class InputParams(Params):
    camera: str = option("", "A bag's left or only image topic, or `none`; empty finds it")
    right_camera: str = option("", "A bag's right image topic, or `none`; empty finds it")
    imu: str = option("", "A bag's Imu topic, or `none`; empty takes the busiest")
    gps: str = option("", "A bag's NavSatFix topic, or `none`; empty takes the busiest")
    velocity: str = option("", "A bag's twist or odometry topic, or `none`; empty finds it")
    logs: str = option("", "Sensor logs for a video or frames, separated by `;`. Empty takes those beside it")
    time_offset_s: float = number(0.0, "s", -1e6, 1e6, "How far into the logs the first frame was taken")
    frame_rate_hz: float = number(10.0, "Hz", 0.1, 1000, "For frames whose names and folder give no time")
    columns: str = option(
        "", "Names and units of a table's columns, as in `lat=Breite; speed=Tempo [km/h]; gz=[deg/s]`"
    )
    date_order: Literal["auto", "dmy", "mdy"] = option("auto", "How to read a date such as 01/02/2024")
    trip: str = option("", "The one trip or driver to read from a table of several")
    imu_axes: str = option("", "A log's axes that point forward, left and up, such as `y,-x,z`; empty estimates them")
