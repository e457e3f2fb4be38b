"""Parsing programs that someone else wrote. `ast` raises only SyntaxError here, and tree-sitter copes with any text."""

import ast
import contextlib
import functools
import importlib
import threading
import warnings
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from upsolve.garbage import without_garbage_collection

if TYPE_CHECKING:
    from tree_sitter import Language, Node

# catch_warnings is not safe across threads.
_parsing = threading.Lock()


def parse(source: str) -> ast.Module:
    # A collection lets other threads run, and before Python 3.11.8 a tree that one of them builds spoils this one.
    with _parsing, warnings.catch_warnings(), without_garbage_collection():
        warnings.simplefilter("ignore")
        try:
            return ast.parse(source)
        except (ValueError, RecursionError, MemoryError) as error:
            raise SyntaxError(str(error) or "nested too deeply") from None


def try_parse(source: str) -> ast.Module | None:
    try:
        return parse(source)
    except SyntaxError:
        return None


def literal(text: str) -> Any:
    """Return the value that the text spells, or raise ValueError."""
    tree = try_parse(text.strip())
    if tree and len(tree.body) == 1 and isinstance(tree.body[0], ast.Expr):
        with contextlib.suppress(ValueError, TypeError, RecursionError):
            return ast.literal_eval(tree.body[0].value)
    raise ValueError("not a Python literal")


def names_in(node: ast.AST) -> set[str]:
    return {child.id for child in ast.walk(node) if isinstance(child, ast.Name)}


def definitions(tree: ast.Module) -> list[str]:
    kinds = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
    return [node.name for node in tree.body if isinstance(node, kinds)]


@functools.cache
def _grammar(syntax: str) -> "Language":
    from tree_sitter import Language

    return Language(importlib.import_module(f"tree_sitter_{syntax}").language())


def root_of(source: bytes, syntax: str) -> "Node":
    from tree_sitter import Parser

    return Parser(_grammar(syntax)).parse(source).root_node


def nodes_under(root: "Node", skipping: Callable[["Node"], bool] = lambda node: False) -> Iterator["Node"]:
    """Yield a node and all below it in the order of the text, except those that are skipped and their parts."""
    pending = [root]
    while pending:
        node = pending.pop()
        if not skipping(node):
            yield node
            pending += reversed(node.children)
