"""Questions about words, the model and the bot itself."""

from typing import Literal

from ...explainers.what_if import Change
from .base import Command
from .call import AboutValues
from .terms import Term


class Define(AboutValues, frozen=True, tag="define"):
    summary = "what something means"
    is_about_a_case = False
    bare_number = "nth"
    form: Term = ""
    nodes: tuple[str, ...] = ()
    values: tuple[Change, ...] = ()


class About(Command, frozen=True, tag="about"):
    summary = "a description of the model or its data"
    is_question = is_about_a_case = False
    form: Literal["", "bot", "model", "data"] = ""


class Other(Command, frozen=True, tag="other"):
    """Take back the last turn, and carry out its alternative number `step`. With the form `none`, carry out none."""

    summary = "to take back the last turn"
    is_question = is_about_a_case = False
    bare_number = "nth"
    form: Literal["", "none"] = ""
    step: int | None = None


class Social(Command, frozen=True, tag="social"):
    summary = "nothing for now"
    is_question = is_about_a_case = False
    is_idle = True
    form: Literal["", "hello", "thanks", "bye"] = ""
