"""`python -m harsanyi`."""

import sys

from harsanyi.cli import main

sys.exit(main())
