from threading import Event

import pytest
from dds import free_port
from helpers import at

from roadwitness.errors import InputError
from roadwitness.graph import topics
from roadwitness.live.viewer import Viewer
from roadwitness.messages.codec import encode
from roadwitness.recordings.recorder.part import Part
from roadwitness.values.sensors import Velocity
from roadwitness.views.foxglove import FoxgloveParams


def test_the_files_of_a_split_bag_play_by_their_numbers(tmp_path):
    """ROS's recorder does not pad them, so by the alphabet 10 would come first."""
    for number in (8, 9, 10):
        part = Part(tmp_path / f"drive_{number}.mcap")
        part.write(topics.VELOCITY, at(number), bytes(encode(topics.VELOCITY, Velocity(at(number), 3.0))))
        part.close()
    params, stopped = FoxgloveParams(port=free_port()), Event()
    stopped.set()
    Viewer(tmp_path, params, start_s=1.5).serve(1, stopped)
    with pytest.raises(InputError, match="past the end"):
        Viewer(tmp_path, params, start_s=2.5)
