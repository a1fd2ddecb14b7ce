"""All that a server reads from files and variables, before it takes a port."""

from tictactoe_server._calls.tokens import Tokens
from tictactoe_server._calls.tracing import tracing_from_environment
from tictactoe_server._capture import folder
from tictactoe_server._chores import Chores
from tictactoe_server._models.store import ModelStore
from tictactoe_server._ports.tls import load_tls
from tictactoe_server._settings import Settings

TOKEN_WATCHER = "tokens"


class Sources:
    """It starts neither gRPC nor a thread, so a worker can be forked with it as it stands."""

    def __init__(self, settings: Settings) -> None:
        self.tls = load_tls(settings)
        self.tokens = Tokens(settings.token_file) if settings.token_file else None
        self.tracing = tracing_from_environment()
        self.store = ModelStore(settings)
        if settings.capture:
            folder.prepare(settings.capture)
        self._poll_seconds = settings.poll_seconds

    def watch(self, chores: Chores) -> None:
        chores.repeat("models", self._poll_seconds, self.store.refresh)
        self.watch_tokens(chores)

    def watch_tokens(self, chores: Chores) -> None:
        if self.tokens:  # apart, so that a model that is slow to load delays no revocation
            chores.repeat(TOKEN_WATCHER, self._poll_seconds, self.tokens.refresh)
