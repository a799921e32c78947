"""`python -m tests.windows PACKAGE [pytest's arguments]`"""

import sys
from pathlib import Path

from tests.windows.machine import PYTHON, set_up
from tests.windows.wine import run

package, *arguments = sys.argv[1:]
set_up(Path(package))
sys.exit(run(PYTHON, "-m", "pytest", "-rsfE", *arguments))
