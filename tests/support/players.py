"""A player with a beginner's whole theory: win, block, or else extend its longest line."""


def naive_player(random):
    def play(position):
        player = position.player
        if urgent := position.winning_moves(player) or position.winning_moves(-player):
            return random.choice(urgent)
        own, other = position.marks_of(player), position.marks_of(-player)
        config = position.config
        lengths = dict.fromkeys(position.legal_moves, -1)
        for line, mask in zip(config.lines, config.line_masks, strict=True):
            for cell in line if not mask & other else ():
                if cell in lengths:
                    lengths[cell] = max(lengths[cell], (mask & own).bit_count())
        return max(lengths, key=lambda cell: (lengths[cell], random.random()))

    return play
