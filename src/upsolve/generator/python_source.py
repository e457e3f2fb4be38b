"""Cutting and joining Python source by whole statements, so that comments and layout survive."""

import ast
import re
import textwrap

from upsolve.problems.syntax import definitions, names_in, parse, try_parse

_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Import, ast.ImportFrom)
_CODE_START = re.compile(r"(?:def|class|import|from|for|while|if) |@|[\w, ]+ = |\w+\(")
_MOST_TRIES = 50


def defines(source: str, name: str) -> bool:
    tree = try_parse(source)
    return tree is not None and any(name in _bound_by(node) and not _is_stub(node) for node in tree.body)


def bound_names(source: str) -> set[str]:
    """Return every name that the source gives a value, in any scope."""
    tree = try_parse(source)
    if tree is None:
        return set()
    parameters = (node.arg for node in ast.walk(tree) if isinstance(node, ast.arg))
    return set().union(*map(_bound_by, ast.walk(tree)), parameters)


def unbound_names(source: str) -> set[str]:
    tree = try_parse(source)
    if tree:
        return names_in(tree) - bound_names(source)
    return set()


def running_part(source: str) -> str:
    """Return the source without the functions and classes that nothing at its top level leads to."""
    tree = try_parse(source)
    if tree is None:
        return source
    unreached = {node.name: node for node in tree.body if isinstance(node, ast.FunctionDef | ast.ClassDef)}
    reached = [node for node in tree.body if not isinstance(node, _DEFINITIONS)]
    for node in reached:  # it grows on the way
        reached += [unreached.pop(name) for name in names_in(node) & unreached.keys()]
    lines = source.split("\n")
    return "\n".join(line for node in reached for line in lines[node.lineno - 1 : node.end_lineno])


def without_docstrings(source: str) -> str:
    """Drop each function's docstring, where it has lines of its own and is not the whole body."""
    lines = re.split(r"\r\n|\r|\n", source)
    dropped: set[int] = set()
    for node in ast.walk(try_parse(source) or ast.Module([], [])):
        if isinstance(node, ast.FunctionDef) and ast.get_docstring(node) and len(node.body) > 1:
            docstring, following = node.body[:2]
            last = docstring.end_lineno or docstring.lineno
            if last < following.lineno and not lines[docstring.lineno - 1][: docstring.col_offset].strip():
                dropped.update(range(docstring.lineno, last + 1))
    return "\n".join(line for number, line in enumerate(lines, start=1) if number not in dropped)


def longest_program(text: str) -> str | None:
    """Return the longest run of lines that is Python, in a reply with prose around it and no fences."""
    lines = textwrap.dedent(text).split("\n")
    starts = [number for number, line in enumerate(lines) if _CODE_START.match(line)][:_MOST_TRIES]
    return max(filter(None, (_leading_program(lines[start:]) for start in starts)), key=len, default=None)


def _leading_program(lines: list[str]) -> str | None:
    """Return the lines before the first syntax error, provided that its line is unindented, as prose is."""
    try:
        parse("\n".join(lines))
    except SyntaxError as error:
        cut = (error.lineno or 1) - 1
        if not 0 < cut < len(lines) or lines[cut][:1].isspace():
            return None
        return _leading_program(lines[:cut])
    return "\n".join(lines)


def without_cut_off_tail(source: str, name: str) -> str:
    """Drop an unfinished last statement, if the function was finished before it."""
    lines = source.split("\n")
    starts = [number for number, line in enumerate(lines) if line[:1].strip()]
    for end in (len(lines), *starts[:-_MOST_TRIES:-1]):
        kept = "\n".join(lines[:end])
        if defines(kept, name):
            return kept
    return source


def without_demonstration(source: str, name: str) -> str:
    """Drop the model's own example calls and asserts: a wrong one would fail a right function."""
    tree = try_parse(source)
    if tree is None:
        return source
    needed = set().union(*(names_in(node) for node in tree.body if isinstance(node, _DEFINITIONS)), {name})
    demonstrated = {name, "print", "input", "__name__", "doctest", "unittest"}
    lines: list[str | None] = list(source.split("\n"))
    previous_end = 0
    for node in tree.body:
        used = names_in(node)
        essential = isinstance(node, _DEFINITIONS) or (name in _bound_by(node) and isinstance(node, ast.Assign))
        if isinstance(node, ast.FunctionDef) and node.name not in needed and name in used:
            demonstrated.add(node.name)  # a main() or check() of the model's own
        elif not essential and (isinstance(node, ast.Assert) or used & demonstrated) and node.lineno > previous_end:
            demonstrated |= _bound_by(node) - needed
            lines[previous_end : node.end_lineno] = [None] * ((node.end_lineno or 0) - previous_end)
        previous_end = node.end_lineno or 0
    kept = "\n".join(line for line in lines if line is not None)
    if try_parse(kept):
        return kept
    return source


def with_helpers(source: str, other_blocks: list[str]) -> str:
    """Add the imports and helpers that the code uses and the model put in blocks of their own."""
    for block in reversed(other_blocks):
        other = try_parse(block)
        if other is None:
            continue
        wanted = unbound_names(source)
        for node in reversed(other.body):
            if isinstance(node, (*_DEFINITIONS, ast.Assign)) and _bound_by(node) & wanted:
                source = f"{ast.unparse(node)}\n\n{source}"
                wanted = unbound_names(source)
    return source


def as_body_of(stub: str, body: str, name: str) -> str | None:
    """Return the stub finished with `body`, if that is a function's body without its signature."""
    body = body.strip("\n")
    first, _, rest = body.partition("\n")
    layouts = (body, textwrap.indent(body, "    "), f"    {first.strip()}\n{rest}")  # APIs strip the first indent
    for layout in layouts:
        whole = _leading_program(f"{stub.rstrip()}\n{layout}".split("\n"))
        tree = try_parse(whole) if whole else None
        if whole and tree and name in definitions(tree):
            function = next(n for n in reversed(tree.body) if getattr(n, "name", None) == name)
            own = [n for n in getattr(function, "body", []) if not isinstance(n, _DEFINITIONS)]
            if any(isinstance(n, ast.Return | ast.Yield) for statement in own for n in ast.walk(statement)):
                return whole
    return None


def _bound_by(node: ast.AST) -> set[str]:
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        return {node.name}
    if isinstance(node, ast.Import | ast.ImportFrom):
        return {(alias.asname or alias.name).partition(".")[0] for alias in node.names}
    targets = getattr(node, "targets", None) or [getattr(node, "target", None) or ast.Pass()]
    return {n.id for t in targets for n in ast.walk(t) if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}


def _is_stub(node: ast.AST) -> bool:
    return isinstance(node, ast.FunctionDef) and all(
        isinstance(n, ast.Pass) or (isinstance(n, ast.Expr) and isinstance(n.value, ast.Constant)) for n in node.body
    )
