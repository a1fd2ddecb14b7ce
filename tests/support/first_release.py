"""ATN as the first release wrote it, for 3x3. It knew no glyph, variation or opening comment."""

import re

from tictactoe_game import GameConfig

SHAPE = r"[XOxo][A-Za-z][0-9]{1,2}(?!\w)"
TURN = rf"[0-9]+ *\.+ *{SHAPE}"
RESULT = r"(1-0|0-1|1/2-1/2)\.?(?!\S)"

# It braced a comment only if its own reader would have found more than words in it.
NEEDS_BRACES = re.compile(
    rf"(?<!\S)(\{{|{RESULT}|{TURN})|^(\[.*\"\]|(\.\.+ *)?{SHAPE}|[0-9]+\.+\s+{SHAPE})|^\s|\s$",
    re.MULTILINE,
)


def first_release_text(headers, moves, result):
    lines = [*(f'[{key} "{value}"]' for key, value in headers), ""]
    for ply, move in enumerate(moves):
        comment = move.comment
        if NEEDS_BRACES.search(comment):
            comment = "{" + re.sub(r"[{}\\]", r"\\\g<0>", comment) + "}"
        text = f"{'XO'[ply % 2]}{GameConfig(3).square_name(move.move)} {comment}".rstrip(" ")
        if ply % 2 and not moves[ply - 1].comment:
            lines[-1] += f" {text}"
        else:
            lines.append(f"{ply // 2 + 1}{'...' if ply % 2 else '.'} {text}")
    return "\n".join([*lines, *filter(None, [result])]) + "\n"
