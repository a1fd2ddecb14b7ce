// Plays the served model against the search engine, from the proto alone: the server has the rules.
// Usage: npm ci && node play.js [HOST:PORT]
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

import grpc from "@grpc/grpc-js";
import protoLoader from "@grpc/proto-loader";

const proto = new URL("../../proto/tictactoe_api/v1/move_service.proto", import.meta.url);
const definition = protoLoader.loadSync(fileURLToPath(proto), { enums: String });
const { MoveService } = grpc.loadPackageDefinition(definition).tictactoe_api.v1;

const address = process.argv[2] ?? "localhost:50051";
const client = new MoveService(address, grpc.credentials.createInsecure());
const call = (method, request) =>
  promisify(client[method]).call(client, request, { deadline: Date.now() + 10_000 });

let { state } = await call("PlayMove", { position: { cells: Array(9).fill(0) } });
while (state.status === "GAME_STATUS_IN_PROGRESS") {
  const engine = state.nextPlayer === "PLAYER_X" ? "ENGINE_POLICY" : "ENGINE_SEARCH";
  const answer = await call("ChooseMove", { position: state.position, engine });
  console.log(`${answer.player} plays cell ${answer.move}`);
  state = answer.state;
}
console.log(state.status);
client.close();
