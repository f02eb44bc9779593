"""A sound for the driver when a collision warning starts."""

import io
import shlex
import shutil
import subprocess
import wave
from typing import Any

import numpy as np

from roadwitness.errors import InputError
from roadwitness.graph import topics
from roadwitness.graph.params import Params, number, option
from roadwitness.graph.sink import Sink
from roadwitness.graph.topics import Topic

RATE_HZ = 16_000
BEEPS, BEEP_S = 4, 0.1
PLAYING_S = 5.0


class AlertParams(Params):
    player: str = option("aplay -q", "A command that plays the WAV file on its standard input")
    pitch_hz: float = number(2000.0, "Hz", 200, 6000, "Of the beeps")
    volume: float = number(0.8, "", 0, 1, "Of full scale")


def beeps(pitch_hz: float, volume: float) -> bytes:
    time_s = np.arange(round(2 * BEEPS * BEEP_S * RATE_HZ)) / RATE_HZ
    gate = np.clip(10 * np.sin(np.pi * time_s / BEEP_S), 0, 1)  # Sloped edges do not click.
    file = io.BytesIO()
    with wave.open(file, "wb") as sound:
        sound.setparams((1, 2, RATE_HZ, 0, "NONE", ""))
        sound.writeframes((32767 * volume * gate * np.sin(2 * np.pi * pitch_hz * time_s)).astype(np.int16).tobytes())
    return file.getvalue()


class Alert(Sink[AlertParams]):
    name = "alert"
    params_type = AlertParams
    inputs = (topics.WARNINGS,)

    def __init__(self, params: AlertParams) -> None:
        super().__init__(params)
        try:
            self._command = shlex.split(params.player)
        except ValueError as error:
            raise InputError(f"alert.player: {error}.") from error
        if not self._command or not shutil.which(self._command[0]):
            raise InputError(f"alert.player: `{params.player}` is not installed. aplay is in the package alsa-utils.")
        self._sound = beeps(params.pitch_hz, params.volume)
        self._sounded_ns = 0

    def take(self, topic: Topic[Any], value: Any) -> None:
        # Warnings that start while it sounds would otherwise be played after their time.
        if value.active and abs(value.stamp_ns - self._sounded_ns) > 2e9 * BEEPS * BEEP_S:
            self._sounded_ns = value.stamp_ns
            try:
                subprocess.run(self._command, input=self._sound, capture_output=True, check=True, timeout=PLAYING_S)
                self.warning = ""
            except subprocess.SubprocessError as error:
                self.warning = f"the last alert was not played: {error}"
