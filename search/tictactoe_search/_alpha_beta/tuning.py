"""The constants of a selective search, tuned together by self-play on 15x15.

Depths are in plies, estimates in units of `SCALE`, and priors in logits.
"""

QUIET, THREE, FOUR, DEFENCE = range(4)

# For each kind of move: the depth that it costs, and what it adds to a reduction and to its prior.
COST = (1.0, 1.36, 1.03, 0.11)
REDUCTION = (-0.55, -1.9, 0.27, -0.68)
THREE_BONUS, FOUR_BONUS = 0.41, 0.22

# A late move's reduction grows with the logarithm of its rank, the more so at a greater depth; with
# how far its prior trails the best; and with how far the estimate is below alpha.
BY_RANK, BY_RANK_AND_DEPTH, BY_SHORTFALL = 0.98, 0.28, 1.04
BY_DEFICIT, MOST_DEFICIT = 0.73, 1.6

# It is greater where the table has no move, less on the main line, and only a share at the root.
WITHOUT_A_HINT, ON_THE_MAIN_LINE, SHARE_AT_THE_ROOT = 0.52, -1.6, 0.44

# A move is left out if it would be reduced this far past the horizon, or if so many came before it.
MOST_OVERSHOOT, MOST_OVERSHOOT_IN_DEFENCE, MOVES, MOVES_A_PLY = 3.05, 3.57, 6, 2
MOVES_WHEN_LOSING, MOVES_WHEN_LOSING_A_PLY, FOURS_PAST_THE_HORIZON = 11.2, 2.4, 0.55

# For a lead over the window, and for a lag; and then the same for a side that is threatened:
# the margin at which a search is futile, and short of that, the plies that each unit takes off it.
FUTILITY = (0.06, 0.49, 0.56, 0.16)
FUTILITY_A_PLY = (0.12, 0.24, 0.14, 0.42)
BY_LEAD = (2.53, 0.86, 0.82, 0.43)

# The table's move is singular if, at half the depth, all others fall short of it by the margin.
# It then gains depth. If it is one of several that would do, it loses some.
SINGULAR_DEPTH, SINGULAR_MARGIN, SINGULAR, PLURAL = 6.3, 0.23, 0.71, 0.55

# What history may add to a prior or to an estimate, and how fast it learns for each ply of depth.
HISTORY_BONUS, HISTORY_RATE, SHARE_WHEN_FIRST, MALUS = 2.85, 0.011, 0.46, 0.39
REPLY_BONUS, REPLY_PACE = (1.94, 0.84), 6.9
CORRECTION, ERROR_RATE, MOST_ERROR = 0.77, 0.015, 0.38

SOFTENING, ASPIRATION = 0.35, 0.14
VCF_NODES, VCF_NODES_A_PLY = 64, 23
