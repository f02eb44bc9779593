import math
import os
import termios

import numpy as np
import pytest
from devices import Host, Receiver, bursts
from helpers import read

from roadwitness.drivers.gps import GpsDriver, GpsParams, Listener
from roadwitness.graph import topics

CAPTURES = "bu353-glonass gp-320fw-2019-04-06-overflow gr601-w haicom-305N mtk-3301 neo-m8n ublox-lea-5q ublox-neo-m8l"
COLD = b"$GPRMC,,V,,,,,,,,,,N*53\r\n$GPVTG,,,,,,,,,N*30\r\n$GPGGA,,,,,,0,00,99.99,,,,,,*48\r\n"


def places(fixes):
    return [(fix.latitude_deg, fix.longitude_deg) for fix in fixes if math.isfinite(fix.latitude_deg)]


def host_on(path, **params):
    return Host(GpsDriver(GpsParams(device=str(path), **params)))


@pytest.fixture
def capture(shared):
    return lambda name: (shared / f"data/nmea/{name}.log").read_bytes()


@pytest.mark.parametrize("name", CAPTURES.split())
def test_a_capture_through_a_serial_port_gives_the_fixes_of_its_file(shared, capture, tmp_path, name):
    """The file's reader is held to gpsd's decoding elsewhere."""
    data, expected = capture(name), read(shared / f"data/nmea/{name}.log")
    with Receiver(tmp_path / "gps", [], loop=False) as receiver, host_on(receiver.path) as host:
        host.until(lambda: host.driver.details)
        receiver.send(data)
        host.until(lambda: len(places(host.on(topics.FIX))) >= len(expected[topics.FIX]))
    assert places(host.on(topics.FIX)) == places(expected[topics.FIX])
    assert [v.speed_m_s for v in host.on(topics.VELOCITY)] == [v.speed_m_s for v in expected[topics.VELOCITY]]
    assert np.diff([fix.stamp_ns for fix in host.on(topics.FIX)]).min() > 0


def test_sentences_that_arrive_a_byte_at_a_time_are_stamped_when_they_began(capture):
    listener, byte_ns, fixes = Listener(9600, 0), 1_041_666, []
    jitter_ns = [0, 40_000_000, 5_000_000, 80_000_000]
    for second, burst in enumerate(bursts(capture("gr601-w"))[2:6]):
        for n in range(len(burst)):
            arrival_ns = (100 + second) * 10**9 + jitter_ns[second] + (n + 1) * byte_ns
            fixes += [(v, n) for topic, v in listener.hear(burst[n : n + 1], arrival_ns) if topic is topics.FIX]
    assert [fix.stamp_ns / 1e9 for fix, _ in fixes] == pytest.approx([100, 101, 102, 103], abs=0.004)
    assert all(math.isfinite(fix.altitude_m) and n < 200 for fix, n in fixes)  # Not held until the satellites are told.
    assert listener.broken == 0


def test_a_receiver_that_knows_nothing_yet_gives_no_fix_once_a_second():
    listener = Listener(9600, 0)
    published = [item for second in (1, 2, 3) for item in listener.hear(COLD, second * 10**9)]
    assert [(topic, math.isnan(fix.latitude_deg)) for topic, fix in published] == [(topics.FIX, True)] * 3


def test_no_fix_is_a_warning_and_no_error(capture, tmp_path):
    with Receiver(tmp_path / "gps", bursts(capture("ublox-lea-5q"))[1:6], 0.02), host_on(tmp_path / "gps") as host:
        assert not places(host.more(topics.FIX, 3))
        assert (host.driver.warning, host.errors, host.on(topics.VELOCITY)) == ("No fix.", [], [])


def test_it_comes_back_after_unplugging_and_after_silence(capture, tmp_path):
    with Receiver(tmp_path / "gps", bursts(capture("neo-m8n")), 0.02) as receiver, host_on(receiver.path) as host:
        host.more(topics.FIX, 2)
        receiver.unplug()
        assert f"No GPS on {receiver.path}" in host.failure()
        receiver.plug()
        assert places(host.more(topics.FIX, 3))
        host.errors.clear()
        receiver.silent = True
        assert "is silent" in host.failure()
        receiver.silent = False
        assert places(host.more(topics.FIX, 2))


def test_it_finds_the_baud_rate(capture, tmp_path):
    def heard():
        for burst in bursts(capture("neo-m8n")) * 20:
            port = os.open(tmp_path / "gps", os.O_RDONLY | os.O_NOCTTY)
            yield burst if termios.tcgetattr(port)[4] == termios.B38400 else burst.translate(bytes(range(255, -1, -1)))
            os.close(port)

    with Receiver(tmp_path / "gps", heard(), 0.1, loop=False), host_on(tmp_path / "gps") as host:
        assert "at 9600 baud is not NMEA" in host.failure()
        assert places(host.more(topics.FIX, 2))
        assert host.driver.details["baud"] == "38400"
