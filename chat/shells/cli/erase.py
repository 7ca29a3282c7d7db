"""whyrisk log erase"""

from argparse import Namespace
from collections.abc import Iterator

from ....models.base.errors import InputError, quoted
from ....templates.describing import plain
from ...logs.chains import Place
from ...logs.customer import Customer
from ...logs.erasing import Erased, erase_before, erase_customer, get_to_know
from ...logs.links import runs_of
from .output import notify

_RUNS_SHOWN = 12


def _lines(erased: Erased, is_done: bool) -> Iterator[str]:
    counts, runs = erased.counts, runs_of(erased.numbers)
    spans = [f"#{first}" + f"-{last}" * (last > first) for first, last in runs[:_RUNS_SHOWN]]
    yield (
        f"{erased.chain.database.name}: {counts['all']:,} turns {'are' if is_done else 'would be'} erased whole, and "
        f"{counts['part']:,} that hold other cases too in part: {', '.join(spans)}{', …' * (len(runs) > _RUNS_SHOWN)}."
    )
    if counts["timing"]:
        yield f"  To hide the hashes of turns that an earlier release logged, {counts['timing']:,} more lose `seconds`."
    if erased.last:
        yield f"  The erasure is #{erased.last[0]}. Keep its hash in place of earlier ones: {erased.last[1]}"


def _customer(options: Namespace, place: Place) -> Customer | None:
    if options.case is None and options.name:
        raise InputError("--name goes with --case.")
    if options.case is None:
        return None
    if len(options.case) > 1:
        raise InputError("--case was given more than once. Erase one case at a time.")
    get_to_know(customer := Customer(options.case[0], options.name), place)
    if len(customer.records) > 1 or len(customer.names) > 1:
        notify(
            f"The log has case {quoted(customer.case)} with {len(customer.records):,} different sets of values. "
            "All are taken to be one customer's, even if the id has served in several tables."
        )
    return customer


def erase(options: Namespace) -> int:
    place = Place(options.file)
    if customer := _customer(options, place):
        found = erase_customer(place, customer, options.yes)
    else:
        found = erase_before(place, options.before, options.yes)
    for erased in found:
        for line in _lines(erased, options.yes) if erased.numbers else ():
            print(plain(line), flush=True)
        if erased.faults:
            notify(
                f"The chain in {erased.chain.database.name} was broken already, and `log verify` will go on saying so."
            )
    if not any(erased.numbers for erased in found):
        print(plain(f"{place.name} holds nothing to erase."))
    # Also where nothing went now, since an earlier run may have been stopped just before this.
    for erased in (erased for erased in found if options.yes and erased.has_erasures):
        erased.chain.scrub()
    if not options.yes:
        notify("Nothing has been changed. To erase, add --yes.")
    return 0
