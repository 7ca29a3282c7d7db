"""python -m whyrisk.chat.training"""

import argparse
import subprocess
import sys
import time

from .jobs import JOBS

_ON_EACH_CORE = (("full",), ("spelling", "caller", "caller_spelling"))


def main() -> int:
    parser = argparse.ArgumentParser(description="Train the readers of free text, and write their weights.")
    parser.add_argument("--passes", type=int, default=1, help="over the material; 0 fits only the rankers")
    parser.add_argument("--afresh", action="store_true", help="start from nothing, and not from the stored weights")
    parser.add_argument("--only", nargs="+", choices=JOBS, help="train just these networks, in this process")
    options, started = parser.parse_args(), time.monotonic()
    if not options.only:
        command = [sys.executable, "-m", str(__package__), *sys.argv[1:], "--only"]
        return max([process.wait() for process in [subprocess.Popen([*command, *jobs]) for jobs in _ON_EACH_CORE]])
    for job in options.only:

        def report(text: str, job: str = job) -> None:
            print(f"{time.monotonic() - started:4.0f} s  {job}: {text}", flush=True)

        JOBS[job](job, options.passes, options.afresh, report)
        report("written")
    return 0


if __name__ == "__main__":
    sys.exit(main())
