"""Flags made from the options' dataclasses, so that a setting is named, typed and explained in one place."""

import ast
import inspect
from argparse import ArgumentParser, Namespace
from collections.abc import Collection
from dataclasses import Field, fields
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
    "save_aligned": {"type": Path, "metavar": "FOLDER"},
    "scheduler": {"type": str, "metavar": "ADDRESS"},
}


def add_flags(parser: ArgumentParser, options: type, only: Collection[str], explained: bool) -> None:
    """One flag for each named field. Explaining them means reading the source, so that waits for --help."""
    explanations = field_docs(options) if explained else {}
    for field in fields(options):
        if field.name in only:
            flag = ("--no-" if field.default is True else "--") + field.name.replace("_", "-")
            text = explanations.get(field.name, "").replace("%", "%%")
            if field.default and field.default is not True:
                text += f" Default: {field.default}."
            parser.add_argument(flag, dest=field.name, default=None, help=text, **syntax(field))


def syntax(field: Field[Any]) -> dict[str, Any]:
    if field.name in SPECIAL:
        return SPECIAL[field.name]
    kind = get_args(field.type)[0] if get_origin(field.type) in (Union, UnionType) else field.type
    if kind is bool:
        return {"action": "store_false" if field.default else "store_true"}
    if get_origin(kind) is Literal:
        return {"choices": get_args(kind), "type": type(get_args(kind)[0])}
    if get_origin(kind) is tuple:
        return {"action": "extend", "nargs": "+", "type": Path, "metavar": "PHOTO"}
    return {"type": kind, "metavar": {int: "N", float: "X", Path: "FILE"}.get(kind)}


def field_docs(options: type) -> dict[str, str]:
    """The string under each field."""
    (definition,) = ast.parse(inspect.getsource(options)).body
    return {
        ast.unparse(field.target): inspect.cleandoc(ast.literal_eval(doc.value))
        for field, doc in pairwise(ast.iter_child_nodes(definition))
        if isinstance(field, ast.AnnAssign) and isinstance(doc, ast.Expr)
    }


def filled(options: type[Options], arguments: Namespace) -> Options:
    """The dataclass, with what the user gave and its own defaults for the rest."""
    given = {name: getattr(arguments, name, None) for name in inspect.signature(options).parameters}
    return options(**{k: tuple(v) if isinstance(v, list) else v for k, v in given.items() if v is not None})
