"""What the benchmark scripts share."""

import importlib
import os
import sys
from pathlib import Path

BUILD = Path(os.environ.get("HEDDLE_BUILD_DIR", Path(__file__).resolve().parents[2] / "build"))

sys.path.append(str(BUILD / "python"))
heddle = importlib.import_module("heddle")
