"""whyrisk users add, list and remove"""

from argparse import Namespace

from ...dialogue.roles import User
from ...store import users as stored
from ...store.database import open_store

_LOCK = 0x57485955  # "WHYU"


def users(options: Namespace) -> None:
    with open_store(options.store, may_create=options.action == "add").writing(_LOCK) as database:
        if options.action == "add":
            lines = [stored.add(database, User(options.name, options.role))]
        elif options.action == "list":
            lines = [f"{user.name}\t{user.role}" for user in stored.listed(database)]
        else:
            stored.remove(database, options.name)
            return
    for line in lines:
        print(line)
