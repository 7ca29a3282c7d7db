"""How well whole calls are followed. It takes the arguments of `whyrisk judge`."""

import sys

from whyrisk.chat.shells.cli.main import run

sys.exit(run(["judge", *sys.argv[1:]]))
