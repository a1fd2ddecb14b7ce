"""What SGF's properties stand for, both ways."""

from tictactoe_game import O, X

PROPERTIES = {
    "PlayerX": "PB",
    "PlayerO": "PW",
    "RankX": "BR",
    "RankO": "WR",
    "TeamX": "BT",
    "TeamO": "WT",
    "Event": "EV",
    "Round": "RO",
    "Site": "PC",
    "Date": "DT",
    "Title": "GN",
    "Opening": "ON",
    "TimeLimit": "TM",
    "Overtime": "OT",
    "Annotator": "AN",
    "EnteredBy": "US",
    "Source": "SO",
    "Copyright": "CP",
}
"""By header. The others go in the game's description, `GC`, as ATN writes them."""

MARKS = {
    "!": ("TE", "1"),
    "!!": ("TE", "2"),
    "?": ("BM", "1"),
    "??": ("BM", "2"),
    "!?": ("IT", ""),
    "?!": ("DO", ""),
}
ENDINGS = {"R": "resignation", "T": "time", "F": "forfeit"}
SIDES = {"B": X, "W": O}
