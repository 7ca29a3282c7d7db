"""The order of an answer's words, tables and pictures, which is the same in the app and on the page."""

from ...templates.describing import plain
from ...templates.grids import Grid, blocks
from ...templates.pictures.kinds import Graph, Picture
from ..replying.turn import Part


def pieces_of(part: Part) -> list[str | Grid | Picture]:
    """A graph is the answer itself, so it comes first. A chart follows the words, unless a table would push it
    out of sight: then it follows the first paragraph, which gives the result."""
    words = blocks("\n".join(map(plain, part.shown.splitlines())), part.leads)
    graphs = [picture for picture in part.pictures if isinstance(picture, Graph)]
    charts = [picture for picture in part.pictures if not isinstance(picture, Graph)]
    has_a_table = any(isinstance(block, Grid) for block in words)
    at = 1 if has_a_table and isinstance(words[0], str) and words[0].endswith(".") else len(words)
    return [*graphs, *words[:at], *charts, *words[at:]]
