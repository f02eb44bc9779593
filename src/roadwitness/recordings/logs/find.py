"""Recognising a log by what it holds."""

from roadwitness.recordings.files import Place, read_head, suffix
from roadwitness.recordings.logs.bdd_info import is_info, open_info
from roadwitness.recordings.logs.log import Log
from roadwitness.recordings.params import InputParams

LOG_SUFFIXES = (".csv", ".tsv", ".txt", ".log", ".nmea", ".nma", ".ubx", ".gps", ".gpx", ".json")


def open_log(place: Place, params: InputParams) -> Log | None:
    """None when the file is no sensor log. Each parser is imported when needed, because some take a while."""
    head = read_head(place)
    if is_info(head):
        return open_info(place)
    if b"<gpx" in head.replace(b"\0", b"").lower() or suffix(place) == ".gpx":
        from roadwitness.recordings.logs.gpx import open_gpx

        return open_gpx(place)
    if suffix(place) == ".json":
        return None
    if b"$" in head or b"\xb5\x62" in head:
        from roadwitness.recordings.logs.nmea import is_nmea, open_nmea

        if is_nmea(head):
            return open_nmea(place)
    from roadwitness.recordings.logs.table.reader import open_table

    return open_table(place, params)
