// Decodes an MCAP file or a socket with Foxglove's own libraries, and prints a line for each topic's first message.
import { readFileSync } from "node:fs";
import rosmsg from "@foxglove/rosmsg";
import serialization from "@foxglove/rosmsg2-serialization";
import protocol from "@foxglove/ws-protocol";
import { McapStreamReader } from "@mcap/core";
import WebSocket from "ws";

function decoder(topic, schema) {
  const reader = new serialization.MessageReader(rosmsg.parse(schema, { ros2: true }));
  let first = true;
  return (data) => {
    const message = reader.readMessage(data);
    if (reader.lastReadHadTrailingBytes?.()) throw new Error(`${topic} has bytes left over`);
    if (first) {
      const brief = (_, value) => (ArrayBuffer.isView(value) ? value.length : typeof value === "bigint" ? `${value}` : value);
      console.log(JSON.stringify({ topic, message }, brief));
    }
    first = false;
  };
}

const [source] = process.argv.slice(2);
const decoders = new Map();
if (source.startsWith("ws://")) {
  const client = new protocol.FoxgloveClient({ ws: new WebSocket(source, ["foxglove.sdk.v1"]) });
  // The SDK's subprotocol is this library's under a newer name.
  protocol.FoxgloveClient.SUPPORTED_SUBPROTOCOL = "foxglove.sdk.v1";
  client.on("error", (error) => {
    throw error;
  });
  client.on("advertise", (channels) => channels.forEach((c) => decoders.set(client.subscribe(c.id), decoder(c.topic, c.schema))));
  client.on("message", ({ subscriptionId, data }) => decoders.get(subscriptionId)(data));
} else {
  const reader = new McapStreamReader();
  const schemas = new Map();
  reader.append(readFileSync(source));
  for (let record; (record = reader.nextRecord()); ) {
    if (record.type === "Schema") schemas.set(record.id, new TextDecoder().decode(record.data));
    if (record.type === "Channel") decoders.set(record.id, decoder(record.topic, schemas.get(record.schemaId)));
    if (record.type === "Message") decoders.get(record.channelId)(record.data);
  }
}
