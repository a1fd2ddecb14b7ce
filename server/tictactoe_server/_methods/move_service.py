"""The methods of `MoveService`."""

from typing import NoReturn

from google.protobuf.message import Message

from tictactoe_api.v1 import move_service_pb2 as pb
from tictactoe_server._methods.batches import Batches
from tictactoe_server._methods.limits import SearchLimits
from tictactoe_server._methods.moves import Moves, search_disabled
from tictactoe_server._methods.reading import read_game
from tictactoe_server._methods.table import Deadline, Handler, Method, methods_of
from tictactoe_server._models.store import ModelStore
from tictactoe_server._settings import Settings

_TABLE_BYTES_A_MB = (1 << 20) // 16


def move_service(settings: Settings, store: ModelStore) -> list[Method]:
    table_bytes = max(settings.worker_memory_mb, Settings.memory_budget_mb) * _TABLE_BYTES_A_MB
    limits = SearchLimits(
        settings.default_search_ms, settings.max_search_ms, settings.analysis_threads, table_bytes
    )
    searches = None
    if settings.search:
        from tictactoe_server._methods.searches import Searches  # --no-search never imports numba

        searches = Searches(store, limits)
    moves, batches = Moves(store, limits, searches), Batches(store)
    refuse: Handler = _refuse_search
    handlers: dict[str, Handler] = {
        "ChooseMove": moves.choose_move,
        "MoveScores": moves.move_scores,
        "QuantumBranch": moves.quantum_branch,
        "PlayMove": moves.play_move,
        "ListModels": moves.list_models,
        "ReadGame": read_game,
        "BatchChooseMove": batches.batch_choose_move,
        "BatchMoveScores": batches.batch_move_scores,
        "ChooseSwap2": searches.choose_swap2 if searches else refuse,
        "Analyze": searches.analyze if searches else refuse,
        "StreamAnalysis": searches.stream_analysis if searches else refuse,
        "CountGames": searches.count_games if searches else refuse,
        "ReviewGame": searches.review_game if searches else refuse,
        "StreamReview": searches.stream_review if searches else refuse,
    }
    bulky = {"BatchChooseMove", "BatchMoveScores", "ReadGame", "ReviewGame", "StreamReview"}
    return methods_of(pb.DESCRIPTOR.services_by_name["MoveService"], handlers, bulky)


def _refuse_search(_request: Message, _deadline: Deadline) -> NoReturn:
    raise search_disabled()
