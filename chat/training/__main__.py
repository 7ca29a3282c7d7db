"""python -m whyrisk.chat.training"""

import argparse
import sys

from .jobs import NETWORKS, Training

parser = argparse.ArgumentParser(description="Train the readers of free text, and write their weights.")
parser.add_argument("--passes", type=int, default=1, help="over the material; 0 fits only the rankers")
parser.add_argument("--afresh", action="store_true", help="start from nothing, and not from the stored weights")
parser.add_argument("--only", nargs="+", choices=NETWORKS, default=NETWORKS, help="train just these networks")

if __name__ == "__main__":
    options = parser.parse_args()
    sys.exit(Training(options.passes, options.afresh).run(options.only))
