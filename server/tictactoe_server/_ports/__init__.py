"""gRPC and HTTP: bytes, headers and deadlines in, and bytes out. A port knows no game."""
