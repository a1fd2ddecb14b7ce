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

async function play(client, move) {
  const answer = await client.playMove({ position: { cells: Array(9).fill(0) }, move });
  return answer.state.position.cells.indexOf(1);
}

async function review(client, move) {
  const messages = [];
  const game = { moves: [0, 1, move], boardSize: 15, limits: { maxTimeMs: 50 } };
  for await (const message of client.streamReview(game)) {
    messages.push(message);
  }
  return [messages[0].movesLeft > 0, messages.at(-1).moves.map((judged) => judged.move)];
}

async function outcomeOf(call, move, options) {
  const settings = { baseUrl, httpVersion: "1.1", compressMinBytes: 1, ...options };
  try {
    return await call(createClient(service, createConnectTransport(settings)), move);
  } catch (error) {
    return `${Code[error.code]} ${error.metadata.get("tictactoe-reason")}`;
  }
}

const outcomes = {};
for (const call of [play, review]) {
  outcomes[call.name] = {
    binary: await outcomeOf(call, 4, {}),
    json: await outcomeOf(call, 4, { useBinaryFormat: false }),
    gzip: await outcomeOf(call, 4, { sendCompression: compressionGzip }),
    brotli: await outcomeOf(call, 4, { sendCompression: compressionBrotli }),
    illegal: await outcomeOf(call, 999, {}),
  };
}
console.log(JSON.stringify(outcomes));
