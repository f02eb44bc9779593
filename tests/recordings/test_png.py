from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest

from roadwitness.graph.source import DamagedSampleError
from roadwitness.recordings.images import decode
from roadwitness.recordings.png import pool

IMAGES = [np.random.default_rng(n).integers(0, 256, (300 + n, 500, 3), np.uint8) for n in range(12)]
FILES = [cv2.imencode(".png", image)[1].tobytes() for image in IMAGES]


@pytest.fixture
def decoded(monkeypatch):
    monkeypatch.setenv("ROADWITNESS_CORES", "2")
    with ThreadPoolExecutor(6) as workers:
        yield lambda *files: list(workers.map(lambda file: decode(file, "frame.png"), files))


def test_many_threads_each_get_their_own_pixels_from_a_few_processes(decoded):
    assert all(map(np.array_equal, decoded(*FILES), IMAGES))
    assert 1 <= len(pool._idle) <= pool.MAX_PROCESSES


def test_a_cut_file_is_named_and_the_next_is_read(decoded):
    with pytest.raises(DamagedSampleError, match=r"frame\.png is not a complete"):
        decoded(FILES[0][:5000])
    assert np.array_equal(*decoded(FILES[1]), IMAGES[1])


def test_no_frame_is_lost_when_a_decoder_is_killed(decoded):
    decoded(FILES[0])
    for process in pool._idle:
        process._child.kill()
    assert all(map(np.array_equal, decoded(*FILES), IMAGES))


def test_a_decoder_ends_when_its_parent_is_gone(decoded):
    decoded(FILES[0])
    process = pool._idle.pop()
    process._line.close()
    assert process._child.wait(30) == 0
