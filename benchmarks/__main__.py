import sys
from importlib import import_module

NAMES = ["epoch", "fit", "scale", "simulation", "report"]
NAMES += ["verdicts", "contest", "csv_and_zip", "doors"]
NAMES += ["small_tables", "perceptrons", "explanations", "peers", "wide"]

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(NAMES):
        sys.exit(f"There is no benchmark {', '.join(unknown)}. There are {', '.join(NAMES)}.")
    for name in sys.argv[1:] or NAMES:
        module = import_module(f"benchmarks.{name}")
        print(f"\n{name}: {module.__doc__}", flush=True)
        print(module.measure().to_string(index=False, float_format="{:.4g}".format), flush=True)
