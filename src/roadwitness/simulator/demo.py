"""The drive that `roadwitness demo` shows."""

from roadwitness.simulator.script import EGO_FRONT_M, LANE_M, Actor, Expected, Scenario, Script, Shift, SpeedChange

CRUISE_M_S = 11.0


def demo_scenario() -> Scenario:
    """A pedestrian crosses, then the car ahead brakes for a red light, then the driver swerves on an empty road."""
    ego = Script(
        speed_m_s=CRUISE_M_S,
        changes=(
            SpeedChange(7.0, 0.0, 5.2),
            SpeedChange(10.5, CRUISE_M_S, 1.9),
            SpeedChange(21.4, 0.0, 4.8),
            SpeedChange(25.6, CRUISE_M_S, 1.9),
        ),
        shifts=(Shift(32.5, 1.5, 1.3), Shift(34.0, 1.5, -1.3)),
    )
    crossing_m = ego.along_at(10.0) + EGO_FRONT_M + 2.5
    stop_m = ego.along_at(25.0) + EGO_FRONT_M
    lead_moves = (SpeedChange(11.0, 9.5, 1.5), SpeedChange(20.2, 0.0, 4.6), SpeedChange(24.8, 22.0, 3.0))
    lead_travel_m = Script(changes=lead_moves).along_at(24.0)
    pulling_out = (Shift(13.0, 3.5, 2.9),)
    actors = (
        Actor("pedestrian", Script(crossing_m, -4.4, shifts=(Shift(5.4, 7.2, 10.8, steady=True),)), 90, (40, 50, 190)),
        Actor("car", Script(stop_m + 5.0 - lead_travel_m, -2.9, 0.0, lead_moves, pulling_out), colour=(150, 95, 45)),
        Actor(
            "traffic_light",
            Script(stop_m + 14.0, -2.8),
            phases=((0, "green"), (17.6, "yellow"), (19.6, "red"), (24.4, "green")),
        ),
        Actor("car", Script(28.0, -2.95), colour=(190, 190, 190)),
        Actor("car", Script(41.0, -3.0), colour=(70, 110, 60)),
        Actor("car", Script(75.0, LANE_M, -10.0), 180, (60, 170, 210)),
    )
    expected = (
        Expected("abrupt_stop", 7.0, ("pedestrian_crossing",)),
        Expected("abrupt_stop", 21.4, ("red_light", "lead_braking")),
        Expected("swerving", 32.5),
    )
    return Scenario("demo", 38.0, ego, actors, expected=expected)
