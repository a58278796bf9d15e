"""The ``pisalab`` command. Each subcommand imports what it needs, so that ``--help`` is instant."""

import argparse
import atexit
import gc
import io
import re
import shutil
import signal
import sys
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

from pisalab.coerce import coerce
from pisalab.errors import InputError, RunFailed
from pisalab.paths import bundled

MOST_CODES = 12
READING = {
    "schools": "a school file, if the model needs its columns",
    "country": "a code such as FIN, to keep one country's rows",
    "missing": "values that mean no answer, such as 99",
    "year": "the cycle, if the file does not tell it",
    "sheet": "of a workbook",
    "encoding": "of a text file, such as cp1254",
}


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a redirected output on Windows is cp1252
        sys.stdout.reconfigure(errors="backslashreplace")
    # nbformat would otherwise spend two seconds on a grammar of web addresses, which it never uses.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    # A short process gains nothing from searching its imports for garbage, least of all as it ends.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    words = list(sys.argv[1:] if argv is None else argv)
    for i in range(2, len(words)):
        if (words[i - 2] == "-p" or words[i - 1] == "--missing") and re.match(r"-[\d.]", words[i]):
            words[i] = f" {words[i]}"  # or argparse would take -99,-88 for an option
    arguments, extra = (parser := _parser()).parse_known_args(words)
    if extra:
        parser.error(
            f"{' '.join(extra)} was not expected. Write a list with commas and no spaces, and name "
            f"notebooks first."
        )
    try:
        arguments.command(arguments)
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        sys.stdout = None
    except (InputError, RunFailed, OSError) as error:
        print(f"pisalab: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt as stop:
        print(f"\npisalab: {str(stop) or 'Interrupted.'}", file=sys.stderr)
        return 130
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "pisalab",
        description="Reproduce and test studies that predict PISA scores with small neural networks.",
    )
    parser.add_argument("--version", action="version", version=version("pisalab"))
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    run = commands.add_parser("run", help="run notebooks and write the report")
    which = "a number, a stem or a path; by default all that apply"
    run.add_argument("notebooks", nargs="*", metavar="NOTEBOOK", help=which)
    pairs: dict = {"nargs": 2, "action": "append", "default": [], "metavar": ("NAME", "VALUE")}
    run.add_argument("-p", help="set a parameter; a list is comma-separated", **pairs)
    run.add_argument("-f", type=Path, metavar="PARAMS.yaml", help="a file of them; -p overrides it")
    run.add_argument("--quick", action="store_true", help="few repeats, to see that all works")
    run.add_argument("--out", metavar="DIR", help="the run's folder (default: runs/default)")
    run.set_defaults(command=_run)

    report = commands.add_parser("report", help="write the report of executed notebooks")
    report.add_argument("notebooks", nargs="+", type=Path, metavar="NOTEBOOK.ipynb")
    report.add_argument(
        "--out", type=Path, default="runs/report", metavar="DIR", help="default: runs/report"
    )
    report.set_defaults(command=_report)

    predict = commands.add_parser("predict", help="apply a saved model to the rows of a file")
    predict.add_argument("model", metavar="MODEL", help="model.json, or the run's folder")
    predict.add_argument("file", metavar="FILE", help="a path or a registered name")
    predict.add_argument("--out", type=Path, required=True, metavar="FILE.csv")
    for name, meaning in READING.items():
        predict.add_argument(f"--{name}", help=meaning)
    predict.set_defaults(command=_predict)

    fetch = commands.add_parser("fetch", help="download and verify a registered data set")
    names = "pisa2015-tur (default), pisa2018-tur or pisa2018-tur-schools"
    fetch.add_argument("name", nargs="?", default="pisa2015-tur", metavar="NAME", help=names)
    fetch.set_defaults(command=_fetch)

    variables = commands.add_parser("variables", help="search a file's variable names and labels")
    variables.add_argument("file", metavar="FILE", help="a path or a registered name")
    variables.add_argument("word", nargs="?", default="", metavar="WORD")
    for name in ("encoding", "sheet"):
        variables.add_argument(f"--{name}", help=READING[name])
    variables.set_defaults(command=_variables)

    init = commands.add_parser("init", help="write DIR/notebooks/, never overwriting")
    init.add_argument("folder", type=Path, metavar="DIR")
    init.set_defaults(command=_init)
    return parser


def _run(arguments: argparse.Namespace) -> None:
    from pisalab.run.plan import choose_notebooks, read_parameters

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # clean up as after Ctrl-C
    values: dict = {"quick": True} if arguments.quick else {}
    values |= (read_parameters(arguments.f) if arguments.f else {}) | dict(arguments.p)
    named_out = coerce("out", values.pop("out", ""), str)
    notebooks = choose_notebooks(arguments.notebooks, values)
    from pisalab.run.batch import run

    out = Path(arguments.out or named_out or "runs/default").expanduser()
    print(run(notebooks, values, out, named=bool(arguments.notebooks)))


def _report(arguments: argparse.Namespace) -> None:
    from pisalab.run.batch import report

    # A Windows shell leaves *.ipynb to the program.
    found = (
        [path] if path.exists() else sorted(path.parent.glob(path.name)) or [path]
        for path in arguments.notebooks
    )
    print(report([path for paths in found for path in paths], arguments.out.expanduser()))


def _predict(arguments: argparse.Namespace) -> None:
    from pisalab.models.saved import load_model
    from pisalab.report.tables import csv_of, pack

    out, given = arguments.out.expanduser(), vars(arguments)
    inputs = [Path(given[name] or "").expanduser() for name in ("model", "file", "schools")]
    if out.suffix.lower() != ".csv" or (
        out.exists() and any(p.exists() and p.samefile(out) for p in inputs)
    ):
        raise InputError(f"--out must name a .csv file other than those to be read, and not {out}.")
    model = load_model(arguments.model)
    table = model.predict(arguments.file, **{name: given[name] for name in READING if given[name]})
    out.parent.mkdir(parents=True, exist_ok=True)
    out.write_bytes(csv_of(pack("predicted", table)))
    print(
        f"{out}: {len(table):,} rows, of which {(table.gaps > 0).sum():,} have gaps and "
        f"{table.out_of_range.sum():,} lie outside the range of the training rows."
    )
    if model.content["synthetic"]:
        print("The model was fitted to synthetic students.")


def _fetch(arguments: argparse.Namespace) -> None:
    from pisalab.files.registry import fetch

    print(fetch(arguments.name))


def _variables(arguments: argparse.Namespace) -> None:
    from pisalab.datasets.table import variables

    table = variables(arguments.file, encoding=arguments.encoding, sheet=arguments.sheet)
    word = arguments.word.casefold()
    found = [row for row in table.itertuples() if word in f"{row.name} {row.label}".casefold()]
    if not found:
        unlabelled = "" if table.label.any() else " This file has names only, and no labels."
        raise InputError(
            f"None of the {len(table)} variables mentions {arguments.word!r}.{unlabelled}"
        )
    width = max(len(row.name) for row in found)
    for row in found:
        print(f"{row.name:{width}}  {row.label}".rstrip())
        codes = [f"{str(code).removesuffix('.0')} = {words}" for code, words in row.codes.items()]
        if shown := codes[:MOST_CODES] + ["..."] * (len(codes) > MOST_CODES):
            print(f"{'':{width}}    {'; '.join(shown)}")


def _init(arguments: argparse.Namespace) -> None:
    folder = arguments.folder.expanduser() / "notebooks"
    folder.mkdir(parents=True, exist_ok=True)
    for notebook in sorted(bundled("notebooks").glob("*.ipynb")):
        target = folder / notebook.name
        print(f"{'kept ' if target.exists() else 'wrote'} {target}")
        if not target.exists():
            shutil.copyfile(notebook, target)
