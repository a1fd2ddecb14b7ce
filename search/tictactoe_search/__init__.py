"""The engine: moves, analyses and reviews, with proofs where they are affordable."""

from tictactoe_search._clock import TimePlan, plan_time
from tictactoe_search._engine.analysis import Analysis, Decision, Effort, MoveAnalysis, Outcome
from tictactoe_search._engine.assessment import Assessment
from tictactoe_search._engine.engine import Engine, analyze, choose_move, warm_up
from tictactoe_search._engine.guidance import guidance_of, guide_of
from tictactoe_search._evaluation.patterns import Patterns
from tictactoe_search._exact.census import Census, GameCounts, count_games, count_games_by_move
from tictactoe_search._exact.numbering import check_countable
from tictactoe_search._limits import Limits, StopFlag, StoppedError
from tictactoe_search._review.reviewer import Review, review_game
from tictactoe_search._review.verdicts import Judgement, Verdict
from tictactoe_search._swap2 import Swap2, Swap2Choice, check_swap2, choose_swap2
from tictactoe_search._teacher import Teacher
from tictactoe_search._tree.network import Network

__all__ = [
    "Analysis",
    "Assessment",
    "Census",
    "Decision",
    "Effort",
    "Engine",
    "GameCounts",
    "Judgement",
    "Limits",
    "MoveAnalysis",
    "Network",
    "Outcome",
    "Patterns",
    "Review",
    "StopFlag",
    "StoppedError",
    "Swap2",
    "Swap2Choice",
    "Teacher",
    "TimePlan",
    "Verdict",
    "analyze",
    "check_countable",
    "check_swap2",
    "choose_move",
    "choose_swap2",
    "count_games",
    "count_games_by_move",
    "guidance_of",
    "guide_of",
    "plan_time",
    "review_game",
    "warm_up",
]
