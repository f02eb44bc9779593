"""Keeping DDS on this machine."""

import os
from pathlib import Path

from roadwitness.pipeline.nodes import LiveParams

LOOPBACK_PROFILE = Path(__file__).with_name("loopback.xml")
CYCLONE_LOOPBACK = (
    "<General><Interfaces><NetworkInterface address='127.0.0.1'/></Interfaces><AllowMulticast>false</AllowMulticast>"
    "</General><Discovery><ParticipantIndex>auto</ParticipantIndex><MaxAutoParticipantIndex>64</MaxAutoParticipantIndex>"
    "<Peers><Peer address='127.0.0.1'/></Peers></Discovery>"
)
FAST_DDS_2 = ("humble", "iron", "jazzy")
REACHING_OUT = ("ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER", "ROS_LOCALHOST_ONLY", "FASTDDS_BUILTIN_TRANSPORTS")


def confined(live: LiveParams) -> dict[str, str]:
    """The environment in which to start ROS.

    What is there is overruled, because sourcing ROS sets the discovery range to SUBNET without the user's asking.
    The range LOCALHOST is not enough: with it Fast DDS still listens on every interface, and answers whoever calls.
    """
    if live.network == "open":
        return dict(os.environ)
    kept = {name: value for name, value in os.environ.items() if name not in REACHING_OUT}
    if (os.environ.get("ROS_DISTRO") or "jazzy") not in FAST_DDS_2:  # It would reject the profile, and stay open.
        return kept | {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST"}
    return kept | {
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "SYSTEM_DEFAULT",
        "FASTRTPS_DEFAULT_PROFILES_FILE": str(LOOPBACK_PROFILE),
        "CYCLONEDDS_URI": CYCLONE_LOOPBACK,
    }


def confine(live: LiveParams) -> None:
    """This process, before it starts ROS."""
    environment = confined(live)
    for name in os.environ.keys() - environment.keys():
        del os.environ[name]
    os.environ.update(environment)
