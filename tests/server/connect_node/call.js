// Calls the server with the real Connect client, and prints what came of each call.
// Usage: node call.js URL DESCRIPTOR_SET
import { readFileSync } from "node:fs";

import { createFileRegistry, fromBinary } from "@bufbuild/protobuf";
import { FileDescriptorSetSchema } from "@bufbuild/protobuf/wkt";
import { Code, createClient } from "@connectrpc/connect";
import {
  compressionBrotli,
  compressionGzip,
  createConnectTransport,
} from "@connectrpc/connect-node";

const [baseUrl, descriptors] = process.argv.slice(2);
const registry = createFileRegistry(fromBinary(FileDescriptorSetSchema, readFileSync(descriptors)));
const service = registry.getService("tictactoe_api.v1.MoveService");

async function play(move, options) {
  const settings = { baseUrl, httpVersion: "1.1", compressMinBytes: 1, ...options };
  const client = createClient(service, createConnectTransport(settings));
  try {
    const answer = await client.playMove({ position: { cells: Array(9).fill(0) }, move });
    return answer.state.position.cells.indexOf(1);
  } catch (error) {
    return `${Code[error.code]} ${error.metadata.get("tictactoe-reason")}`;
  }
}

const outcomes = {
  binary: await play(4, {}),
  json: await play(4, { useBinaryFormat: false }),
  gzip: await play(4, { sendCompression: compressionGzip }),
  brotli: await play(4, { sendCompression: compressionBrotli }),
  illegal: await play(9, {}),
};
console.log(JSON.stringify(outcomes));
