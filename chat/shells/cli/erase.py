"""whyrisk log erase"""

from argparse import Namespace
from collections import Counter
from collections.abc import Iterator

from ....models.base.databases import Database
from ....models.base.errors import InputError, quoted
from ....templates.describing import plain
from ...logs.chains import Place
from ...logs.customer import Customer
from ...logs.erasing import Erased, erase_before, erase_customer, get_to_know
from ...logs.links import runs_of
from ...store import erasing as stored
from ...store.database import open_store
from ...store.schema import calls, conversations, disputes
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


def _from_the_store(store: Database, customer: Customer | None, options: Namespace) -> Counter[str]:
    if customer:
        return stored.erase_customer(store, customer, options.yes)
    return stored.erase_before(store, options.before, options.yes)


def _line_on_the_store(store: Database, counts: Counter[str], is_done: bool) -> str:
    verb = "are" if is_done else "would be"
    rows = (
        f"{counts[table.name]:,} {table.name.removeprefix('whyrisk_')}" for table in (conversations, calls, disputes)
    )
    reworded = f" So {verb} words in {counts['reworded']:,} other disputes." * bool(counts["reworded"])
    return "{}: {}, {} and {} {} erased.{}".format(store.name, *rows, verb, reworded)


def erase(options: Namespace) -> int:
    place, store = Place(options.file), None if options.store is None else open_store(options.store, may_create=False)
    customer = _customer(options, place)
    for chain in place.chains():  # So that a wrong LOG is refused before the store is touched.
        next(chain.rows(), None)
    if others := place.other_files():
        notify(
            f"{place.name} also holds what is no month of the log, and is left alone: {quoted(', '.join(others), 200)}."
        )
    # The store goes first, since a second run could no longer learn the customer's name from the log.
    counts = _from_the_store(store, customer, options) if store else Counter[str]()
    found = (
        erase_customer(place, customer, options.yes) if customer else erase_before(place, options.before, options.yes)
    )
    for erased in found:
        for line in _lines(erased, options.yes) if erased.numbers else ():
            print(plain(line), flush=True)
        if erased.faults:
            notify(f"The chain in {erased.chain.database.name} was broken already, and `log verify` goes on saying so.")
    if not any(erased.numbers for erased in found):
        print(plain(f"{place.name} holds nothing to erase."))
    if store and options.yes:
        counts += _from_the_store(store, customer, options)  # What servers have added meanwhile.
        stored.scrub(store)
    if store:
        print(plain(_line_on_the_store(store, counts, options.yes)))
    # Also where nothing went now, since an earlier run may have been stopped just before this.
    for erased in (erased for erased in found if options.yes and erased.has_erasures):
        erased.chain.scrub()
    if not options.yes:
        notify(
            "Nothing has been changed. To erase, add --yes."
            + " If the desk has a store, add --store too." * (not store)
        )
    return 0
