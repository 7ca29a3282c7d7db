"""The Model Context Protocol over standard input and output, on its official SDK."""

import json
from importlib.metadata import version
from typing import Any

import anyio
import anyio.to_thread
from mcp import types
from mcp.server import Server
from mcp.server.stdio import stdio_server

from ....models.base.errors import InputError, quoted, unknown
from ...conversation import Conversation, context_of, drafted, without_a_case
from .tools import Tool, instructions, tools_for


def _listed(tool: Tool) -> types.Tool:
    hints = types.ToolAnnotations(read_only_hint=tool.is_read_only, destructive_hint=False, open_world_hint=False)
    return types.Tool(name=tool.name, description=tool.description, input_schema=tool.schema, annotations=hints)


def server_for(opening: Conversation) -> Server[Any]:
    resources = context_of(opening).resources
    tools, one_at_a_time = tools_for(resources), anyio.Lock()

    def answered(name: str, arguments: dict[str, Any]) -> types.CallToolResult:
        try:
            if name not in tools:
                raise unknown(f"tool, for the role {resources.user and resources.user.role}, named", name, tools)
            conversation = without_a_case(opening.resumed()) if resources.source else opening
            draft = drafted(conversation, *tools[name].request(arguments))
            if unused := [slot for step in draft.steps for slot in step.resolved.unused]:
                raise InputError(
                    f"with these arguments, the tool has no use for {quoted(unused[0].column or unused[0].role)}."
                )
            draft.record()
        except InputError as error:
            return types.CallToolResult(content=[types.TextContent(text=str(error))], is_error=True)
        return types.CallToolResult(
            content=[types.TextContent(text=draft.turn.answer)],
            structured_content=json.loads(json.dumps(draft.turn.to_json())),
            is_error=draft.steps[-1].has_failed,
        )

    async def list_tools(_context: Any, _page: Any) -> types.ListToolsResult:
        return types.ListToolsResult(tools=list(map(_listed, tools.values())))

    async def call_tool(_context: Any, call: types.CallToolRequestParams) -> types.CallToolResult:
        async with one_at_a_time:
            return await anyio.to_thread.run_sync(answered, call.name, call.arguments or {})

    return Server(
        "whyrisk",
        version=version("whyrisk"),
        instructions=instructions(resources),
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


def serve_tools(opening: Conversation) -> None:
    """Until the client closes standard input. Meanwhile the SDK sends whatever is printed to standard error."""

    async def serve() -> None:
        server = server_for(opening)
        async with stdio_server() as (reading, writing):
            await server.run(reading, writing, server.create_initialization_options())

    anyio.run(serve)
