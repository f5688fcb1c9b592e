"""Declaring an operation: who may call it is said here, and is checked before its body runs.

    @operation("operator")
    def cancel(scope: Scope, gee: str) -> list[Cancellation]: ...

    @host_operation
    def backup(home: Home, actor: Actor, file: str) -> BackedUp: ...

Both are called with the home and the actor first, as in `cancel(home, actor, "analyst")`.
"""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Concatenate, Generic, Literal, ParamSpec, TypeVar, get_args

from reconciler.actor import Actor
from reconciler.diagnostics import Forbidden
from reconciler.operations.access import Scope, scope_of
from reconciler.operations.home import Home
from reconciler.resources.specs import Role

P = ParamSpec("P")
T = TypeVar("T")


@dataclass(frozen=True)
class Operation(Generic[P, T]):
    role: Role | Literal["host"]
    body: Callable[..., T]

    def __post_init__(self) -> None:
        if self.role not in (*get_args(Role), "host"):
            raise TypeError(f"{self.name} must declare a role, or that it is only for the host")
        if "return" not in self.body.__annotations__:
            raise TypeError(f"{self.name} must declare the type of its result")

    def __call__(self, home: Home, actor: Actor, /, *args: P.args, **kwargs: P.kwargs) -> T:
        if self.role != "host":
            return self.body(scope_of(home, actor, self.role), *args, **kwargs)
        if actor.claims is not None:
            raise Forbidden(f"{actor.name} may not do this: no role allows it", "run `gee` on the host")
        return self.body(home, actor, *args, **kwargs)

    @property
    def name(self) -> str:
        return self.body.__name__

    @property
    def parameters(self) -> dict[str, inspect.Parameter]:
        """Those that a caller gives after the home and the actor."""
        declared = list(inspect.signature(self.body).parameters.items())
        return dict(declared[2 if self.role == "host" else 1 :])

    @property
    def result_type(self) -> Any:
        return self.body.__annotations__["return"]


def operation(role: Role) -> Callable[[Callable[Concatenate[Scope, P], T]], Operation[P, T]]:
    """For whoever has the role. The body is given the Gees over which they have it, and must keep to them."""
    if role not in get_args(Role):
        raise TypeError(f"an operation's role is one of {', '.join(get_args(Role))}")
    return lambda body: Operation(role, body)


def host_operation(body: Callable[Concatenate[Home, Actor, P], T]) -> Operation[P, T]:
    """For the owner of the home alone. No role allows it, and it can have no route."""
    return Operation("host", body)
