"""whyrisk report"""

from argparse import Namespace
from pathlib import Path

from ...models.cases import read_cases
from ...models.files import check_writable, write_text
from ...models.loading import load_scoring
from ...templates.report import report_page
from .output import notify, read_options


def report(options: Namespace) -> None:
    check_writable(options.output, options.cases, options.model)
    model = load_scoring(options.model)
    cases = read_cases(model, options.cases, read_options(options), notify) if options.cases else None
    write_text(options.output, report_page(model, cases, Path(options.model).name))
