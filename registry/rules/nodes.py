"""A parsed rule: a tree over a closed set of operators, none of which can read a later row."""

from collections.abc import Iterator

# Operators over time, with the least count of rows that each accepts.
SHIFTS = {"lag": 0, "change": 1, "pct_change": 1}
WINDOWS = {"mean": 1, "sum": 1, "min": 1, "max": 1, "ema": 1, "std": 2, "zscore": 2}
OVER_TIME = SHIFTS | WINDOWS
REGRESSIONS = frozenset({"trend", "ar", "ols"})
FITTED = REGRESSIONS | {"standardize", "demean", "winsorize"}


class Node:
    """One operator and its operands. Nodes with the same `key` have the same value.

    The leaves are `number`, `parameter`, `column` (with `names` of the column and perhaps one series), `row`
    (the row's number, from 1, plus `number`) and `among` (whether a series is one of `names`).
    """

    def __init__(self, op: str, *args: "Node", number: float = 0.0, names: tuple[str, ...] = ()) -> None:
        self.op, self.args, self.number, self.names = op, args, number, names
        self.text = ""  # as written, but for spacing; set only where it is shown
        self.key: str = f"{op}({','.join(arg.key for arg in args)})" if args else f"{op}{(number, *names)}"
        self.size: int = 1 + sum(arg.size for arg in args)
        self.parameters: frozenset[str] = frozenset(names if op == "parameter" else ()).union(
            *(arg.parameters for arg in args)
        )
        self.columns: frozenset[str] = frozenset(names[:1] if op == "column" else ()).union(
            *(arg.columns for arg in args)
        )
        self.fitted: bool = op in FITTED or any(arg.fitted for arg in args)
        self.constant: bool = op in ("number", "parameter") or (
            bool(args) and op not in OVER_TIME and not self.fitted and all(arg.constant for arg in args)
        )

    def walk(self) -> Iterator["Node"]:
        """Every node of the tree, operands before their operator."""
        for arg in self.args:
            yield from arg.walk()
        yield self

    def find(self, *ops: str) -> list["Node"]:
        """The distinct nodes with one of these operators, operands first."""
        return list({node.key: node for node in self.walk() if node.op in ops}.values())


def number(value: float) -> Node:
    return Node("number", number=float(value))


def unfitted(node: Node) -> Node:
    """A rule that needs no fit, and has a value wherever this one's inputs would give it one."""
    if not node.fitted:
        return node
    if not node.args:
        return number(0)
    first, *rest = (unfitted(arg) for arg in node.args)
    if node.op == "ar":
        return Node("sum", Node("known", first), *rest)
    if node.op in OVER_TIME:
        return Node({"pct_change": "change", "zscore": "sum"}.get(node.op, node.op), first, *rest)
    if node.op in ("only", "rank") or (node.op == "if" and not node.args[0].fitted):
        return Node(node.op, first, *rest)
    return Node("known", *(arg for arg in (first, *rest) if not arg.constant), number(0))


def unscaled(node: Node) -> Node:
    """The same rule without standardizing or demeaning its regressors, which changes no prediction."""
    if not node.fitted:
        return node
    args = [unscaled(arg) for arg in node.args]
    if node.op == "ols":
        args = [arg.args[0] if arg.op in ("standardize", "demean") else arg for arg in args]
    return Node(node.op, *args)
