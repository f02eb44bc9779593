"""The scene stage: the micro-events of each frame."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Literal

from roadwitness.context.road_users import RoadUsers
from roadwitness.context.signals import Signals
from roadwitness.graph import topics
from roadwitness.graph.params import Params, option
from roadwitness.graph.stage import Input, Stage
from roadwitness.graph.topics import Published
from roadwitness.values import SECOND_NS
from roadwitness.values.driving import Factor, Neighbour, Scene
from roadwitness.values.objects import VEHICLES, Risks, Tracks

ROAD_TIME_S = 10.0
ROAD_BELIEVED = 0.35
HIGHWAY_M_S = 23.0
RESIDENTIAL_M_S = 12.0
BAD_WEATHER = ("rain", "snow", "fog")


class SceneParams(Params):
    weather: Literal["unknown", "clear", "overcast", "rain", "snow", "fog"] = option("unknown", "When it is known")
    road_type: Literal["unknown", "highway", "city_street", "residential"] = option(
        "unknown", "When it is known; otherwise judged from speed and what is around"
    )


class SceneStage(Stage[SceneParams]):
    name = "scene"
    params_type = SceneParams
    inputs = (Input(topics.RISKS, "on_risks", companions=(topics.TRACKS,)),)
    outputs = (topics.SCENE,)

    def reset(self) -> None:
        self._road_users, self._signals = RoadUsers(), Signals()
        self._road_belief = dict.fromkeys(("highway", "city_street", "residential"), 0.0)
        self._stamp_ns: int | None = None

    def on_risks(self, risks: Risks, tracks: Tracks | None) -> Iterator[Published]:
        if tracks is None:
            return
        now_ns, view, given = tracks.stamp_ns, tracks.view, self.params
        neighbours, factors = self._road_users.read(tracks, risks.objects)
        light, signals = self._signals.read(tracks)
        factors += signals

        road_type, road_signal = given.road_type, "setting"
        if road_type == "unknown":
            road_type, road_signal = self._judge_road(tracks, neighbours, light), "camera"  # type: ignore[assignment]
        if road_type != "unknown":
            factors.append(Factor("road_type", 0.5, now_ns, road_signal, detail=road_type))
        if given.weather != "unknown":
            view = replace(view, weather=given.weather)
        if view.weather in BAD_WEATHER:
            factors.append(Factor("weather", 1.0, now_ns, "setting", detail=view.weather))
        if view.state == "hazy" or view.lighting == "night":
            factors.append(
                Factor("low_visibility", 1.0, now_ns, "camera", detail="haze" if view.state == "hazy" else "night")
            )
        probability = max(
            (risk.collision_probability for risk in risks.objects), default=0.0 if view.usable else math.nan
        )
        yield topics.SCENE, Scene(now_ns, view, road_type, light, probability, tuple(neighbours), tuple(factors))

    def _judge_road(self, tracks: Tracks, neighbours: list[Neighbour], light: str) -> str:
        """The kind of road that the last several seconds have most often looked like."""
        parked = sum(item.role == "stationary" and item.label in VEHICLES for item in neighbours)
        people = sum(item.label in ("pedestrian", "cyclist") for item in neighbours)
        looks_like = {
            "highway": tracks.ego_speed_m_s > HIGHWAY_M_S,
            "city_street": light != "unknown" or people > 1,
            "residential": tracks.ego_speed_m_s < RESIDENTIAL_M_S and parked > 1 and light == "unknown",
        }
        elapsed_s = 0.0 if self._stamp_ns is None else (tracks.stamp_ns - self._stamp_ns) / SECOND_NS
        self._stamp_ns = tracks.stamp_ns
        for name, belief in self._road_belief.items():
            self._road_belief[name] += (looks_like[name] - belief) * -math.expm1(-elapsed_s / ROAD_TIME_S)
        best = max(self._road_belief, key=self._road_belief.__getitem__)
        return best if self._road_belief[best] > ROAD_BELIEVED else "unknown"
