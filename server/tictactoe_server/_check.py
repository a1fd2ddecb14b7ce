"""`--check`: load all that a server would, say what it would serve, and take no port."""

from dataclasses import replace

from rich.console import Console
from rich.table import Table

from tictactoe_game import InputError
from tictactoe_runtime import ONE_CORE, Execution
from tictactoe_server._models.catalog import Catalog
from tictactoe_server._ports.listening import listen
from tictactoe_server._settings import Settings
from tictactoe_server._sources import Sources


def check(settings: Settings) -> None:
    try:
        listen(settings.host, 0, "--port").close()  # a free one, as a server may hold the real one
    except OSError as error:
        raise InputError(f"--host {settings.host} is not an address of this machine.") from error
    store = Sources(replace(settings, workers=1)).store  # which opens the models as a worker does
    _print(store.catalog, store.execution)
    if store.loader.problems:
        raise InputError("\n".join(store.loader.problems))


def _print(catalog: Catalog, execution: Execution) -> None:
    table = Table(
        "model", "game", "version", "ms a move", "value", "default", box=None, pad_edge=False
    )
    for model in catalog.models.values():
        marks = ("yes" if is_so else "" for is_so in (model.has_value, catalog.is_default(model)))
        milliseconds = f"{1000 * model.seconds_for(1):.2f}"
        table.add_row(model.name, model.config.name, model.version, milliseconds, *marks)
    console = Console(markup=False, highlight=False, emoji=False, width=1000)
    console.print(table)
    if execution != ONE_CORE:
        console.print(f"Providers: {', '.join(execution.providers)}. Threads: {execution.threads}.")
    for name, split in catalog.aliases.items():
        total = sum(split.weights.values())
        shares = (f"{model.name} {100 * w / total:.4g}%" for model, w in split.weights.items())
        console.print(f"{name} is an alias: {', '.join(shares)}")
        for model in split.weights:
            if model.history > split.least_history:
                console.print(
                    f"  {model.name} gets only calls with their last {model.history} moves"
                )
