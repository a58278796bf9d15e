import io
import os
import shutil
from pathlib import Path
from types import SimpleNamespace

import matplotlib.pyplot as plt
import nbformat
import numpy as np
import pandas as pd
import pyreadstat
import pytest
import xlsxwriter
from hypothesis import settings
from playwright.sync_api import sync_playwright
from threadpoolctl import threadpool_limits

from pisalab.datasets.standin import generate
from pisalab.progress import RUNNER
from pisalab.report.chapters import item_of
from pisalab.report.tables import csv_of
from pisalab.results import Results
from pisalab.run.declared import shipped
from pisalab.stats.metrics import average
from pisalab.stats.survey import estimate

settings.register_profile("seeded", derandomize=True, max_examples=25, deadline=None, database=None)
settings.load_profile("seeded")

MICRODATA = Path(os.environ["PISALAB_DATA"]).resolve() if os.environ.get("PISALAB_DATA") else None


def frame_of(table):
    texts = dict.fromkeys(table["texts"], "str")
    return pd.read_csv(io.BytesIO(csv_of(table)), dtype=texts, keep_default_na=False, na_values="")


@pytest.fixture(scope="session", autouse=True)
def sandbox(tmp_path_factory):
    """No test downloads anything or touches the user's own folders."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PISALAB_OFFLINE", "1")
        patch.setenv("PISALAB_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("PISALAB_DATA", str(MICRODATA or tmp_path_factory.mktemp("data")))
        with threadpool_limits(1):  # tests run side by side
            yield


@pytest.fixture(scope="session")
def microdata():
    """The path of a real student file, or a skip that says why there is none."""

    def find(name):
        if MICRODATA is None or not (MICRODATA / name).exists():
            pytest.skip(f"needs the real student file {name} in the folder named by PISALAB_DATA")
        return MICRODATA / name

    return find


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on PATH")
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=quiet)


@pytest.fixture(scope="session")
def write_notebook():
    """Write a notebook of two sections, whose report gives a planted number times a parameter."""

    def write(path, out):
        markdown = nbformat.v4.new_markdown_cell
        code = nbformat.v4.new_code_cell
        parameters = f'data: str = "stand-in"\nfactor: int = 2\nout: str = {str(out)!r}'
        setup = (
            "from pisalab import resolve\nfrom pisalab.results import Results\n\n"
            'settings = resolve("20_mine", globals())\n'
            "sample = settings.sample\nshow = Results(settings)"
        )
        cells = [
            markdown("# A product"),
            code(parameters, metadata={"tags": ["parameters"]}),
            code(setup),
            markdown("## First section\n\nEvery student counts once."),
            code('base = 1111\nshow.methods(f"The base is {base}.")'),
            code('show.finding(f"The product is {base * settings.factor}.")'),
            markdown("## Second section"),
            code('show.table("means", sample.frame[["ESCS"]].mean().to_frame("mean"), "Means")'),
            code('show.file("model.json", str(settings.factor).encode(), "a model")'),
            code("show.report()"),
        ]
        kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
        notebook = nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": kernel})
        path.parent.mkdir(parents=True, exist_ok=True)
        nbformat.write(notebook, path)
        return notebook

    return write


@pytest.fixture(scope="session")
def contents():
    """Every file below a folder, with its bytes."""

    def read(folder):
        return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}

    return read


@pytest.fixture
def save(tmp_path):
    """Write a frame, text or bytes as a file, and give its path."""

    def write(content, name="data.csv"):
        if isinstance(content, pd.DataFrame):
            content = (
                content.to_parquet() if name.endswith("parquet") else content.to_csv(index=False)
            )
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return str(tmp_path / name)

    return write


@pytest.fixture(scope="session")
def play(tmp_path_factory):
    """Run a notebook's cells in this process, and give its variables, `text`, `tables` and `figures`.

    Figures are built, but not drawn, and no report is written.
    """

    def run(stem, **parameters):
        notebook = shipped()[stem]
        names = {name: found.default for name, found in notebook.parameters.items()}
        if parameters.get("quick"):
            names |= {name: p.quick for name, p in notebook.parameters.items() if p.quick}
        names |= {"jobs": 1} if "jobs" in names else {}
        names |= {"__name__": "__main__", "out": str(tmp_path_factory.mktemp("out")), **parameters}
        figures = {}

        def figure(self, name, figure, caption, *args, **options):
            plt.close(figure.figure)
            figures[name] = SimpleNamespace(figure=figure.figure, caption=caption)

        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(Results, "figure", figure)
            patch.setenv(RUNNER, names["out"])  # which saves each file at once, and no report
            for source in notebook.code:
                exec(compile(source, stem, "exec"), names)
        items = [item_of(output) for output in names["show"]._outputs]
        return SimpleNamespace(
            **names
            | {
                "text": "\n".join(item["text"] for item in items if "text" in item),
                "tables": {item["name"]: frame_of(item) for item in items if "csv" in item},
                "figures": figures,
            }
        )

    return run


@pytest.fixture
def students():
    """Synthetic students of 40 schools, in PISA's layout."""
    frame = generate()
    frame.attrs = {}
    return frame[frame.CNTSCHID <= 40].copy()


@pytest.fixture(scope="session")
def pupils():
    """200 invented rows that are not PISA, with a text category and gaps."""
    rng = np.random.default_rng(0)
    hours, track = (
        rng.uniform(0, 10, 200).round(1),
        rng.choice(["arts", "science", "vocational"], 200),
    )
    sleep = rng.normal(7, 1, 200).round(1)
    grade = (40 + 4 * hours + 8 * (track == "science") + rng.normal(0, 5, 200)).round(1)
    frame = pd.DataFrame({"grade": grade, "hours": hours, "sleep": sleep, "track": track})
    frame.loc[::17, "sleep"], frame.loc[::23, "track"] = np.nan, None
    return frame


@pytest.fixture
def roster():
    """40 invented pupils, whose mean score is 60."""
    i = np.arange(40)
    return pd.DataFrame(
        {
            "name": [f"Pupil {n}" for n in i + 1],
            "hours": i * 7 % 10 + 1.0,
            "score": 40.5 + i * 17 % 40,
            "track": np.where(i % 3, "arts", "science"),
        }
    )


@pytest.fixture
def book(tmp_path):
    """Write a workbook from lists of rows by sheet, and give its path."""

    def write(**sheets):
        with xlsxwriter.Workbook(tmp_path / "book.xlsx") as workbook:
            for name, rows in sheets.items():
                sheet = workbook.add_worksheet(name)
                for i, row in enumerate(rows):
                    sheet.write_row(i, 0, row)
        return tmp_path / "book.xlsx"

    return write


@pytest.fixture
def spss(tmp_path):
    """Write an SPSS file with these value labels, and give its path."""

    def write(frame, labels=None, name="a.sav", **options):
        frame = pd.DataFrame(frame)
        pyreadstat.write_sav(frame, tmp_path / name, variable_value_labels=labels, **options)
        return tmp_path / name

    return write


@pytest.fixture
def mean():
    """The outcome's mean and its standard error by a sample's design, in some rows or all."""

    def compute(sample, rows=slice(None), of=lambda y: y):
        weightings, _ = sample.replicate_weights()
        draws = sample.frame[sample.roles.outcome].to_numpy()[rows].T
        kept = weightings._replace(weights=weightings.weights[rows])
        return tuple(estimate(lambda y, W: {"": average(of(y), W)}, draws, kept).iloc[0, 1:])

    return compute


@pytest.fixture
def few(students):
    """The students of ten schools, with science alone."""
    return students[students.CNTSCHID <= 10].filter(regex="^(?!PV.*(MATH|READ))")
