import sys

from heat_like.cli.main import main

sys.exit(main())
