"""Python runs this at the start of each process of a worker, since its folder leads PYTHONPATH."""

import importlib
import os
import sys
from contextlib import suppress
from pathlib import Path

if "TEAMGAP_WATCH" in os.environ:
    importlib.import_module("_teamgap_watch.connections").watch()
    importlib.import_module("_teamgap_watch.agents").follow_agents()

# This module hides any that the program's environment has under the same name.
sys.path[:] = [folder for folder in sys.path if Path(folder) != Path(__file__).parent]
_this = sys.modules.pop(__name__)
with suppress(ImportError):
    _this = importlib.import_module(__name__)
sys.modules[__name__] = _this
