"""`python train.py wavelet=morlet` is `cwtloc train wavelet=morlet`.

Hydra composes conf/config.yaml, and the function `train` in cwtloc/research/train.py runs it.
"""

import sys

from cwtloc.cli.main import main

if __name__ == "__main__":
    main(["train", *sys.argv[1:]])
