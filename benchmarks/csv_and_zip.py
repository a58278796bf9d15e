"""One country's 100 columns from a CSV of 60,000 × 900, and a zip in Deflate64, in CPU seconds."""

import time
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import inflate64
import numpy as np
import pandas as pd
import polars as pl

from benchmarks.tools import cold_cache
from pisalab import read_table
from pisalab.files.formats.archive import DEFLATE64, unpack

NAMES = [f"V{i}" for i in range(899)]
WANTED = ["CNT", *NAMES[::9][:99]]
ZIPPED_BYTES = 20_000_000


def measure() -> pd.DataFrame:
    with cold_cache() as folder:
        csv, plain, wide = (Path(folder, name) for name in ("a.csv", "plain.zip", "wide.zip"))
        generate(csv)
        narrow = Path(folder, "b.csv")
        pl.read_csv(csv, n_rows=20_000, columns=["CNT", *NAMES[:399]]).write_csv(narrow)
        archives(csv.read_bytes()[:ZIPPED_BYTES], plain, wide)
        pairs = {
            "one country of ten, against pandas.read_csv(usecols)": (
                lambda: read_table(csv, WANTED, "C04"),
                lambda: pd.read_csv(csv, usecols=WANTED).query("CNT == 'C04'"),
            ),
            "all countries, against pandas.read_csv(usecols)": (
                lambda: read_table(csv, WANTED),
                lambda: pd.read_csv(csv, usecols=WANTED),
            ),
            "100 columns of 20,000 × 400, against the same": (
                lambda: read_table(narrow, NAMES[:300:3]),
                lambda: pd.read_csv(narrow, usecols=NAMES[:300:3]),
            ),
            "Deflate64, against zipfile on Deflate": (
                lambda: unpack(wide, [".csv"]),
                lambda: zipfile.ZipFile(plain).extract("a.csv", Path(folder, "plain")),
            ),
        }
        rows = [
            (name, *np.median([[*map(cold, jobs)] for _ in range(3)], 0))
            for name, jobs in pairs.items()
        ]
    table = pd.DataFrame(rows, columns=["task", "pisalab", "peer"])
    return table.assign(ratio=table.pisalab / table.peer)


def cold(job: Callable[[], Any]) -> float:
    with cold_cache():
        start = time.process_time()
        job()
        return time.process_time() - start


def generate(path: Path) -> None:
    """A quarter of the columns are indices, and the rest answers from 1 to 4. A tenth are gaps."""
    rng, n = np.random.default_rng(0), 60_000
    columns = {"CNT": np.repeat([f"C{country:02}" for country in range(10)], n // 10)}
    for i, name in enumerate(NAMES):
        values = rng.integers(1, 5, n) if i % 4 else rng.standard_normal(n).round(4)
        columns[name] = pl.Series(values).scatter(rng.choice(n, n // 10), None)
    pl.DataFrame(columns).write_csv(path)


def archives(content: bytes, plain: Path, wide: Path) -> None:
    with zipfile.ZipFile(plain, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.csv", content)
    deflater = inflate64.Deflater()
    with zipfile.ZipFile(
        wide, "w"
    ) as archive:  # zipfile lacks the method, so it is only told of it
        archive.writestr("a.csv", deflater.deflate(content) + deflater.flush())
        member = archive.getinfo("a.csv")
        member.compress_type, member.file_size = DEFLATE64, len(content)
        member.CRC = zlib.crc32(content)
