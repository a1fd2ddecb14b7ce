"""The `tictactoe-server` command."""

import math
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from tictactoe_game import InputError
from tictactoe_server._process import dry_run, exit_when_input_ends, serve
from tictactoe_server._settings import LEAST_MB_FOR_A_WORKER, Settings, read_network, read_origin
from tictactoe_server._workers.machine import CAN_SHARE_PORTS, workers_that_fit
from tictactoe_support.commands import SERVER_MODULES, errors_as_sentences, require_extra
from tictactoe_support.release import DISTRIBUTION

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_PORT = click.IntRange(0, 65535)
_SECURITY_VARIABLES = ("TLS_CERT", "TLS_KEY", "TLS_CLIENT_CA", "TOKEN_FILE")


class _Seconds(click.FloatRange):
    name = "seconds"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        seconds = super().convert(value, param, ctx)
        return self.fail("nan is not a number.", param, ctx) if math.isnan(seconds) else seconds


class _Workers(click.IntRange):
    name = "N|auto"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if str(value).strip().lower() == "auto":
            return None
        if not str(value).strip().isdecimal():
            self.fail(f"{value!r} is neither a number of workers nor auto.", param, ctx)
        if (count := super().convert(value, param, ctx)) > 1 and not CAN_SHARE_PORTS:
            self.fail("several workers need Linux; run replicas on other ports.", param, ctx)
        return count


class _Text(click.types.StringParamType):
    def split_envvar_value(self, rv: str) -> list[str]:
        return rv.replace(",", " ").split()


def _option(*names: str, **settings: Any) -> Callable[[Any], Any]:
    """An option with its `TICTACTOE_*` variable."""
    variable = "TICTACTOE_" + names[0].partition("/")[0].lstrip("-").replace("-", "_").upper()
    return click.option(*names, envvar=variable, show_envvar=True, **settings)


@click.command(context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(package_name=DISTRIBUTION)
@_option(
    "--models",
    multiple=True,
    type=click.Path(exists=True, path_type=Path),
    help="An ONNX file or a folder of them, in place of the bundled models. Repeatable.",
)
@_option("--with-bundled", is_flag=True, help="Keep the bundled models beside --models.")
@_option(
    "--default-model",
    "default_models",
    multiple=True,
    type=_Text(),
    help="The model that answers for its game when a request names none. Repeatable.",
)
@_option("--routing", type=_FILE, help="A TOML file of defaults and weighted aliases.")
@_option(
    "--poll-seconds",
    type=_Seconds(0.01, 3600),
    default=Settings.poll_seconds,
    help="Between looks at files.",
)
@_option(
    "--provider",
    "providers",
    multiple=True,
    type=_Text(),
    metavar="NAME",
    help="An execution provider of onnxruntime, such as cuda, to try before the CPU. Repeatable.",
)
@_option(
    "--model-threads",
    type=click.IntRange(1, 256),
    default=Settings.model_threads,
    help="Threads that share one run of a model.",
)
@_option("--host", default=Settings.host, help="The address to listen on.")
@_option("--port", type=_PORT, default=Settings.port, help="For gRPC. 0 picks a free one.")
@_option(
    "--http-port",
    type=_PORT,
    default=Settings.http_port,
    help="For Connect, metrics, health and the page.",
)
@_option("--probe-port", type=_PORT, help="Also serve /healthz and /readyz here, without TLS.")
@_option(
    "--cors-origin",
    "cors_origins",
    multiple=True,
    type=_Text(),
    help="An origin whose pages may call the service, or *. Repeatable.",
)
@_option(
    "--trusted-proxy",
    "trusted_proxies",
    multiple=True,
    type=_Text(),
    metavar="CIDR",
    help="A proxy, or a network of them, whose X-Forwarded-For names the caller. Repeatable.",
)
@_option(
    "--drain-seconds",
    type=_Seconds(0, 3600),
    default=Settings.drain_seconds,
    help="To go on serving after SIGTERM.",
)
@_option(
    "--max-connection-age-seconds",
    type=_Seconds(1, 86400),
    help="Ask gRPC clients to reconnect this often, so that they find new replicas.",
)
@_option(
    "--workers",
    type=_Workers(1, 1024),
    default=Settings.workers,
    help="Processes behind the same ports. auto: one for each core that it may use.",
)
@_option(
    "--memory-budget-mb",
    type=click.IntRange(128, 65_536),
    help="The most memory for the requests and replies of all calls.  "
    f"[default: {Settings.memory_budget_mb}, or {LEAST_MB_FOR_A_WORKER} a worker if that is more]",
)
@_option("--no-search", is_flag=True, help="Serve models only, in less time and memory.")
@_option(
    "--search-threads",
    type=click.IntRange(1, 64),
    default=Settings.search_threads,
    help="Searches of each kind that a worker runs at once for one client.",
)
@_option(
    "--analysis-threads",
    type=click.IntRange(1, 64),
    default=Settings.analysis_threads,
    help="Threads that share one analysis, if its only limit is time.",
)
@_option(
    "--default-search-ms",
    type=click.IntRange(1),
    help="The time for a move or an analysis whose request sets no limit.  [default: 1000]",
)
@_option(
    "--max-search-ms",
    type=click.IntRange(1, 3_600_000),
    default=Settings.max_search_ms,
    help="The most time for one call's search, or for a whole review.",
)
@_option("--tls-cert", type=_FILE, help="A PEM certificate chain, for both ports.")
@_option("--tls-key", type=_FILE, help="Its PEM key.")
@_option("--tls-client-ca", type=_FILE, help="Require client certificates signed by these.")
@_option("--token-file", type=_FILE, help="Require one of its bearer tokens, one on each line.")
@_option("--log-format", type=click.Choice(["text", "json"]), default=Settings.log_format)
@_option(
    "--log-level",
    type=click.Choice(["debug", "info", "warning", "error"]),
    default=Settings.log_level,
)
@_option("--access-log", is_flag=True, help="Log a line for each call.")
@_option(
    "--capture",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="FOLDER",
    help="Keep a sample of the positions that callers send, with their answers.",
)
@_option("--capture-rate", default=Settings.capture_rate, help="The share of them to keep.")
@_option(
    "--capture-mb",
    type=float,
    default=Settings.capture_mb,
    help="The most that they may take. The oldest make room.",
)
@click.option("--check", is_flag=True, help="Load the models and settings, list them, and exit.")
@click.option("--until-input-ends", is_flag=True, hidden=True, help="For `tictactoe --local`.")
def cli(
    check: bool,
    until_input_ends: bool,
    no_search: bool,
    cors_origins: tuple[str, ...],
    **options: Any,
) -> None:
    """Serve moves over gRPC and HTTP."""
    require_extra("server", *SERVER_MODULES, *([] if no_search else ["numba"]))
    if until_input_ends:
        exit_when_input_ends()
    _refuse_empty_security_variables()
    options["default_search_ms"] = options["default_search_ms"] or min(
        Settings.default_search_ms, options["max_search_ms"]
    )
    options |= _sizes(options["workers"], options["model_threads"], options["memory_budget_mb"])
    options["trusted_proxies"] = tuple(map(read_network, options["trusted_proxies"]))
    origins = tuple(map(read_origin, cors_origins))
    settings = Settings(search=not no_search, cors_origins=origins, **options)
    (dry_run if check else serve)(settings)


def _sizes(workers: int | None, model_threads: int, budget_mb: int | None) -> dict[str, int]:
    """With no `workers`, as many as there is room for."""
    if not workers:
        require_extra("server", "loky")
        workers = workers_that_fit(model_threads)
        workers = min(workers, budget_mb // LEAST_MB_FOR_A_WORKER) if budget_mb else workers
    budget_mb = budget_mb or max(Settings.memory_budget_mb, workers * LEAST_MB_FOR_A_WORKER)
    return {"workers": workers, "memory_budget_mb": budget_mb}


def _refuse_empty_security_variables() -> None:
    """Click takes an empty variable for an unset one, and a failed template would open the port."""
    for name in _SECURITY_VARIABLES:
        if os.environ.get(f"TICTACTOE_{name}") == "":
            raise InputError(f"TICTACTOE_{name} is set but empty; name a file, or unset it.")


def main() -> None:
    with errors_as_sentences():
        cli()


if __name__ == "__main__":
    main()
