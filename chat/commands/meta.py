"""Questions about words, the model and the bot itself."""

from typing import Literal

from ...explainers.what_if import Change
from .base import Command
from .call import AboutValues
from .terms import Term


class Define(AboutValues, frozen=True, tag="define"):
    summary = "what something means"
    usage = {
        "NAME": "what a column or a concept means",
        "COLUMN=VALUE": "what a value or a code means",
        "cutoff": "what a term means",
    }
    is_about_a_case = False
    bare_number = "nth"
    form: Term = ""
    nodes: tuple[str, ...] = ()
    values: tuple[Change, ...] = ()


class About(Command, frozen=True, tag="about"):
    summary = "a description of the model or its data"
    usage = {"bot": "help, and what can be asked", "model": "what kind of model it is", "data": "what data it has"}
    is_question = is_about_a_case = False
    form: Literal["", "bot", "model", "data"] = ""


class Other(Command, frozen=True, tag="other"):
    """Take back the last turn, and carry out its alternative number `step`. With the form `none`, carry out none."""

    summary = "to take back the last turn"
    usage = {
        "": "the last message was misread: take its next reading",
        "N": "choice N of a question back, or alternative N; a yes to a question back is 1",
        "none": "only take the last turn back, or say no to a question back",
    }
    is_question = is_about_a_case = False
    bare_number = "nth"
    form: Literal["", "none"] = ""
    step: int | None = None


class Social(Command, frozen=True, tag="social"):
    summary = "nothing for now"
    usage = {"hello": "a greeting", "thanks": "thanks", "bye": "a goodbye"}
    is_question = is_about_a_case = False
    is_idle = True
    form: Literal["", "hello", "thanks", "bye"] = ""
