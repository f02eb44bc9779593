"""The stage that scores each finished minute against a fitted model."""

import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from roadwitness.fleet import reasons
from roadwitness.fleet.model import FleetModel, labels, rows_of
from roadwitness.fleet.samples import Samples
from roadwitness.fleet.seconds import REACH_S, SEGMENT_S, each_second, since
from roadwitness.fleet.statistics import describe
from roadwitness.graph import topics
from roadwitness.graph.params import Params, option
from roadwitness.graph.stage import Input, Stage, Timing
from roadwitness.graph.topics import Published
from roadwitness.values import SECOND_NS, nanoseconds
from roadwitness.values.fleet import ABNORMAL, NO_MODEL, NORMAL, DrivingMinute, Trace
from roadwitness.values.sensors import Fix, Velocity

SEGMENT_NS, REACH_NS = nanoseconds(SEGMENT_S), nanoseconds(REACH_S)
WITHOUT_MODEL = "Minutes are not scored, because there is no fleet model. `roadwitness fleet` fits one for fleet.model."


class MonitorParams(Params):
    model: str = option("", "The `model.json` that `roadwitness fleet` wrote; without one, no minute is scored")


class Monitor(Stage[MonitorParams]):
    """Minutes count from the first sample, as in `roadwitness fleet`, and get the same scores."""

    name = "fleet"
    params_type = MonitorParams
    inputs = (Input(topics.FIX, "on_sample", Timing.UNAWAITED), Input(topics.VELOCITY, "on_sample", Timing.UNAWAITED))
    outputs = (topics.MINUTES,)

    def __init__(self, params: MonitorParams) -> None:
        self._model = FleetModel.load(Path(params.model).expanduser()) if params.model else None
        self._said_no_model = False
        super().__init__(params)

    def reset(self) -> None:
        self._samples = Samples()
        self._start_ns: int | None = None
        self._last_ns = 0

    def on_sample(self, value: Fix | Velocity) -> Iterator[Published]:
        if self._said_no_model or (isinstance(value, Fix) and math.isnan(value.latitude_deg)):
            return
        if self._start_ns is None:
            self._start_ns = value.stamp_ns
        self._last_ns = max(self._last_ns, value.stamp_ns)
        self._samples.add(value)
        yield from self._minutes_before(self._last_ns - SEGMENT_NS - REACH_NS)

    def flush(self) -> Iterator[Published]:
        if self._model:
            yield from self._minutes_before(self._last_ns)

    def _minutes_before(self, limit_ns: int) -> Iterator[Published]:
        """Those that start by then. A minute without a sample is passed over."""
        while self._start_ns is not None and (start_ns := self._start_ns) <= limit_ns:
            if not self._model:
                self._said_no_model = True
                yield (
                    topics.MINUTES,
                    DrivingMinute(self._last_ns, start_ns, start_ns + SEGMENT_NS, NO_MODEL, math.nan, WITHOUT_MODEL),
                )
                return
            trace = self._samples.trace()
            trace = trace._replace(time_s=since(trace.time_s, start_ns / SECOND_NS))
            trace = trace.rows(np.argsort(trace.time_s, kind="stable"))
            minutes = trace.time_s // SEGMENT_S
            if (minutes == 0).any():
                yield topics.MINUTES, self._scored(self._model, trace, start_ns)
            self._start_ns += SEGMENT_NS * int(min(minutes[minutes > 0], default=1))
            self._samples.forget_before((self._start_ns - REACH_NS) / SECOND_NS)

    def _scored(self, model: FleetModel, trace: Trace, start_ns: int) -> DrivingMinute:
        seconds = each_second(trace, np.zeros(1))
        minute = describe(seconds)
        values = model.abnormality(minute, model.points(rows_of(model.method, seconds, minute)))
        abnormality, label = float(values[0]), labels(values, model.segment_threshold)[0]
        if label == ABNORMAL:
            shared = reasons.parts(minute.features)[0]
            text = reasons.of_segment(model, abnormality, minute.speed_m_s[0], shared, minute.evidence[0])
        else:
            text = "" if label == NORMAL else reasons.too_little(minute.moving_s[0])
        end_ns = min(start_ns + SEGMENT_NS, self._last_ns)
        return DrivingMinute(self._last_ns, start_ns, end_ns, label, abnormality, text)
