"""Subscribing on DDS, in whatever way the publisher allows."""

from collections.abc import Callable
from functools import partial
from typing import Any

from rclpy.qos import ReliabilityPolicy

from roadwitness.graph.topics import OTHER_FORMS, Topic
from roadwitness.ros.node import MemberNode, message_class, qos_profile

LATCHED_DEPTH = 100  # Each publisher of /tf_static has its own last message.
VIDEO_TRANSPORTS = ("ffmpeg", "foxglove", "compressed_video", "h264", "theora", "zstd")


class Intake:
    """One input of a process.

    It is reliable, because best effort loses large images, until a publisher turns out not to be: those two do not
    connect, and nothing says so. Of a camera that is published both raw and compressed, it keeps the raw.
    """

    def __init__(self, node: MemberNode, topic: Topic[Any], receive: Callable[[Topic[Any], bytes], None]) -> None:
        self.node, self.problem = node, ""
        forms = [form for form, taken_as in OTHER_FORMS.items() if taken_as is topic]
        self._names = {form: node.name_of(form) for form in (*forms, topic)}
        self._receive = receive
        self._subscriptions: dict[Topic[Any], tuple[bool, Any]] = {}

    def adapt(self, *, wanted: bool) -> None:
        """Call it now and then: publishers come and go."""
        reliable = self._offers() if wanted else {}
        for form, (was_reliable, subscription) in list(self._subscriptions.items()):
            if reliable.get(form) != was_reliable:
                self.node.destroy_subscription(subscription)
                del self._subscriptions[form]
        for form in reliable.keys() - self._subscriptions.keys():
            profile = qos_profile(form, reliable=reliable[form], depth=LATCHED_DEPTH * form.qos.latched)
            receive = partial(self._receive, form)
            self._subscriptions[form] = (
                reliable[form],
                self.node.create_subscription(
                    message_class(form.message_type), self._names[form], receive, profile, raw=True
                ),
            )

    def _offers(self) -> dict[Topic[Any], bool]:
        """The forms to subscribe to, and for each whether it can be had reliably. Without a publisher, all of them."""
        others = []
        for form, name in self._names.items():
            offers = self.node.get_publishers_info_by_topic(name)
            if policies := {offer.qos_profile.reliability for offer in offers if offer.topic_type == form.message_type}:
                self.problem = ""
                return {form: ReliabilityPolicy.BEST_EFFORT not in policies}
            others += [(name, offer.topic_type, form) for offer in offers]
            if form.bulky and form in OTHER_FORMS:
                others += [
                    (video, offer.topic_type, form)
                    for video in (f"{name}/{transport}" for transport in VIDEO_TRANSPORTS)
                    for offer in self.node.get_publishers_info_by_topic(video)
                ]
        self.problem = "".join(
            f"cannot decode {name}, a {given}; it takes {form.message_type}" for name, given, form in others[:1]
        )
        return dict.fromkeys(self._names, True)
