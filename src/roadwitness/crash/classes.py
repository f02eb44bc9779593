"""Classes of vehicle: a typical size and mass, and the crush stiffness of each face."""

from typing import NamedTuple

from roadwitness.crash.crush import Stiffness

N_M_PER_LB_IN, N_M2_PER_LB_IN2 = 175.127, 6894.76
MODERN_SLOPE_PER_S = 32.0
"""Barrier speed per metre of frontal crush: the mean of NHTSA tests 7504, 7751 and 10146, cars of 2012 to 2018."""


class VehicleClass(NamedTuple):
    mass_kg: float
    length_m: float
    width_m: float
    faces: tuple[Stiffness, ...] = ()
    """Front, rear and side. Without any, the vehicle counts as rigid."""
    dated: bool = True


def _published(*faces: tuple[int, int]) -> tuple[Stiffness, ...]:
    return tuple(Stiffness(a * N_M_PER_LB_IN, b * N_M2_PER_LB_IN2) for a, b in faces)


# CRASH3's A in lb/in and B in lb/in2 (SAE paper 870045), for vehicles of the 1970s and 80s. Where it has no figure for
# a face, that of the car category of like size stands in.
_COMPACT = _published((317, 56), (410, 44), (173, 57))
CLASSES = {
    "car": VehicleClass(1450, 4.4, 1.8, _COMPACT, dated=False),  # Its front follows from MODERN_SLOPE_PER_S.
    "minicar": VehicleClass(1000, 4.05, 1.55, _published((302, 47), (366, 38), (77, 37))),
    "subcompact": VehicleClass(1400, 4.45, 1.7, _published((259, 43), (391, 41), (140, 67))),
    "compact": VehicleClass(1600, 5.0, 1.85, _COMPACT),
    "intermediate": VehicleClass(1950, 5.4, 1.95, _published((356, 34), (357, 13), (143, 50))),
    "full_size": VehicleClass(2200, 5.7, 2.0, _published((325, 37), (297, 70), (177, 47))),
    "front_wheel_drive": VehicleClass(1400, 4.45, 1.7, _published((373, 38), (391, 41), (140, 67))),
    "van": VehicleClass(2000, 4.9, 2.0, _published((383, 126), (300, 55), (177, 47))),
    "pickup": VehicleClass(2000, 5.3, 2.0, _published((480, 50), (346, 25), (177, 47))),
    "truck": VehicleClass(7500, 7.0, 2.4),
    "bus": VehicleClass(13000, 11.0, 2.5),
    "motorcycle": VehicleClass(280, 2.1, 0.8),
    "cyclist": VehicleClass(90, 1.75, 0.6),
    "pedestrian": VehicleClass(75, 0.4, 0.55),
    "animal": VehicleClass(60, 1.0, 0.5),
    "barrier": VehicleClass(1e9, 0.6, 4.0),
}
