"""Modules that grow in one way each, for measuring how the compiler's cost grows with them."""
from collections.abc import Callable

OPERATIONS = ("add", "mul", "xor")


def chain(name: str, length: int) -> str:
    steps = (f"%v{n + 1} = {OPERATIONS[n % 3]} i32 %v{n}, %b\n" for n in range(length))
    return f"define i32 @{name}(i32 %v0, i32 %b) {{\n{''.join(steps)}ret i32 %v{length}\n}}\n"


def functions(count: int) -> str:
    """Each has a constant of its own, so that no compiler can treat two as one."""
    return "".join(chain(f"f{n}", 30).replace("%b\n", f"{n + 3}\n", 1) for n in range(count))


def branches(blocks: int) -> str:
    """One `if` after another, each on the value so far."""
    steps = (
        f"b{n}:\n%c{n} = icmp ult i32 %v{n}, %b\nbr i1 %c{n}, label %t{n}, label %j{n}\n"
        f"t{n}:\n%w{n} = mul i32 %v{n}, {2 * n + 3}\nbr label %j{n}\n"
        f"j{n}:\n%v{n + 1} = phi i32 [%v{n}, %b{n}], [%w{n}, %t{n}]\nbr label %b{n + 1}\n"
        for n in range(blocks // 3)
    )
    return f"define i32 @f(i32 %v0, i32 %b) {{\n{''.join(steps)}b{blocks // 3}:\nret i32 %v{blocks // 3}\n}}\n"


def loops(blocks: int) -> str:
    """One loop after another."""
    steps = (
        f"b{n}:\nbr label %l{n}\nl{n}:\n%w{n} = phi i32 [%v{n}, %b{n}], [%v{n + 1}, %l{n}]\n"
        f"%v{n + 1} = mul i32 %w{n}, {2 * n + 3}\n%c{n} = icmp ult i32 %v{n + 1}, %b\n"
        f"br i1 %c{n}, label %l{n}, label %b{n + 1}\n"
        for n in range(blocks // 2)
    )
    return f"define i32 @f(i32 %v0, i32 %b) {{\n{''.join(steps)}b{blocks // 2}:\nret i32 %v{blocks // 2}\n}}\n"


def live_values(count: int) -> str:
    """A chain of values, which all live through a loop and are then read from the last to the first."""
    made = "".join(f"%v{n + 1} = {OPERATIONS[n % 3]} i32 %v{n}, %b\n" for n in range(count))
    loop = f"%i = phi i32 [%v{count}, %entry], [%s0, %loop]\n%s0 = mul i32 %i, %i\n%c = icmp ult i32 %s0, %b\n"
    read = "".join(f"%s{n + 1} = {OPERATIONS[n % 3]} i32 %s{n}, %v{count - n}\n" for n in range(count))
    body = f"entry:\n{made}br label %loop\nloop:\n{loop}br i1 %c, label %loop, label %end\nend:\n{read}"
    return f"define i32 @f(i32 %v0, i32 %b) {{\n{body}ret i32 %s{count}\n}}\n"


def switch(cases: int, stride: int) -> str:
    listed = "".join(f"i32 {stride * n}, label %c{n}\n" for n in range(cases))
    arms = "".join(f"c{n}:\n%v{n} = mul i32 %b, {2 * n + 3}\nbr label %end\n" for n in range(cases))
    incoming = "".join(f", [%v{n}, %c{n}]" for n in range(cases))
    body = f"entry:\nswitch i32 %a, label %end [\n{listed}]\n{arms}end:\n%r = phi i32 [0, %entry]{incoming}\n"
    return f"define i32 @f(i32 %a, i32 %b) {{\n{body}ret i32 %r\n}}\n"


# What there is a number of, that number in the smaller module, and the text for any number.
KINDS: dict[str, tuple[int, Callable[[int], str]]] = {
    "functions": (1000, functions),
    "instructions": (10_000, lambda length: chain("f", length)),
    "blocks of branches": (3000, branches),
    "blocks of loops": (3000, loops),
    "live values": (3000, live_values),
    "dense cases": (1000, lambda cases: switch(cases, 1)),
    "sparse cases": (1000, lambda cases: switch(cases, 97)),
}
