"""``python -m pisalab`` is the ``pisalab`` command."""

from pisalab.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
