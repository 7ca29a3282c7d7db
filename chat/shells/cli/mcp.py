"""whyrisk mcp"""

import sys
from argparse import Namespace
from contextlib import redirect_stdout

from ....models.base.errors import InputError, require_extra
from .talk import conversation_for


def mcp(options: Namespace) -> None:
    require_extra("mcp", "mcp", "whyrisk mcp")
    from ..mcp.server import serve_tools

    if options.case is not None:
        raise InputError("--case does not go with mcp: each call of a tool names its case.")
    options.agent = "mcp" if options.agent is None else options.agent
    with redirect_stdout(sys.stderr):  # A model's library may print as it loads.
        conversation = conversation_for(options).for_user(options.agent, options.role)
    serve_tools(conversation)
