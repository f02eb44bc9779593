"""Serving topics to Foxglove and Lichtblick over a WebSocket."""

from collections.abc import Collection, Mapping
from typing import Any

from roadwitness.errors import InputError
from roadwitness.graph import topics
from roadwitness.graph.params import Params, number, option
from roadwitness.graph.sink import Sink
from roadwitness.graph.topics import Topic
from roadwitness.messages.codec import definition, encode
from roadwitness.messages.standard import compressed

BACKLOG = 256


class FoxgloveParams(Params):
    host: str = option("127.0.0.1", "Address to listen on. With any other, whoever reaches it sees the camera")
    port: int = number(8765, "", 1, 65535, "Of the WebSocket")

    @property
    def url(self) -> str:
        return f"ws://{self.host}:{self.port}"


class Socket:
    """A read-only server of CDR messages. `schemas` gives each topic's type and definition."""

    def __init__(self, params: FoxgloveParams, schemas: Mapping[str, tuple[str, str]], *, timed: bool = False) -> None:
        import foxglove
        from foxglove.websocket import Capability, ServerListener

        class Listener(ServerListener):
            def on_subscribe(_, client: Any, channel: Any) -> None:
                self._newcomers.add(channel.topic)

        self._newcomers: set[str] = set()
        self._latched: dict[str, tuple[bytes, int]] = {}
        self._context = foxglove.Context()
        self._channels = {
            name: foxglove.Channel(
                name,
                schema=foxglove.Schema(name=message_type, encoding="ros2msg", data=text.encode()),
                message_encoding="cdr",
                context=self._context,
            )
            for name, (message_type, text) in schemas.items()
        }
        try:
            self.server = foxglove.start_server(
                name="roadwitness",
                host=params.host,
                port=params.port,
                capabilities=[Capability.Time] if timed else [],
                server_listener=Listener(),
                context=self._context,
                message_backlog_size=BACKLOG,
            )
        except RuntimeError as error:
            raise InputError(
                f"Cannot serve Foxglove on {params.url}: {error}. foxglove.port chooses another port."
            ) from error

    def is_watched(self, name: str) -> bool:
        return self._channels[name].has_sinks()

    def send(self, name: str, data: bytes, stamp_ns: int, *, latched: bool = False) -> None:
        if latched:
            self._latched[name] = data, stamp_ns
        self._channels[name].log(data, log_time=stamp_ns)

    def greet(self) -> None:
        """Repeat latched topics for whoever has just subscribed."""
        while self._newcomers:
            if (name := self._newcomers.pop()) in self._latched:
                self.send(name, *self._latched[name])


class Foxglove(Sink[FoxgloveParams]):
    name = "foxglove"
    params_type = FoxgloveParams
    inputs = tuple(topic for topic in topics.TOPICS if topic not in (*topics.OTHER_FORMS, topics.CLOCK))

    def __init__(self, params: FoxgloveParams) -> None:
        super().__init__(params)
        served = (*self.inputs, *topics.UNCOMPRESSED.values())
        self._socket = Socket(params, {t.full_name: (t.message_type, definition(t.message_type)) for t in served})
        self.details["url"] = params.url

    def _is_watched(self, topic: Topic[Any] | None) -> bool:
        return topic is not None and self._socket.is_watched(topic.full_name)

    def wants(self) -> Collection[Topic[Any]]:
        return [
            t
            for t in self.inputs
            if t.qos.latched or self._is_watched(t) or self._is_watched(topics.UNCOMPRESSED.get(t))
        ]

    def take(self, topic: Topic[Any], value: Any) -> None:
        """A camera is served in whichever form is asked for, so one layout suits every camera."""
        for form in (topic, topics.UNCOMPRESSED.get(topic)):
            if form and (form.qos.latched or self._is_watched(form)):
                data = encode(form, compressed(value) if form in topics.UNCOMPRESSED else value)
                self._socket.send(form.full_name, bytes(data), value.stamp_ns, latched=form.qos.latched)

    def tick(self, now_s: float) -> None:
        self._socket.greet()

    def close(self) -> None:
        self._socket.server.stop()
