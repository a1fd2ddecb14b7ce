"""What the `arena` command prints."""

import json
from dataclasses import asdict

from tictactoe_game import Tally
from tictactoe_policy._judging.arena import MatchResult
from tictactoe_policy._judging.sprt import LLR_BOUND, Sprt


def match_as_json(match: MatchResult, first: str, second: str) -> str:
    report = {
        "a": first,
        "b": second,
        "game": match.config.name,
        **asdict(match.total),
        "score": match.total.score,
        "confidence_interval": match.confidence_interval,
        "as_x": asdict(Tally.of(match.results_as_x)),
        "as_o": asdict(Tally.of(match.results_as_o)),
        "pentanomial": match.pentanomial,
        "repeated_pairs": match.repeated_pairs,
        "ms_per_move": dict(zip("ab", match.ms_per_move, strict=True)),
    }
    if test := match.sprt:
        report["sprt"] = {
            "elo0": test.elo0,
            "elo1": test.elo1,
            "llr": test.llr,
            "bounds": [-LLR_BOUND, LLR_BOUND],
            "verdict": test.verdict,
        }
    return json.dumps(report)


def match_in_words(match: MatchResult, first: str, second: str) -> str:
    (low, high), (first_ms, second_ms) = match.confidence_interval, match.ms_per_move
    lines = [f"{first} against {second} on {match.config.name}"]
    as_x, as_o = Tally.of(match.results_as_x), Tally.of(match.results_as_o)
    for label, tally in {"as X": as_x, "as O": as_o, "in all": match.total}.items():
        lines.append(f"  {label:7} {tally.wins} won, {tally.draws} drawn, {tally.losses} lost")
    lines.append(f"Mean time a move: {first} {first_ms:.2f} ms, {second} {second_ms:.2f} ms")
    if match.repeated_pairs:
        lines.append(
            f"{match.repeated_pairs} of the {len(match.pairs)} pairs of games repeat an earlier "
            "one, and add no confidence. More openings would."
        )
    lines.append(f"Score {match.total.score:.1%} (95% confidence: {low:.1%} to {high:.1%})")
    if match.sprt:
        lines += _sprt_in_words(match.sprt, first)
    elif low <= 0.5 <= high:
        lines.append("These games do not tell the two apart.")
    else:
        lines.append(f"{first if low > 0.5 else second} is the stronger.")
    return "\n".join(lines)


def _sprt_in_words(test: Sprt, first: str) -> list[str]:
    elo0, elo1 = f"{test.elo0:+g}", f"{test.elo1:+g}"
    verdicts = {
        "H1": f"H1 is accepted: {first} is nearer {elo1} Elo than {elo0}.",
        "H0": f"H0 is accepted: {first} is nearer {elo0} Elo than {elo1}.",
        None: "The SPRT is undecided: it needs more games.",
    }
    return [
        f"SPRT: log-likelihood ratio {test.llr:.2f} (bounds {-LLR_BOUND:.2f} and {LLR_BOUND:.2f})",
        verdicts[test.verdict],
    ]
