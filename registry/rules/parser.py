"""Reads a rule's text into nodes. Python's parser finds the structure; nothing is ever executed."""

import ast
import keyword
import re
import warnings
from collections.abc import Collection
from dataclasses import dataclass

from registry.errors import InputError
from registry.rules.fields import suggestion
from registry.rules.nodes import OVER_TIME, SHIFTS, WINDOWS, Node, number

MAX_LENGTH = 4_000
MAX_DEPTH = 100
MAX_NODES = 5_000
MAX_REGRESSORS = 40

_SYMBOLS: dict[type[ast.AST], str] = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.Div: "/",
    ast.Pow: "**",
    ast.Gt: ">",
    ast.GtE: ">=",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Eq: "==",
    ast.NotEq: "!=",
    ast.And: "and",
    ast.Or: "or",
    ast.Not: "not",
    ast.USub: "negate",
}
FUNCTIONS = {
    **dict.fromkeys(("abs", "log", "exp", "sqrt", "sign", "rank", "standardize", "demean"), ("x",)),
    **dict.fromkeys((*SHIFTS, *WINDOWS), ("x", "n")),
    "clip": ("x", "low", "high"),
    "winsorize": ("x", "p"),
    "trend": (),
    "ar": ("p",),
    "ols": ("x", "..."),
}
_RESERVED = sorted(set(keyword.kwlist) - {"and", "or", "not", "if", "else", "True", "False"})
_STRING_OR_RESERVED = re.compile(rf"""("[^"]*"|'[^']*')|\b(?:{"|".join(_RESERVED)})\b""")


@dataclass(frozen=True)
class Context:
    """What a rule's operators refer to without naming it."""

    key: str  # of the methodology, for errors
    eligible: Node  # which series `rank` compares
    parameters: Collection[str] = ()
    history: Node | None = None  # what `ar` lags; None where nothing may be fitted
    ahead: int = 0  # rows from the last one that a call sees to the end of its window


def parse(text: str, context: Context) -> Node:
    """Raises InputError, naming the key, for anything outside the language or its limits."""
    reader = _Reader(context)
    if len(text) > MAX_LENGTH:
        raise reader.error(f"is longer than {MAX_LENGTH:,} characters", "Move it to a `code` file.")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            # The brackets let a rule run over several lines.
            tree = ast.parse(f"[\n{_STRING_OR_RESERVED.sub(_unreserved, text)}\n]", mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        reason = error.msg if isinstance(error, SyntaxError) else "it is nested too deep or is not text"
        raise reader.error(f"cannot be read: {reason}", "Write one expression, like `x > lag(x)`.") from None
    if not isinstance(tree, ast.List) or len(tree.elts) != 1:
        raise reader.error("must be one expression", "Write it like `x > lag(x)`.")
    node = reader.read(tree.elts[0], 0)
    node.text = ast.unparse(tree.elts[0])
    return node


def _unreserved(match: re.Match[str]) -> str:
    # Columns are often called `return` or `yield`. With a full-width first letter Python takes such a word
    # for a name, and then normalises it back.
    return match[1] or chr(ord(match[0][0]) + 0xFEE0) + match[0][1:]


@dataclass(frozen=True)
class _Reader:
    context: Context

    def error(self, fault: str, next_step: str | None = None) -> InputError:
        return InputError(f"`{self.context.key}` {fault}.", next_step)

    def read(self, tree: ast.expr, depth: int) -> Node:
        if depth > MAX_DEPTH:
            raise self.error(f"is nested more than {MAX_DEPTH} deep", "Simplify it, or use a `code` file.")
        return self.bounded(self._convert(tree, depth + 1))

    def bounded(self, node: Node) -> Node:
        if node.size > MAX_NODES:
            raise self.error(f"has more than {MAX_NODES:,} operations", "Simplify it, or use a `code` file.")
        return node

    def _convert(self, tree: ast.expr, depth: int) -> Node:
        match tree:
            case ast.Constant(int() | float() as value):
                if abs(value) > 1e308:
                    raise self.error("holds a number that is too large")
                return number(value)
            case ast.Name(name):
                return Node("parameter" if name in self.context.parameters else "column", names=(name,))
            case ast.Subscript(ast.Name(name), ast.Constant(str() as series)):
                return Node("column", names=(name, series))
            case ast.UnaryOp(ast.UAdd(), operand):
                return self.read(operand, depth)
            case ast.UnaryOp(op, operand):
                return Node(self._symbol(op), self.read(operand, depth))
            case ast.BinOp(left, op, right):
                return Node(self._symbol(op), self.read(left, depth), self.read(right, depth))
            case ast.BoolOp(op, values):
                return self._joined(self._symbol(op), [self.read(value, depth) for value in values])
            case ast.Compare(left, ops, others):
                sides = [self.read(side, depth) for side in (left, *others)]
                pairs = [Node(self._symbol(op), *sides[at : at + 2]) for at, op in enumerate(ops)]
                return self._joined("and", pairs)
            case ast.IfExp(test, body, orelse):
                return Node("if", *(self.read(part, depth) for part in (test, body, orelse)))
            case ast.Call(ast.Name(name), args, keywords):
                return self._call(name, self._arguments(name, args, keywords), depth)
            case ast.Subscript():
                raise self.error(
                    "has a bad index", 'Write `close["SPY"]` for a series, `lag(x, 1)` for a row.'
                )
        raise self.error(
            f"holds something that is not part of the rule language ({type(tree).__name__.lower()})",
            "Use numbers, columns, parameters, arithmetic, comparisons and functions such as `lag(x, 1)`.",
        )

    def _symbol(self, op: ast.AST) -> str:
        if type(op) not in _SYMBOLS:
            raise self.error(
                "uses an unknown operator", "Use + - * / **, comparisons, `and`, `or` and `not`."
            )
        return _SYMBOLS[type(op)]

    def _joined(self, op: str, parts: list[Node]) -> Node:
        if len(parts) == 1:
            return parts[0]
        half = len(parts) // 2  # a balanced tree, so that a long chain is not a deep one
        return self.bounded(Node(op, self._joined(op, parts[:half]), self._joined(op, parts[half:])))

    def _arguments(self, name: str, args: list[ast.expr], keywords: list[ast.keyword]) -> list[ast.expr]:
        if name not in FUNCTIONS:
            raise self.error(f"calls the unknown function {name[:64]!r}", suggestion(name, FUNCTIONS))
        wanted = FUNCTIONS[name]
        if name == "ols" and not keywords:
            if len(args) > MAX_REGRESSORS:
                raise self.error(f"gives `ols` more than {MAX_REGRESSORS} regressors")
            return args
        given: dict[str | None, ast.expr] = {"n": ast.Constant(1)} if name in SHIFTS else {}
        given |= dict(zip(wanted, args, strict=False)) | {word.arg: word.value for word in keywords}
        repeated = any(word.arg in wanted[: len(args)] for word in keywords)
        if len(args) > len(wanted) or repeated or set(given) != set(wanted):
            raise self.error(f"gives `{name}` the wrong arguments", f"Write `{name}({', '.join(wanted)})`.")
        return [given[argument] for argument in wanted]

    def _call(self, name: str, trees: list[ast.expr], depth: int) -> Node:
        args = [self.read(tree, depth) for tree in trees]
        if (name in OVER_TIME or name in ("ar", "winsorize")) and not args[-1].constant:
            raise self.error(
                f"gives `{name}` a value of {FUNCTIONS[name][-1]} that depends on the data",
                "Use numbers and parameters. For the larger of two values write `a if a > b else b`.",
            )
        if name == "rank":
            args.append(self.context.eligible)
        elif name == "trend":
            args.append(Node("row", number=self.context.ahead))
        elif name == "ols":
            for arg, tree in zip(args, trees, strict=True):
                arg.text = ast.unparse(tree)
        elif name == "ar" and self.context.history is not None:
            args.insert(0, self.context.history)
        node = Node(name, *args)
        if node.fitted and self.context.history is None:
            raise self.error("may not use fitted functions", "Only `rule` and `baseline` are fitted.")
        return node
