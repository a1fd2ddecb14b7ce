"""The constants of a selective search, tuned together by self-play on 15x15.

Depths are in plies, estimates in units of `SCALE`, and priors in logits.
"""

QUIET, THREE, FOUR, DEFENCE = range(4)

# For each kind of move: the depth that it costs, and what it adds to a reduction and to its prior.
COST = (1.0, 1.89, 1.34, 0.16)
REDUCTION = (-0.29, -0.74, 0.74, -0.29)
THREE_BONUS, FOUR_BONUS, BLOCK_BONUS, KILLER_BONUS, HISTORY_BONUS = 0.75, -0.92, 0.63, 1.16, 1.81

# A late move's reduction grows with the logarithm of its rank, the more so at a greater depth; with
# how far its prior trails the best; and with how far the estimate is below alpha.
BY_RANK, BY_RANK_AND_DEPTH, BY_SHORTFALL, BY_DEFICIT = 0.36, 0.16, 1.02, 0.9
SHARE_AT_THE_ROOT = 0.57

# A move is left out if it would be reduced this far past the horizon, or if so many came before it.
MOST_OVERSHOOT, MOVES, MOVES_A_PLY = 2.66, 6.09, 1.62
MOVES_WHEN_LOSING, FOURS_PAST_THE_HORIZON = 12, 2.24

FUTILITY_MARGIN_A_PLY, ASPIRATION = 0.16, 0.11
VCF_NODES, VCF_NODES_A_PLY = 20, 36
