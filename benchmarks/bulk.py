"""`whyrisk score` on a million rows beside pandas reading and writing them, and its memory on ten million."""

import shutil
import sys
import tempfile
from pathlib import Path

import pandas as pd
from common import WHYRISK, fastest, run, task_from_arguments

task = task_from_arguments(__doc__)
with tempfile.TemporaryDirectory() as scratch:
    model, million, ten_million, output = (Path(scratch, name) for name in ("m.json", "1.csv", "10.csv", "out.csv"))
    run(task.fit_command(model))
    pd.read_csv(task.options.table, dtype=str).sample(10**6, replace=True, random_state=0).to_csv(million, index=False)
    copy = "import pandas, sys; pandas.read_csv(sys.argv[1]).to_csv(sys.argv[2], index=False)"
    theirs = fastest([sys.executable, "-c", copy, million, output])
    ours = fastest([*WHYRISK, "score", model, million, "-o", output])
    print(f"pandas, a million rows:  {theirs}")
    print(f"whyrisk, a million rows: {ours}; {ours.seconds / theirs.seconds:.2f} times pandas", flush=True)
    with ten_million.open("wb") as large:
        for copy_number in range(10):
            with million.open("rb") as small:
                if copy_number:
                    small.readline()
                shutil.copyfileobj(small, large)
    print(f"whyrisk, ten million:    {run([*WHYRISK, 'score', model, ten_million, '-o', output])}")
