"""The engine's side of the Gomocup (Piskvork) protocol, and Yixin-Board's additions to it."""

from tictactoe_gomocup._own_engine import OwnEngine
from tictactoe_gomocup._pipes import Pipes
from tictactoe_gomocup._server_engine import ServerEngine
from tictactoe_gomocup._thinker import Thinker
from tictactoe_gomocup._yixin import YixinBrain

__all__ = ["OwnEngine", "Pipes", "ServerEngine", "Thinker", "YixinBrain"]
