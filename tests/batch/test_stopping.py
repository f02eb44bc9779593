import signal
from contextlib import suppress

import pytest

from roadwitness.batch.pool import InProcess
from roadwitness.batch.stopping import interruptible


def test_an_interrupt_that_a_library_swallows_still_stops_after_that_job():
    begun = []

    def work(job):
        begun.append(job)
        with suppress(KeyboardInterrupt):
            signal.raise_signal(signal.SIGTERM)

    with pytest.raises(KeyboardInterrupt), interruptible():
        list(InProcess().results(work, [1, 2, 3]))
    assert begun == [1]
    assert list(InProcess().results(abs, [-1, -2])) == [(-1, 1), (-2, 2)]
