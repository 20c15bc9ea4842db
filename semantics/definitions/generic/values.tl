// Operations on values of any type, and the operations that stand for LLVM's attributes.
truelow 1

/// Poison in the arm that is not chosen does no harm.
op select(condition: i1, lazy a: T, lazy b: T) -> T where T: value
    poison if (if condition then is_poison(a) else is_poison(b))
    = if condition then a else b

op freeze(lazy a: T) -> T where T: value = if is_poison(a) then any(T) else a

op bitcast(a: T) -> R where T: value, R: value
    requires T.bits == R.bits
    = if R.is_float then float(bits(a), R) else bits(a)

/// The hint is only a hint, even if it is poison.
op expect(a: T, lazy likely: T) -> T where T: int intrinsic "llvm.expect" = a

op assume(condition: i1) -> i1 intrinsic "llvm.assume"
    undefined if is_poison(condition) || !condition
    = condition

/// The `noundef` attribute.
op noundef(a: T) -> T where T: value
    undefined if is_poison(a)
    = a

/// The `range` attribute. The range may wrap, and is empty when its ends are equal.
op in_range(a: T, low: T, end: T) -> T where T: int
    poison if a - low >=u end - low
    = a

/// The `nofpclass` attribute, and the flags `nnan` and `ninf` on an operation that does not define them.
op not_in_class(a: T, classes: i32) -> T where T: float
    poison if float_class(a) & classes != 0
    = a

/// The flag `nsz`, which puts this on each operand and on the result.
op either_zero(a: T) -> T where T: float = if is_zero(a) && any(i1) then -a else a

/// Two lanes side by side. Poison in one does not reach the other: its bits are then any.
op join(lazy low: T, lazy high: T) -> R where T: value, R: int
    requires R.bits == 2 * T.bits
    let other = any(R)
    = concat(if is_poison(high) then other[T.bits..R.bits] else bits(high),
             if is_poison(low) then other[0..T.bits] else bits(low))

/// A narrow integer as its register holds it.
op with_spare_bits(a: T) -> i32 where T: int
    requires T.bits < 32
    = concat(any(i32)[T.bits..32], a)
