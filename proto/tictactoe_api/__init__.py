"""The service's contract: the generated stubs in `v1`, and what both ends must agree on."""

SERVICE_NAME = "tictactoe_api.v1.MoveService"
ERROR_DOMAIN = "tictactoe_api.v1"
REASON_KEY = "tictactoe-reason"

MAX_MESSAGE_BYTES = 2 << 20
MAX_BATCH_BOARDS = 8192

__all__ = ["ERROR_DOMAIN", "MAX_BATCH_BOARDS", "MAX_MESSAGE_BYTES", "REASON_KEY", "SERVICE_NAME"]
