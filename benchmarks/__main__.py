import importlib
import os
import platform
import sys

from benchmarks.harness import missed

NAMES = (
    "overhead",
    "scale",
    "viewer",
    "proxy",
    "dry_runs",
    "traces",
    "environments",
    "intervals",
    "compare",
    "noisy",
    "power",
    "diagnosis",
    "blame",
    "others",
    "precheck",
    "cheaper",
    "agents",
    "improve",
)

print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}")
for name in sys.argv[1:] or NAMES:
    if name not in NAMES:
        sys.exit(f"unknown benchmark {name!r}; choose from: {', '.join(NAMES)}")
    print(f"\n## {name}", flush=True)
    importlib.import_module(f"benchmarks.{name}").main()
sys.exit(f"\nTargets missed: {'; '.join(missed)}" if missed else 0)
