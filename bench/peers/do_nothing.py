"""The ceiling for one call: a grpcio server that parses the request and returns an empty reply."""

import sys
from concurrent.futures import ThreadPoolExecutor

import grpc

from tictactoe_api.v1 import move_service_pb2 as pb
from tictactoe_api.v1 import move_service_pb2_grpc as rpc


class DoNothing(rpc.MoveServiceServicer):
    def ChooseMove(self, request: pb.ChooseMoveRequest, context: object) -> pb.ChooseMoveResponse:  # noqa: N802
        return pb.ChooseMoveResponse()


if __name__ == "__main__":
    port, threads = sys.argv[1:]
    server = grpc.server(ThreadPoolExecutor(int(threads)))
    rpc.add_MoveServiceServicer_to_server(DoNothing(), server)
    server.add_insecure_port(f"127.0.0.1:{port}")
    server.start()
    server.wait_for_termination()
