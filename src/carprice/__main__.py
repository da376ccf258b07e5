"""`python -m carprice` is the `carprice` command."""

import sys

from carprice.app.cli import main

sys.exit(main())
