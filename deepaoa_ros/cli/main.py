"""The `deepaoa` command. Each subcommand imports what it needs only when it runs, so that help is instant."""

import logging
import os
import sys
from collections.abc import Sequence

from deepaoa_ros.cli import bag, beacon, doctor, estimate, learn, locate, run, simulate, yagi
from deepaoa_ros.cli.options import Parser
from deepaoa_ros.errors import InputError, explain


def execute(arguments: Sequence[str] | None = None) -> int:
    parser = Parser(prog="deepaoa", description="Radio direction finding with a coherent array.")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for module in run, estimate, learn, yagi, locate, bag, beacon, simulate, doctor:
        module.register(commands)
    try:
        options = parser.parse_args(arguments)
        return int(options.command(options) or 0)
    except BrokenPipeError:  # the reader, such as `head`, has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (InputError, OSError) as error:
        print(explain(error), file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130


def main() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # idle threads would spin from the moment NumPy loads
    logging.basicConfig(format="%(message)s")
    logging.getLogger("deepaoa_ros").setLevel(logging.INFO)
    sys.exit(execute())
