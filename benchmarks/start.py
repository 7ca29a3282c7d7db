"""A whole `ask` in free text, in a new process, beside importing pandas and Textual."""

import compileall
import sys
from pathlib import Path

import numpy as np
from common import WHYRISK, run

# An installed package has its bytecode, as pandas has. A checkout under PYTHONDONTWRITEBYTECODE never gets it.
for folder in ("chat", "templates", "explainers", "models"):
    compileall.compile_dir(Path(__file__).parents[1] / folder, quiet=1)
commands = [
    [sys.executable, "-c", "import pandas, textual.app"],
    [*WHYRISK, "ask", "loans", "why was she turned down?"],
    [*WHYRISK, "ask", "loans", "what if she borrowed 3000?"],
]
baseline, *ours = np.median([[run(command).seconds for command in commands] for _ in range(9)], axis=0)
print(f"import pandas, textual.app: {baseline:.2f} s")
for command, seconds in zip(commands[1:], ours, strict=True):
    print(f"{command[-1]} {seconds:.2f} s, {seconds / baseline:.2f} times as long")
