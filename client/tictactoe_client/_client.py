"""The blocking client."""

from collections.abc import Generator, Iterable
from time import sleep
from typing import Any, Self, TypeVar, Unpack

import tictactoe_client._requests as requests
from tictactoe_api.v1 import move_service_pb2 as pb
from tictactoe_client._base import BaseClient, filled_in, has_moves
from tictactoe_client._batches import Batch, as_batch
from tictactoe_client._boards import GOMOKU_SIZE, Board, Game, Moves, Rules, Turn
from tictactoe_client._errors import ModelNotFoundError
from tictactoe_client._fields import Budget, Choice, Metadata
from tictactoe_client._policy import RemotePolicy, find_model
from tictactoe_client._requests import Call

_Response = TypeVar("_Response")
_Rules = TypeVar("_Rules", bound=Rules)


class Client(BaseClient):
    """A blocking client, safe to share between threads. It connects on first use.

    A method's `game` may name `board_size`, `win_length`, `rule`, `first_player`, `next_player`
    and `last_moves`.
    """

    def choose_move(
        self,
        board: Board,
        *,
        model: str | None = None,
        engine: Choice = None,
        limits: Budget = None,
        level: int | None = None,
        seed: int | None = None,
        timeout: float | None = None,
        metadata: Metadata = None,
        **game: Unpack[Game],
    ) -> pb.ChooseMoveResponse:
        """Pick a move, with the `policy`, `search` or `guided` engine, at a `level` from 1 to 5.

        With no engine, `limits` ask for the strongest search. Without them, the model plays alone.
        They may give the mover's clock, as `time_left_ms` and `increment_ms`.
        """
        game = self._completed(game, model, [board], timeout, metadata)
        call = requests.choose_move(board, game, model, engine, limits, level, seed)
        return self._send(call, timeout, metadata)

    def choose_swap2(
        self,
        board: Board = "",
        *,
        model: str | None = None,
        limits: Budget = None,
        seed: int | None = None,
        timeout: float | None = None,
        metadata: Metadata = None,
        **game: Unpack[Game],
    ) -> pb.ChooseSwap2Response:
        """Take the step of the Swap2 opening that is due on a board of 0, 3 or 5 stones."""
        game = self._completed(game, model, [board], timeout, metadata, usual_size=GOMOKU_SIZE)
        call = requests.choose_swap2(board, game, model, limits, seed)
        return self._send(call, timeout, metadata)

    def move_scores(
        self,
        board: Board,
        *,
        model: str | None = None,
        timeout: float | None = None,
        metadata: Metadata = None,
        **game: Unpack[Game],
    ) -> pb.MoveScoresResponse:
        """Get a model's logit and probability for each cell."""
        game = self._completed(game, model, [board], timeout, metadata)
        return self._send(requests.move_scores(board, game, model), timeout, metadata)

    def quantum_branch(
        self,
        board: Board,
        *,
        model: str | None = None,
        weighting: Choice = None,
        temperature: float | None = None,
        seed: int | None = None,
        timeout: float | None = None,
        metadata: Metadata = None,
        **game: Unpack[Game],
    ) -> pb.QuantumBranchResponse:
        """Draw a random legal move, weighted `uniform`, by `games` or by `policy`."""
        game = self._completed(game, model, [board], timeout, metadata)
        call = requests.quantum_branch(board, game, model, weighting, temperature, seed)
        return self._send(call, timeout, metadata)

    def play_move(
        self,
        board: Board,
        move: int | str | None = None,
        *,
        model: str | None = None,
        timeout: float | None = None,
        metadata: Metadata = None,
        **game: Unpack[Game],
    ) -> pb.PlayMoveResponse:
        """Get the state after `move`, or with no move the state of the board as it is."""
        game = self._completed(game, model, [board], timeout, metadata)
        return self._send(requests.play_move(board, game, model, move), timeout, metadata)

    def analyze(
        self,
        board: Board,
        *,
        model: str | None = None,
        engine: Choice = None,
        limits: Budget = None,
        lines: int | None = None,
        only_moves: Iterable[int | str] | str = (),
        omit_unsearched: bool = False,
        seed: int | None = None,
        timeout: float | None = None,
        metadata: Metadata = None,
        **game: Unpack[Game],
    ) -> pb.AnalyzeResponse:
        """Rank every legal move, and give the best `lines` a search and a line of play each.

        The `engine` is `search` or `guided`; by default, the stronger for the game.
        """
        game = self._completed(game, model, [board], timeout, metadata)
        call = requests.analyze(
            board, game, model, engine, limits, lines, only_moves, omit_unsearched, seed
        )
        return self._send(call, timeout, metadata)

    def stream_analysis(
        self,
        board: Board,
        *,
        model: str | None = None,
        engine: Choice = None,
        limits: Budget = None,
        lines: int | None = None,
        only_moves: Iterable[int | str] | str = (),
        omit_unsearched: bool = False,
        seed: int | None = None,
        timeout: float | None = None,
        metadata: Metadata = None,
        **game: Unpack[Game],
    ) -> Generator[pb.AnalyzeResponse, None, None]:
        """Yield `analyze`'s response as it grows. Leaving the loop cancels the call."""
        game = self._completed(game, model, [board], timeout, metadata)
        call = requests.analyze(
            board, game, model, engine, limits, lines, only_moves, omit_unsearched, seed
        )
        return self._stream(call, timeout, metadata)

    def count_games(
        self,
        board: Board,
        *,
        model: str | None = None,
        timeout: float | None = None,
        metadata: Metadata = None,
        **game: Unpack[Game],
    ) -> pb.CountGamesResponse:
        """Count every game that can follow a position, on a board up to 4x4."""
        game = self._completed(game, model, [board], timeout, metadata, usual_size=3)
        return self._send(requests.count_games(board, game, model), timeout, metadata)

    def review_game(
        self,
        atn: str | None = None,
        *,
        moves: Iterable[int] = (),
        model: str | None = None,
        engine: Choice = None,
        limits: Budget = None,
        timeout: float | None = None,
        metadata: Metadata = None,
        **game: Unpack[Rules],
    ) -> pb.ReviewGameResponse:
        """Judge each move of a game: text in any format, or `moves` and a `board_size`."""
        call = requests.review_game(atn, model, engine, limits, moves, **game)
        return self._send(call, timeout, metadata)

    def stream_review(
        self,
        atn: str | None = None,
        *,
        moves: Iterable[int] = (),
        model: str | None = None,
        engine: Choice = None,
        limits: Budget = None,
        timeout: float | None = None,
        metadata: Metadata = None,
        **game: Unpack[Rules],
    ) -> Generator[pb.ReviewGameResponse, None, None]:
        """Yield `review_game`'s response as it grows. Leaving the loop cancels the call."""
        call = requests.review_game(atn, model, engine, limits, moves, **game)
        return self._stream(call, timeout, metadata)

    def batch_choose_move(
        self,
        boards: Iterable[Board],
        *,
        model: str | None = None,
        last_moves: Iterable[Moves] | None = None,
        timeout: float | None = None,
        metadata: Metadata = None,
        **game: Unpack[Turn],
    ) -> pb.BatchChooseMoveResponse:
        """Pick a move on each of any number of boards of one game. A bad board gets -1."""
        boards = as_batch(boards)
        game = self._completed(
            game, model, boards if isinstance(boards, list) else (), timeout, metadata
        )
        batch = Batch(pb.BatchChooseMoveRequest(), boards, model, last_moves, **game)
        response: pb.BatchChooseMoveResponse = self._send_batch(batch, timeout, metadata)
        return response

    def batch_move_scores(
        self,
        boards: Iterable[Board],
        *,
        model: str | None = None,
        last_moves: Iterable[Moves] | None = None,
        timeout: float | None = None,
        metadata: Metadata = None,
        **game: Unpack[Turn],
    ) -> pb.BatchMoveScoresResponse:
        """Score each of any number of boards of one game, as little-endian float32 bytes."""
        boards = as_batch(boards)
        game = self._completed(
            game, model, boards if isinstance(boards, list) else (), timeout, metadata
        )
        batch = Batch(pb.BatchMoveScoresRequest(), boards, model, last_moves, **game)
        response: pb.BatchMoveScoresResponse = self._send_batch(batch, timeout, metadata)
        return response

    def list_models(
        self, *, timeout: float | None = None, metadata: Metadata = None
    ) -> pb.ListModelsResponse:
        """List the served models."""
        return self._send(requests.list_models(), timeout, metadata)

    def is_ready(self, *, timeout: float | None = None, metadata: Metadata = None) -> bool:
        """Ask a server whether it wants calls. If none answers, raise `UnavailableError`."""
        response = self._send(requests.check_health(), timeout, metadata)
        return bool(response.status == response.SERVING)

    def policy(self, model: str | None = None) -> RemotePolicy:
        """Stand in for `TicTacToePolicy`. With no name: the only model, else 3x3's default."""
        return RemotePolicy(self.list_models(), model, self.choose_move, self.move_scores)

    def close(self) -> None:
        """Calls that are under way, and later ones, fail with the reason `CLIENT_CLOSED`."""
        self._is_closed = True
        for channels in list(self._channels.values()):
            for channel in channels.retire():
                channel.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()

    def _send(self, call: Call[_Response], timeout: float | None, metadata: Metadata) -> _Response:
        attempts = self._attempts(call, timeout, metadata)
        while True:
            try:
                with attempts.start() as response:
                    return response  # type: ignore[no-any-return]
            except Exception as error:
                sleep(attempts.pause_after(error))

    def _stream(
        self, call: Call[_Response], timeout: float | None, metadata: Metadata
    ) -> Generator[_Response, None, None]:
        attempts = self._attempts(call.as_stream(), timeout, metadata)
        while True:
            try:
                with attempts.start() as responses:
                    for response in responses:
                        attempts.has_begun = True
                        yield response
                return
            except Exception as error:
                sleep(attempts.pause_after(error))

    def _completed(
        self,
        given: _Rules,
        model: str | None,
        boards: Iterable[Board],
        timeout: float | None,
        metadata: Metadata,
        usual_size: int | None = None,
    ) -> _Rules:
        """A list of moves is played in the named model's game, which takes a call to find out."""
        if not (model or usual_size) or not has_moves(boards, given, usual_size):
            return given
        if not model:
            return filled_in(given, board_size=usual_size)
        info = find_model(self.list_models(timeout=timeout, metadata=metadata), model)
        return filled_in(
            given, board_size=info.board_size, win_length=info.win_length, rule=info.rule
        )

    def _send_batch(self, batch: Batch, timeout: float | None, metadata: Metadata) -> Any:
        while call := batch.next_call():
            try:
                batch.take(self._send(call, timeout, metadata))
            except ModelNotFoundError as error:
                batch.start_over_after(error)
        return batch.joined()
