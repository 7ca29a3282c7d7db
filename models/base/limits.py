"""Stated limits, set above what users bring. docs/limits.md lists them."""

from .errors import InputError

QUESTION_CHARACTERS = 20_000
QUESTION_PIECES = 500
"""Words in a question, or the pieces that the encoder cuts them into."""
COMMANDS_IN_A_TURN = 40
READER_REPLY_BYTES = 2**20
READER_SECONDS = 600
WHAT_IFS = 100
STATE_ITEMS = 20_000
REQUEST_BYTES = 32 * 2**20
PAGE_REQUEST_BYTES = 2**20
REQUESTS_A_MINUTE = 300
"""From one user to one server."""
REQUESTS_A_MINUTE_WITHOUT_USERS = 3_000
CONVERSATIONS = 2_000
"""Of one user; and as many of the API's replies, kept for a retry."""
IDLE_HOURS = 24
NAME_CHARACTERS = 200
"""Of a user's name, and of a request's `case` or `request_id`."""
NOTE_CHARACTERS = 2_000
DOCUMENT_BYTES = 32 * 2**20
THEIR_MODEL_BYTES = 256 * 2**20
"""A model from another library, as given to `wrap`."""
YAML_BYTES = 4 * 2**20
NESTING = 40
YAML_NODES = 500_000
TABLE_COLUMNS = 2_000
WORKBOOK_BYTES = 2**30
CATEGORIES = 20_000
PARAMETERS = 12_000
"""Knots and categories that one fit learns."""
CONDITIONS = 200
TREE_DEPTH = 12
VARIABLES = 500
VERSIONS = 100
RULES = 500
DOMAIN_VALUES = 10_000
EQUATION_CHARACTERS = 4_000
EQUATION_DEPTH = 100
BRACKETS = 8
GROUPS = 1_000
JOINT_EVALUATIONS = 20_000
"""Combinations of inputs that one search for advice tries on a causal model."""


def check(what: str, size: int, limit: int) -> None:
    if size > limit:
        raise InputError(f"{what} is {size:,}, above the limit of {limit:,}.")
