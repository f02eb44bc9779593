"""Publishing on DDS."""

from collections.abc import Iterable, Iterator, Mapping
from threading import Event
from time import monotonic
from typing import Any

from roadwitness.graph.topics import UNCOMPRESSED, Topic
from roadwitness.messages.codec import encode, wire_form
from roadwitness.ros.node import MemberNode, message_class, qos_profile

POLL_S, SETTLED_S, LONGEST_WAIT_S = 0.2, 2.0, 60.0
ANNOUNCED_S = 3.2  # Fast DDS announces itself every 3 s, and a subscriber that was there first may be found only then.


class Outlet:
    """One node's publishers. A value is encoded only if somebody subscribes.

    A camera is advertised only in the form that it turns out to have, because subscribers choose by that.
    """

    def __init__(self, node: MemberNode, outputs: Iterable[Topic[Any]]) -> None:
        self._node = node
        self._publishers: dict[Topic[Any], Any] = {}
        for topic in outputs:
            if topic not in UNCOMPRESSED:
                self.advertise(topic)

    def advertise(self, topic: Topic[Any]) -> Any:
        if topic not in self._publishers:
            self._publishers[topic] = self._node.create_publisher(
                message_class(topic.message_type), self._node.name_of(topic), qos_profile(topic)
            )
        return self._publishers[topic]

    def has_subscribers(self, topic: Topic[Any]) -> bool:
        return topic in self._publishers and self._publishers[topic].get_subscription_count() > 0

    def await_listeners(self, signs: Mapping[str, Topic[Any]], stopping: Event) -> Iterator[list[str]]:
        """Wait until each of `signs` has a publisher, and discovery has nothing new to tell. Yields the missing."""
        node, names = self._node, list(map(self._node.name_of, signs.values()))
        started_s = changed_s = whole_s = monotonic()
        seen: object = None
        while monotonic() - started_s < LONGEST_WAIT_S and not stopping.wait(POLL_S):
            counts = [(node.count_publishers(name), node.count_subscribers(name)) for name in names]
            state = (
                counts,
                [each.get_subscription_count() for each in self._publishers.values()],
                len(node.get_node_names()),
            )
            yield (missing := [key for key, (publishers, _) in zip(signs, counts, strict=True) if not publishers])
            whole_s = monotonic() if missing else whole_s
            if state != seen or missing:
                seen, changed_s = state, monotonic()
            elif monotonic() > max(changed_s + SETTLED_S, whole_s + ANNOUNCED_S):
                return

    def send(self, topic: Topic[Any], value: Any) -> None:
        publisher = self.advertise(topic := wire_form(topic, value))
        if topic.qos.latched or publisher.get_subscription_count():
            publisher.publish(bytes(encode(topic, value)))
