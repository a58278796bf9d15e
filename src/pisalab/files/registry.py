"""The data sets that have a name: where they come from, and which one ``auto`` means."""

import os
import sys
from pathlib import Path

from pisalab.errors import InputError, suggest
from pisalab.paths import bundled, data_folder, sha256

ADDRESS = "https://raw.githubusercontent.com/tuevpaket/tuev/92c1d67fb537498dbe98c156627f1b36c26fba63/data/"
#: For each name, the file and its SHA-256.
REGISTRY = {
    "pisa2015-tur": (
        "PISA_STU_2015.rda",
        "2552f1171ee0a89fa2859bc46d39e2f96cfd7a78b42a39fdf6271bb687d0c497",
    ),
    "pisa2018-tur": (
        "PISA_STU_2018.rda",
        "485dc0bac996202559fee0a36c056c58f012641fa8413cc4305b3bdbbd83f9f0",
    ),
    "pisa2018-tur-schools": (
        "PISA_SCH_2018.rda",
        "2890df9ad2d00a42ff3c44f1a98883a60c54d41628ac92fc14244c4cece8c5ee",
    ),
}
DEFAULT = "pisa2015-tur"
STAND_IN = "stand-in"
CREDIT = (
    "The student data are the OECD's (PISA), as published in the R package tuev by Karatoprak "
    "Erşen and Atalay Kabasakal. The OECD's terms apply (www.oecd.org/termsandconditions): do "
    "not pass the file on."
)
TIMEOUT_SECONDS = 5  # without an answer


class Unreachable(InputError):
    """A registered file is not here and cannot be downloaded."""


def fetch(name: str = DEFAULT) -> Path:
    """The path of a registered file with the right checksum, downloaded if it is not there."""
    if name not in REGISTRY:
        raise InputError(
            f"No data set is called {name!r}.{suggest(name, REGISTRY)} There are "
            f"{', '.join(REGISTRY)}."
        )
    file_name, expected = REGISTRY[name]
    path = data_folder() / file_name
    if not path.exists():
        _download(name, path, expected)
        return path
    actual = sha256(path)
    if actual != expected:
        raise InputError(
            f"{path} is damaged, or is not {name}: its SHA-256 is {actual}, where {expected} is "
            f"expected. Move it away and run `pisalab fetch {name}`."
        )
    return path


def _download(name: str, path: Path, expected: str) -> None:
    """Download the file to this path, where it arrives only if it has the expected SHA-256."""
    way_out = f"Put {path.name} into {path.parent}, or set PISALAB_DATA to a folder that has it."
    if os.environ.get("PISALAB_OFFLINE", "0") not in ("", "0"):
        raise Unreachable(f"{name} is not here, and PISALAB_OFFLINE forbids a download. {way_out}")
    import pooch  # slow to import, and needed once

    pooch.get_logger().setLevel("WARNING")
    downloader = pooch.HTTPDownloader(timeout=TIMEOUT_SECONDS)
    try:
        pooch.retrieve(
            url=ADDRESS + path.name,
            known_hash=expected,
            fname=path.name,
            path=path.parent,
            downloader=downloader,
        )
    except OSError as error:
        raise Unreachable(
            f"{name} could not be downloaded ({type(error).__name__}). {way_out}"
        ) from error
    except ValueError as error:
        raise InputError(f"The download of {name} is not the registered file. {error}") from error
    print(f"Downloaded {name}. {CREDIT}", file=sys.stderr)


def locate(data: str | os.PathLike) -> Path:
    """The file behind a registered name or a path."""
    if data in REGISTRY:
        return fetch(str(data))
    path = Path(data).expanduser().absolute()
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give one of the files in it.")
    if not path.is_file():
        if (path.parent.parent / path.name).is_file():
            above = Path(os.path.normpath(Path(data).parent / ".." / path.name)).as_posix()
            raise InputError(f"There is no file {path}. Did you mean {above}, one folder up?")
        names = [*_names_in(path.parent), *REGISTRY, STAND_IN]
        raise InputError(f"There is no file {path}.{suggest(path.name, names)}")
    return path


def _names_in(folder: Path) -> list[str]:
    if not folder.is_dir():
        return []
    return [item.name for item in folder.glob("*")]


def choose_source(data: str) -> str:
    """What the parameter ``data`` means: a registered name, the stand-in or an absolute path.

    ``auto`` is the default data set, or the stand-in if that cannot be had. Nothing else falls back.
    """
    if data in ("", "auto"):
        try:
            fetch(DEFAULT)
        except Unreachable:
            return STAND_IN
        return DEFAULT
    if data == STAND_IN or data in REGISTRY:
        return data
    return str(locate(data))


def checksum(data: str) -> str:
    """The SHA-256 of the file, or of the aggregates that the stand-in is generated from."""
    if data == STAND_IN:
        return sha256(bundled("data") / "stand_in.json")
    return sha256(locate(data))
