"""The ``pisalab`` command. Each subcommand imports what it needs, so that ``--help`` is instant."""

import argparse
import io
import re
import signal
import sys
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

from pisalab.coerce import coerce
from pisalab.errors import InputError, RunFailed
from pisalab.paths import named_files

INTERRUPTED = 130  # the exit status that shells give for Ctrl-C
MOST_CODES = 12  # value labels that are listed for one variable
#: The options that say how to read a file, each with its help.
READING_OPTIONS = {
    "schools": "a school file, if the model needs its columns",
    "country": "a code such as FIN, to keep one country's rows",
    "missing": "values that mean no answer, such as 99",
    "year": "the cycle, if the file does not tell it",
    "sheet": "of a workbook",
    "encoding": "of a text file, such as cp1254",
}


class _Once(argparse.Action):
    """An option that takes one value. Given two, argparse would keep the last in silence."""

    def __call__(self, parser: Any, arguments: Any, value: Any, option: str | None = None) -> None:
        if getattr(arguments, self.dest) is not None:
            parser.error(f"{option} takes one value, and is given twice. Leave one out.")
        setattr(arguments, self.dest, value)


def main(argv: Sequence[str] | None = None) -> int:
    """Carry out a command line, by default the program's, and return the exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # a redirected output on Windows is cp1252
        sys.stdout.reconfigure(errors="backslashreplace")
    arguments = _parse(sys.argv[1:] if argv is None else argv)
    try:
        arguments.command(arguments)
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        sys.stdout = None
    except (InputError, RunFailed, OSError) as error:
        print(f"pisalab: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt as interruption:
        message = str(interruption) or "Interrupted."
        print(f"\npisalab: {message}", file=sys.stderr)
        return INTERRUPTED
    return 0


def _parse(words: Sequence[str]) -> argparse.Namespace:
    parser = _parser()
    arguments, unexpected = parser.parse_known_args(_protect_negative_values(words))
    if arguments.command is _lab and all(word.startswith("--") for word in unexpected):
        arguments.jupyter_options = unexpected
    elif unexpected:
        parser.error(
            f"{' '.join(unexpected)} was not expected. Write a list with commas and no spaces, "
            "and name notebooks first."
        )
    return arguments


def _protect_negative_values(words: Sequence[str]) -> list[str]:
    """The words, with a space before each value that argparse would take for an option.

    >>> _protect_negative_values(["run", "-p", "missing", "-99,-88"])
    ['run', '-p', 'missing', ' -99,-88']
    """
    protected = list(words)
    for position in range(2, len(words)):
        is_value = words[position - 2] == "-p" or words[position - 1] == "--missing"
        if is_value and re.match(r"-[\d.]", words[position]):
            protected[position] = f" {words[position]}"
    return protected


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "pisalab",
        description="Reproduce and test studies that predict PISA scores with small neural networks.",
    )
    parser.add_argument("--version", action="version", version=version("pisalab"))
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    lab = commands.add_parser(
        "lab",
        help="open the start page in JupyterLab",
        epilog="Any other option, written as --name=value, goes to JupyterLab.",
    )
    lab.add_argument(
        "folder",
        nargs="?",
        default=Path(),
        type=Path,
        metavar="DIR",
        help="the study's folder, which gets the notebooks if it has none (default: this one)",
    )
    lab.add_argument("--port", action=_Once, type=int, help="default: 8888, or the next free one")
    lab.add_argument("--no-browser", action="store_true", help="only print the address")
    lab.set_defaults(command=_lab)

    run = commands.add_parser("run", help="run notebooks and write the report")
    run.add_argument(
        "notebooks",
        nargs="*",
        metavar="NOTEBOOK",
        help="a number, a stem or a path; by default all that apply",
    )
    run.add_argument(
        "-p",
        dest="parameters",
        nargs=2,
        action="append",
        default=[],
        metavar=("NAME", "VALUE"),
        help="set a parameter; a list is comma-separated, or given in several -p",
    )
    run.add_argument(
        "-f",
        dest="parameter_file",
        action=_Once,
        type=Path,
        metavar="PARAMS.yaml",
        help="a file of them; -p overrides it",
    )
    run.add_argument("--quick", action="store_true", help="few repeats, to see that all works")
    run.add_argument(
        "--out", action=_Once, metavar="DIR", help="the run's folder (default: runs/default)"
    )
    run.set_defaults(command=_run)

    report = commands.add_parser("report", help="write the report of executed notebooks")
    report.add_argument("notebooks", nargs="+", type=Path, metavar="NOTEBOOK.ipynb")
    report.add_argument("--out", action=_Once, metavar="DIR", help="default: runs/report")
    report.set_defaults(command=_report)

    predict = commands.add_parser("predict", help="apply a saved model to the rows of a file")
    predict.add_argument("model", metavar="MODEL", help="model.json, or the run's folder")
    predict.add_argument("file", metavar="FILE", help="a path or a registered name")
    predict.add_argument(
        "--out", action=_Once, type=Path, required=True, metavar="FILE", help="a .csv or .xlsx file"
    )
    for name, meaning in READING_OPTIONS.items():
        if name == "missing":
            predict.add_argument("--missing", action="append", help=meaning)
        else:
            predict.add_argument(f"--{name}", action=_Once, help=meaning)
    predict.set_defaults(command=_predict)

    fetch = commands.add_parser("fetch", help="download and verify a registered data set")
    fetch.add_argument(
        "name",
        nargs="?",
        default="pisa2015-tur",
        metavar="NAME",
        help="pisa2015-tur (default), pisa2018-tur or pisa2018-tur-schools",
    )
    fetch.set_defaults(command=_fetch)

    variables = commands.add_parser("variables", help="search a file's variable names and labels")
    variables.add_argument("file", metavar="FILE", help="a path or a registered name")
    variables.add_argument("word", nargs="?", default="", metavar="WORD")
    for name in ("encoding", "sheet"):
        variables.add_argument(f"--{name}", action=_Once, help=READING_OPTIONS[name])
    variables.set_defaults(command=_variables)

    init = commands.add_parser("init", help="write DIR/notebooks/, never overwriting")
    init.add_argument("folder", type=Path, metavar="DIR")
    init.set_defaults(command=_init)
    return parser


def _lab(arguments: argparse.Namespace) -> None:
    from pisalab.form.lab import open_lab

    options = list(arguments.jupyter_options)
    if arguments.port is not None:
        options.append(f"--port={arguments.port}")
    if arguments.no_browser:
        options.append("--no-browser")
    open_lab(arguments.folder, options)


def _run(arguments: argparse.Namespace) -> None:
    from pisalab.run.plan import choose_notebooks, join_repeated, read_parameters

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # clean up as after Ctrl-C
    values: dict[str, Any] = {}  # each source overrides the one before
    if arguments.quick:
        values["quick"] = True
    if arguments.parameter_file:
        values.update(read_parameters(arguments.parameter_file))
    names = [name for name, _ in arguments.parameters]
    for_notebooks = [name for name in [*values, *names] if name != "out"]
    notebooks = choose_notebooks(arguments.notebooks, for_notebooks)
    values.update(join_repeated(arguments.parameters, notebooks))
    out_parameter = coerce("out", values.pop("out", ""), str)
    out = Path(arguments.out or out_parameter or "runs/default").expanduser()

    from pisalab.run.batch import run  # only here, so that a misspelt name is refused at once

    print(run(notebooks, values, out, named=bool(arguments.notebooks)))


def _report(arguments: argparse.Namespace) -> None:
    from pisalab.run.batch import report
    from pisalab.run.declared import START_PAGE

    paths = []
    for pattern in arguments.notebooks:
        paths += [path for path in _matching_files(pattern) if path.stem != START_PAGE]
    if not paths:
        raise InputError(f"{START_PAGE} is a form, and has no results. Name other notebooks.")
    out = Path(arguments.out or "runs/report").expanduser()
    print(report(paths, out))


def _matching_files(pattern: Path) -> list[Path]:
    """The files for a pattern such as ``*.ipynb``, which a Windows shell leaves to the program."""
    if pattern.exists():
        return [pattern]
    matches = sorted(pattern.parent.glob(pattern.name))
    return matches or [pattern]


def _predict(arguments: argparse.Namespace) -> None:
    from pisalab.models.saved import load_model
    from pisalab.run.prediction_file import check_destination, write_predictions

    out = arguments.out.expanduser()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # clean up as after Ctrl-C
    check_destination(out, reads=named_files([arguments.model, arguments.file, arguments.schools]))
    given = vars(arguments)
    options = {name: given[name] for name in READING_OPTIONS if given[name]}
    if arguments.missing:
        options["missing"] = ",".join(arguments.missing)
    model = load_model(arguments.model)
    table = model.predict(arguments.file, **options)
    write_predictions(table, out)
    incomplete = (table.gaps > 0).sum()
    out_of_range = table.out_of_range.sum()
    print(
        f"{out}: {len(table):,} rows, of which {incomplete:,} have missing values and "
        f"{out_of_range:,} lie outside the range of the training rows."
    )
    if model.content["synthetic"]:
        print("The model was fitted to synthetic students.")


def _fetch(arguments: argparse.Namespace) -> None:
    from pisalab.files.registry import fetch

    print(fetch(arguments.name))


def _variables(arguments: argparse.Namespace) -> None:
    from pisalab.datasets.reader import Reader
    from pisalab.datasets.search import search

    header = Reader(arguments.file, arguments.encoding, arguments.sheet).variables.values()
    matches = search(header, arguments.word)
    if not matches:
        message = f"None of the {len(header)} variables mentions {arguments.word!r}."
        if not any(variable.label for variable in header):
            message += " This file has names only, and no labels."
        raise InputError(message)
    width = max(len(row.name) for row in matches)
    indent = "".ljust(width + 4)
    for row in matches:
        print(f"{row.name:{width}}  {row.label}".rstrip())
        if row.codes:
            print(indent + _value_labels(row.codes))


def _value_labels(codes: Mapping[Any, str]) -> str:
    """A variable's first codes with their labels, on one line.

    >>> _value_labels({1.0: "Female", 2.0: "Male"})
    '1 = Female; 2 = Male'
    """
    pairs = [f"{str(code).removesuffix('.0')} = {label}" for code, label in codes.items()]
    if len(pairs) > MOST_CODES:
        pairs = [*pairs[:MOST_CODES], "..."]
    return "; ".join(pairs)


def _init(arguments: argparse.Namespace) -> None:
    from pisalab.form.lab import copy_notebooks

    copies = copy_notebooks(arguments.folder.expanduser() / "notebooks")
    for path, is_new in copies.items():
        if is_new:
            print(f"wrote {path}")
        else:
            print(f"kept  {path}")
