"""Flags made from the options' dataclasses, so that a setting is named, typed and explained in one place."""

import ast
import inspect
from argparse import SUPPRESS, ArgumentParser, Namespace
from collections.abc import Collection
from dataclasses import Field, fields
from enum import Enum, auto
from itertools import pairwise
from pathlib import Path
from types import UnionType
from typing import Any, Literal, TypeVar, Union, get_args, get_origin

from . import values

Options = TypeVar("Options")

SPECIAL: dict[str, dict[str, Any]] = {
    "exposures": {"type": values.exposures, "metavar": "T,T,..."},
    "memory": {"type": values.size, "metavar": "SIZE"},
    "reference": {"type": str, "metavar": "PHOTO"},
    "response": {"type": str, "metavar": "FILE"},
    "save_aligned": {"type": values.path, "metavar": "FOLDER"},
    "scheduler": {"type": str, "metavar": "ADDRESS"},
}
REWORDED = {  # where the flag differs from the field
    "align": "Do not align the frames: for a tripod or a microscope.",
    "memory": "The memory budget, such as 4G. By default, half of what is free.",
    "exposures": "Binding exposure times in the order of the photos, such as 1/250,0.004,2s.",
}
USUAL = {  # what the short help shows of long dataclasses
    *("scale", "reference", "fast", "align", "deghost", "exposures", "memory", "keep_highlights", "thorough"),
    *("look", "ev", "gain_map", "overwrite"),
}
FEW = 5  # fields; a shorter dataclass is shown whole


class Detail(Enum):
    """Which flags are explained. That means reading the source, so it waits for a call for help."""

    NONE = auto()
    USUAL = auto()
    ALL = auto()


def add_flags(
    parser: ArgumentParser, options: type, detail: Detail, only: Collection[str], without: Collection[str]
) -> None:
    """One flag for each field: --no-NAME for a switch that is on by default, and else --NAME."""
    chosen = [field for field in fields(options) if field.name not in without and (not only or field.name in only)]
    explanations = {} if detail is Detail.NONE else field_docs(options)
    for field in chosen:
        flag = ("--no-" if field.default is True else "--") + field.name.replace("_", "-")
        text = REWORDED.get(field.name) or explanations.get(field.name, "").replace("%", "%%")
        if field.default and field.default is not True:
            text += f" Default: {field.default}."
        shown = detail is Detail.ALL or field.name in USUAL or len(fields(options)) < FEW
        parser.add_argument(flag, dest=key(options, field), help=text if shown else SUPPRESS, **syntax(field))
        parser.set_defaults(**{key(options, field): None})


def key(options: type, field: Field[Any]) -> str:
    """Two dataclasses may each have a field of one name."""
    return f"{options.__name__}.{field.name}"


def syntax(field: Field[Any]) -> dict[str, Any]:
    if field.name in SPECIAL:
        return SPECIAL[field.name]
    kind = get_args(field.type)[0] if get_origin(field.type) in (Union, UnionType) else field.type
    if kind is bool:
        return {"action": "store_false" if field.default else "store_true"}
    if get_origin(kind) is Literal:
        word = values.suffix if field.name == "format" else str.lower
        return {"choices": get_args(kind), "type": int if isinstance(get_args(kind)[0], int) else word}
    if get_origin(kind) is tuple:
        return {"action": "extend", "nargs": "+", "type": values.path, "metavar": "PHOTO"}
    if kind is Path:
        return {"type": values.path, "metavar": "FILE"}
    return {"type": values.number, "metavar": "X"} if kind is float else {"type": kind, "metavar": "N"}


def field_docs(options: type) -> dict[str, str]:
    """The string under each field."""
    (definition,) = ast.parse(inspect.getsource(options)).body
    return {
        ast.unparse(field.target): inspect.cleandoc(ast.literal_eval(doc.value))
        for field, doc in pairwise(ast.iter_child_nodes(definition))
        if isinstance(field, ast.AnnAssign) and isinstance(doc, ast.Expr)
    }


def given(options: type, arguments: Namespace) -> dict[str, Any]:
    """The fields that the user set."""
    typed = {field.name: getattr(arguments, key(options, field), None) for field in fields(options)}
    return {name: tuple(it) if isinstance(it, list) else it for name, it in typed.items() if it is not None}


def filled(options: type[Options], arguments: Namespace) -> Options:
    return options(**given(options, arguments))
