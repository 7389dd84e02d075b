"""Train from a checkout: the same as `cwtloc train`."""

import sys

from cwtloc.cli.main import main

if __name__ == "__main__":
    main(["train", *sys.argv[1:]])
