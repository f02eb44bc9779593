"""The program behind every executable: one or more nodes in one process."""

import argparse
import atexit
import os
import signal
import sys
import traceback
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from threading import Event, Thread
from typing import NoReturn

from roadwitness.errors import InputError, printable
from roadwitness.live.requirements import require_ros
from roadwitness.process import prepare_process, spare_memory


def main(arguments: Sequence[str]) -> NoReturn:
    prepare_process()
    try:
        leave(run_nodes(arguments))
    except KeyboardInterrupt:  # While it was starting.
        leave(0)
    except InputError as error:
        print(f"roadwitness: {printable(str(error))}", file=sys.stderr)
        leave(2)
    except Exception:
        traceback.print_exc()
        leave(1)


def leave(status: int) -> NoReturn:
    """Without the libraries' destructors, which can hang on their own threads, or on one that is stuck in a device."""
    atexit._run_exitfuncs()
    with suppress(OSError):
        sys.stdout.flush()
        sys.stderr.flush()
    os._exit(status)


def run_nodes(arguments: Sequence[str]) -> int:
    from roadwitness.live.network import confine
    from roadwitness.live.plan import Choices
    from roadwitness.pipeline.nodes import NODES, LiveParams
    from roadwitness.pipeline.settings import section

    parser = argparse.ArgumentParser(prog="ros2 run roadwitness graph", epilog="ROS's own options follow --ros-args.")
    parser.add_argument("nodes", nargs="+", choices=NODES, metavar="NODE", help=", ".join(NODES))
    parser.add_argument("--config", type=Path, action="append", default=[], help="A parameter file")
    parser.add_argument("--set", action="append", default=[], metavar="NODE.NAME=VALUE", help="Set a parameter")
    parser.add_argument("--until-stdin-closes", action="store_true", help="End with the parent that holds it open")
    own = arguments.index("--ros-args") if "--ros-args" in arguments else len(arguments)
    options = parser.parse_args(arguments[:own])
    settings = Choices(tuple(options.config), tuple(options.set)).settings
    live = section(settings, LiveParams)
    require_ros()
    confine(live)
    spare_memory()

    stopping = Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stopping.set())
    if options.until_stdin_closes:
        Thread(target=_await_end_of_stdin, args=(stopping,), daemon=True).start()
    from roadwitness.ros.host import run_host

    return run_host([name for name in NODES if name in options.nodes], settings, live, arguments[own:], stopping)


def _await_end_of_stdin(stopping: Event) -> None:
    os.read(0, 1)
    stopping.set()
