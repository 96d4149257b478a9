import sys

from flowstate_site.cli import main

sys.exit(main())
