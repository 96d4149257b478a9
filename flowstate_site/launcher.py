"""`python -m flowstate`. The wheel installs this file under that name."""

import os
import sys

if __name__ == "__main__":
    # Python looks in the working folder first, and the user's project may have a `memory` or `review` of its own.
    if not sys.flags.safe_path and sys.path[0] == os.getcwd():  # noqa: PTH109 - pathlib could be one of theirs too
        del sys.path[0]

    from flowstate_site.cli import main

    sys.exit(main())
