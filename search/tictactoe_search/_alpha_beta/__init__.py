"""Iterative-deepening alpha-beta, with any evaluator.

At full width it tries every move that could change a result, so a search of depth d finds every
forced ending of at most d + 2 plies. A selective search spends its depth on the likelier moves.
Either way a value beyond `PROVEN` is a proof: where moves were left out, a loss is only `LIKELY`.
"""
