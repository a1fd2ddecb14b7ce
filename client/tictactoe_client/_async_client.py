"""The client for asyncio."""

import asyncio
from collections.abc import AsyncGenerator, Iterable
from contextlib import aclosing
from typing import Any, Self, TypeVar, Unpack

import tictactoe_client._requests as requests
from tictactoe_api.v1 import move_service_pb2 as pb
from tictactoe_client._base import BaseClient, filled_in, has_moves
from tictactoe_client._batches import Batch, as_batch
from tictactoe_client._boards import GOMOKU_SIZE, Board, Game, Moves, Rules, Turn
from tictactoe_client._errors import ModelNotFoundError
from tictactoe_client._fields import Budget, Choice, Metadata
from tictactoe_client._policy import AsyncRemotePolicy, find_model
from tictactoe_client._requests import Call

_Response = TypeVar("_Response")
_Rules = TypeVar("_Rules", bound=Rules)


class AsyncClient(BaseClient):
    """`Client` for asyncio. It may be made anywhere, and connects in each loop that uses it."""

    async def choose_move(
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
        """See `Client.choose_move`."""
        game = await self._completed(game, model, [board], timeout, metadata)
        call = requests.choose_move(board, game, model, engine, limits, level, seed)
        return await self._send(call, timeout, metadata)

    async def choose_swap2(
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
        """See `Client.choose_swap2`."""
        game = await self._completed(
            game, model, [board], timeout, metadata, usual_size=GOMOKU_SIZE
        )
        call = requests.choose_swap2(board, game, model, limits, seed)
        return await self._send(call, timeout, metadata)

    async def move_scores(
        self,
        board: Board,
        *,
        model: str | None = None,
        timeout: float | None = None,
        metadata: Metadata = None,
        **game: Unpack[Game],
    ) -> pb.MoveScoresResponse:
        """See `Client.move_scores`."""
        game = await self._completed(game, model, [board], timeout, metadata)
        return await self._send(requests.move_scores(board, game, model), timeout, metadata)

    async def quantum_branch(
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
        """See `Client.quantum_branch`."""
        game = await self._completed(game, model, [board], timeout, metadata)
        call = requests.quantum_branch(board, game, model, weighting, temperature, seed)
        return await self._send(call, timeout, metadata)

    async def play_move(
        self,
        board: Board,
        move: int | str | None = None,
        *,
        model: str | None = None,
        timeout: float | None = None,
        metadata: Metadata = None,
        **game: Unpack[Game],
    ) -> pb.PlayMoveResponse:
        """See `Client.play_move`."""
        game = await self._completed(game, model, [board], timeout, metadata)
        return await self._send(requests.play_move(board, game, model, move), timeout, metadata)

    async def analyze(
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
        """See `Client.analyze`."""
        game = await self._completed(game, model, [board], timeout, metadata)
        call = requests.analyze(
            board, game, model, engine, limits, lines, only_moves, omit_unsearched, seed
        )
        return await self._send(call, timeout, metadata)

    async def stream_analysis(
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
    ) -> AsyncGenerator[pb.AnalyzeResponse, None]:
        """See `Client.stream_analysis`."""
        game = await self._completed(game, model, [board], timeout, metadata)
        call = requests.analyze(
            board, game, model, engine, limits, lines, only_moves, omit_unsearched, seed
        )
        async with aclosing(self._stream(call, timeout, metadata)) as responses:
            async for response in responses:
                yield response

    async def count_games(
        self,
        board: Board,
        *,
        model: str | None = None,
        timeout: float | None = None,
        metadata: Metadata = None,
        **game: Unpack[Game],
    ) -> pb.CountGamesResponse:
        """See `Client.count_games`."""
        game = await self._completed(game, model, [board], timeout, metadata, usual_size=3)
        return await self._send(requests.count_games(board, game, model), timeout, metadata)

    async def review_game(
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
        """See `Client.review_game`."""
        call = requests.review_game(atn, model, engine, limits, moves, **game)
        return await self._send(call, timeout, metadata)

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
    ) -> AsyncGenerator[pb.ReviewGameResponse, None]:
        """See `Client.stream_review`."""
        call = requests.review_game(atn, model, engine, limits, moves, **game)
        return self._stream(call, timeout, metadata)

    async def batch_choose_move(
        self,
        boards: Iterable[Board],
        *,
        model: str | None = None,
        last_moves: Iterable[Moves] | None = None,
        timeout: float | None = None,
        metadata: Metadata = None,
        **game: Unpack[Turn],
    ) -> pb.BatchChooseMoveResponse:
        """See `Client.batch_choose_move`."""
        boards = as_batch(boards)
        game = await self._completed(
            game, model, boards if isinstance(boards, list) else (), timeout, metadata
        )
        batch = Batch(pb.BatchChooseMoveRequest(), boards, model, last_moves, **game)
        response: pb.BatchChooseMoveResponse = await self._send_batch(batch, timeout, metadata)
        return response

    async def batch_move_scores(
        self,
        boards: Iterable[Board],
        *,
        model: str | None = None,
        last_moves: Iterable[Moves] | None = None,
        timeout: float | None = None,
        metadata: Metadata = None,
        **game: Unpack[Turn],
    ) -> pb.BatchMoveScoresResponse:
        """See `Client.batch_move_scores`."""
        boards = as_batch(boards)
        game = await self._completed(
            game, model, boards if isinstance(boards, list) else (), timeout, metadata
        )
        batch = Batch(pb.BatchMoveScoresRequest(), boards, model, last_moves, **game)
        response: pb.BatchMoveScoresResponse = await self._send_batch(batch, timeout, metadata)
        return response

    async def list_models(
        self, *, timeout: float | None = None, metadata: Metadata = None
    ) -> pb.ListModelsResponse:
        """See `Client.list_models`."""
        return await self._send(requests.list_models(), timeout, metadata)

    async def is_ready(self, *, timeout: float | None = None, metadata: Metadata = None) -> bool:
        """See `Client.is_ready`."""
        response = await self._send(requests.check_health(), timeout, metadata)
        return bool(response.status == response.SERVING)

    async def policy(self, model: str | None = None) -> AsyncRemotePolicy:
        """See `Client.policy`."""
        return AsyncRemotePolicy(
            await self.list_models(), model, self.choose_move, self.move_scores
        )

    async def close(self) -> None:
        """See `Client.close`."""
        self._is_closed = True
        here = asyncio.get_running_loop()
        for loop, channels in list(self._channels.items()):
            for channel in channels.retire():
                if loop and loop is not here and loop.is_running():
                    await asyncio.wrap_future(
                        asyncio.run_coroutine_threadsafe(channel.close(), loop)
                    )
                else:
                    await channel.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_exception: object) -> None:
        await self.close()

    async def _send(
        self, call: Call[_Response], timeout: float | None, metadata: Metadata
    ) -> _Response:
        attempts = self._attempts(call, timeout, metadata, asyncio.get_running_loop())
        while True:
            try:
                with attempts.start() as response:
                    return await response  # type: ignore[no-any-return]
            except (Exception, asyncio.CancelledError) as error:
                await asyncio.sleep(attempts.pause_after(error))

    async def _stream(
        self, call: Call[_Response], timeout: float | None, metadata: Metadata
    ) -> AsyncGenerator[_Response, None]:
        attempts = self._attempts(call.as_stream(), timeout, metadata, asyncio.get_running_loop())
        while True:
            try:
                with attempts.start() as responses:
                    async for response in responses:
                        attempts.has_begun = True
                        yield response
                return
            except (Exception, asyncio.CancelledError) as error:
                await asyncio.sleep(attempts.pause_after(error))

    async def _completed(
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
        info = find_model(await self.list_models(timeout=timeout, metadata=metadata), model)
        return filled_in(
            given, board_size=info.board_size, win_length=info.win_length, rule=info.rule
        )

    async def _send_batch(self, batch: Batch, timeout: float | None, metadata: Metadata) -> Any:
        while call := batch.next_call():
            try:
                batch.take(await self._send(call, timeout, metadata))
            except ModelNotFoundError as error:
                batch.start_over_after(error)
        return batch.joined()
