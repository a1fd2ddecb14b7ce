"""The `tictactoe-policy` command. Each subcommand imports its own needs, so help is quick."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import click

from tictactoe_game import GameConfig, InputError, Rule
from tictactoe_policy._progress import progress_bars
from tictactoe_support.commands import errors_as_sentences, require_extra
from tictactoe_support.release import DISTRIBUTION

_NEW_FILE = click.Path(path_type=Path)

_board_size = click.option("--board-size", type=int, required=True, help="The side, from 3 to 20.")
_win_length = click.option(
    "--win-length", type=int, help="Marks in a row.  [default: the side up to 8x8, else 5]"
)
_rule = click.option(
    "--rule",
    type=click.Choice([rule.value for rule in Rule], case_sensitive=False),
    help="In exact, a longer line does not win. In renju, the first player has forbidden moves.  "
    "[default: freestyle]",
)
_search_depth = click.option("--search-depth", default=3, help="The teacher's, beyond 4x4.")
_seed = click.option("--seed", default=42, help="The same seed repeats the run.")


def _training_options(command: Callable[..., None]) -> Callable[..., None]:
    options = [
        _board_size,
        _win_length,
        _rule,
        click.option(
            "--samples",
            default=10_000,
            help="Positions in each round; for dense, in all, after symmetry. Dense 3x3 uses all.",
        ),
        _search_depth,
        click.option(
            "--epochs",
            type=int,
            help="Rounds; for dense, passes.  [default: 60; dense: 6000 on 3x3, else 100]",
        ),
        click.option(
            "--learning-rate",
            type=float,
            help="The schedule's peak.  [default: 0.01; dense: 0.05 on 3x3, else 0.02]",
        ),
        _seed,
        click.option(
            "--symmetry/--no-symmetry", default=True, help="Dense: add rotations and reflections."
        ),
    ]
    for option in reversed(options):
        command = option(command)
    return command


class _TakingFiles(click.Command):
    """click has no option of many values, as in `--positions *.jsonl`. So this repeats the flag."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        lists = {each.opts[0] for each in self.params if each.multiple}
        words, flag = list[str](), None
        for word in args:
            if word.startswith("-"):
                flag = word.partition("=")[0]
            elif flag in lists and words[-1] != flag:
                words.append(flag)
            words.append(word)
        return super().parse_args(ctx, words)


def _take_game(options: dict[str, Any]) -> GameConfig:
    size, win_length, rule = map(options.pop, ("board_size", "win_length", "rule"))
    return GameConfig(size, win_length, rule or Rule.FREESTYLE)


@click.group(context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(package_name=DISTRIBUTION)
def cli() -> None:
    """Train, measure and compare policies for k-in-a-row."""
    require_extra("train", "torch", "numba", "onnxruntime")


@cli.command(cls=_TakingFiles)
@_training_options
@click.option("--output", type=_NEW_FILE, required=True, help="The checkpoint to write.")
@click.option(
    "--architecture",
    type=click.Choice(["dense", "lines", "patterns"]),
    help="[default: dense up to 8x8; beyond, patterns, or lines for rows of more than five]",
)
@click.option("--hidden-size", type=int, help="The network's width.  [default: 16; lines: 32]")
@click.option("--fastest-wins", is_flag=True, help="Dense: also win soonest and lose latest.")
@click.option("--start-from", help="A checkpoint or a bundled model, whose weights to start from.")
@click.option("--minutes", type=float, help="Stop after this long, with a finished model.")
@click.option("--resume", is_flag=True, help="Go on with an interrupted run.")
@click.option(
    "--records",
    metavar="FILE...",
    multiple=True,
    help="Games to learn from too: ATN, SGF, PSQ or lists of moves.",
)
@click.option(
    "--positions",
    metavar="FILE...",
    multiple=True,
    help="Captures or games, from whose positions self-play starts.",
)
@click.option("--nodes", type=int, help="Positions searched for a self-play move.  [default: 3000]")
@click.option("--reuse", type=float, help="Times that a position is trained on.  [default: 5]")
@click.option("--batch-size", type=int, help="Positions in a step of the trainer.  [default: 128]")
@click.option("--workers", type=int, help="Processes for self-play.  [default: one for each core]")
@click.option("--scheduler", metavar="ADDRESS", help="A Dask scheduler, whose workers then play.")
@click.option("--device", default="cpu", help="The torch device of the trainer, such as cuda.")
def train(**options: Any) -> None:
    """Train a policy, and save it as a checkpoint.

    Patterns and lines learn by self-play, and log each round to OUTPUT.jsonl and OUTPUT.png.
    With --start-from, the architecture and the hidden size default to that checkpoint's.
    """
    config = _take_game(options)
    from tictactoe_policy._networks.loading import find_model
    from tictactoe_policy.training import train_policy

    if options["start_from"] is not None:
        find_model(options["start_from"])  # a name that is neither is bad input
    with progress_bars() as progress:
        warn = partial(click.echo, err=True)
        result = train_policy(config, progress=progress, warn=warn, **options)
    summary = {
        "examples": result.example_count,
        "loss": result.final_loss,
        "parameters": result.policy.parameter_count,
    }
    click.echo(json.dumps(summary))


@cli.command()
@click.option("--model", required=True, help="A pattern network: a checkpoint, or a bundled model.")
@click.option("--games", default=20_000, help="How many it plays.")
@_seed
@click.option("--output", type=_NEW_FILE, required=True, help="The checkpoint to write.")
def spar(**options: Any) -> None:
    """Have a trained network play itself with no search, so that it plays better alone."""
    from tictactoe_policy._networks.loading import find_model
    from tictactoe_policy.training import spar_policy

    find_model(options["model"])  # a name that is neither is bad input
    with progress_bars() as progress:
        spar_policy(progress=progress, **options)


@cli.command()
@_board_size
@_win_length
@_rule
@click.option("--samples", default=10_000, help="Distinct positions, if the game has that many.")
@_search_depth
@_seed
@click.option("--output", type=_NEW_FILE, required=True, help="The .npz file to write.")
def dataset(**options: Any) -> None:
    """Write positions with the teacher's moves and values, to train a model of your own."""
    config = _take_game(options)
    from tictactoe_policy._examples.dataset import write_dataset

    with progress_bars() as progress:
        summary = write_dataset(config, progress=progress, **options)
    click.echo(json.dumps(summary))


@cli.command(cls=_TakingFiles)
@click.option("--model", required=True, help="A checkpoint, an ONNX file, or a bundled model.")
@click.option("--against", metavar="MODEL", help="Another, to set beside it.")
@click.option(
    "--positions", metavar="FILE...", multiple=True, help="Captures or games, to judge them on."
)
@click.option(
    "--samples", type=int, help="Positions, beyond 3x3.  [default: 1000; of --positions, 10,000]"
)
@click.option("--nodes", default=10_000, help="With either of those: the search that judges.")
@_search_depth
@click.option("--games", default=20, help="Games against each opponent, with each colour.")
@_seed
def evaluate(
    model: str,
    against: str | None,
    positions: tuple[str, ...],
    samples: int | None,
    nodes: int,
    seed: int,
    **options: Any,
) -> None:
    """Measure a model against the teacher of its game.

    With --against or --positions, the engine judges each move instead, as in a review.
    """
    from tictactoe_policy._networks.loading import find_model, load_policy
    from tictactoe_policy.evaluation import compare_policies, evaluate_policy

    with _model_faults_as_sentences(), progress_bars() as progress:
        if against or positions:
            settings: dict[str, Any] = {"samples": samples, "nodes": nodes, "seed": seed}
            warn = partial(click.echo, err=True)
            report = compare_policies(
                model, against, positions, progress=progress, warn=warn, **settings
            )
        else:
            policy, samples = load_policy(find_model(model)), 1000 if samples is None else samples
            report = evaluate_policy(
                policy, samples, seed=seed, progress=progress, **options
            ).to_dict()
    click.echo(json.dumps(report, indent=2))


@cli.command()
@_training_options
@click.option("--hidden-sizes", default="2,4,8,16,32,64,128,256")
@click.option("--table", type=_NEW_FILE, default="sweep.csv", help="The CSV file to write.")
@click.option("--plot", type=_NEW_FILE, default="sweep.png", help="The PNG, SVG or PDF to write.")
def sweep(hidden_sizes: str, **options: Any) -> None:
    """Train the dense network at several sizes, and plot accuracy against parameters."""
    require_extra("train", "matplotlib")
    config = _take_game(options)
    sizes = [click.INT(size) for size in hidden_sizes.split(",")]
    if options["plot"].suffix.lower() not in (".png", ".svg", ".pdf"):
        raise InputError(f"The plot's name must end in .png, .svg or .pdf: {options['plot']}.")
    from tictactoe_policy._sweep import sweep

    with progress_bars() as progress:
        rows = sweep(config, sizes, progress=progress, **options)
    click.echo(json.dumps(rows, indent=2))


def _elo_bounds(
    _context: click.Context, _option: click.Parameter, text: str | None
) -> tuple[float, float] | None:
    if text is None:
        return None
    try:
        elo0, elo1 = map(float, text.split(","))
    except ValueError:
        raise click.BadParameter("give two Elo differences, such as 0,10.") from None
    return elo0, elo1


@cli.command()
@click.argument("first", metavar="A")
@click.argument("second", metavar="B")
@click.option(
    "--games",
    type=int,
    help="An even number.  [default: two for each of --openings; else 100, or 20,000 with --sprt]",
)
@click.option("--openings", metavar="FILE", help="Openings such as `h8 i9 j10`, one on each line.")
@click.option("--opening-moves", type=int, help="Random moves, if no --openings.  [default: 2]")
@click.option(
    "--sprt",
    metavar="ELO0,ELO1",
    callback=_elo_bounds,
    help="Stop once it is clear whether A leads by ELO0 or by ELO1.",
)
@click.option("--workers", default=1, help="Games to play at once, each in its own process.")
@click.option(
    "--save", metavar="FILE", help="For the games, as ATN. An old one becomes NAME.1.atn."
)
@click.option(
    "--board-size",
    type=int,
    help="Where neither player is a model.  [default: 3; 15 in renju or for larger --openings]",
)
@_win_length
@_rule
@_seed
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def arena(first: str, second: str, as_json: bool, **options: Any) -> None:
    """Play A against B. Each opening is played twice, with colours swapped.

    \b
    A player is one of:
      FILE.pt, FILE.onnx or a bundled model such as 8x8-k5   [:level=5]
      search                    [:depth=4,nodes=N,ms=N,level=5]
      guided                    [:nodes=N,depth=N,ms=N,level=5,model=FILE or NAME]
      mcts                      [:rollouts=2000]
      piskvork:PATH             [:ms=1000,nodes=N,depth=N]   a Gomocup engine
      random
    """
    from tictactoe_policy._judging.arena import play_match
    from tictactoe_policy._judging.match_report import match_as_json, match_in_words

    with _model_faults_as_sentences(), progress_bars() as progress:
        match = play_match(first, second, progress=progress, **options)
    click.echo((match_as_json if as_json else match_in_words)(match, first, second))


@contextmanager
def _model_faults_as_sentences() -> Iterator[None]:
    from tictactoe_runtime import ModelOutputError

    try:
        yield
    except ModelOutputError as error:
        raise InputError(f"On one position, {error}.") from error


def main() -> None:
    with errors_as_sentences():
        cli()


if __name__ == "__main__":
    main()
