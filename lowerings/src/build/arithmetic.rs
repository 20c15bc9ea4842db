//! Arithmetic, comparisons and conversions. Each works on scalars, and on vectors lane by lane.

use super::error::{Error, check_type, require};
use super::function::{FunctionBuilder, types};
use super::handles::Value;
use super::ty::Ty;

macro_rules! predicates {
    ($(#[$doc:meta])* $name:ident { $($case:ident $word:literal $meaning:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum $name {
            $(#[doc = $meaning] $case,)*
        }

        impl $name {
            fn word(self) -> &'static str {
                match self {
                    $(Self::$case => $word,)*
                }
            }
        }
    };
}

predicates! {
    /// A comparison of integers or pointers.
    IntTest {
        Eq "eq" "Equal.",
        Ne "ne" "Not equal.",
        Slt "slt" "Signed less.",
        Sle "sle" "Signed less or equal.",
        Sgt "sgt" "Signed greater.",
        Sge "sge" "Signed greater or equal.",
        Ult "ult" "Unsigned less.",
        Ule "ule" "Unsigned less or equal.",
        Ugt "ugt" "Unsigned greater.",
        Uge "uge" "Unsigned greater or equal.",
    }
}

predicates! {
    /// A comparison of floats. With a NaN, those that start with `O` are false and those with `U` true.
    FloatTest {
        Oeq "oeq" "Equal: C's `==`.",
        One "one" "Less or greater.",
        Olt "olt" "Less.",
        Ole "ole" "Less or equal.",
        Ogt "ogt" "Greater.",
        Oge "oge" "Greater or equal.",
        Ord "ord" "Neither is a NaN.",
        Ueq "ueq" "Neither less nor greater.",
        Une "une" "Not equal: C's `!=`.",
        Ult "ult" "Less, or unordered.",
        Ule "ule" "Not greater.",
        Ugt "ugt" "Greater, or unordered.",
        Uge "uge" "Not less.",
        Uno "uno" "Either is a NaN.",
    }
}

/// The types that an operation takes, and those in words.
type Class = (fn(Ty) -> bool, &'static str);

const INTS: Class = (Ty::is_int, "integers of one type");
const FLOATS: Class = (Ty::is_float, "floats of one type");

macro_rules! binary {
    ($class:ident: $($name:ident $meaning:literal,)*) => {$(
        #[doc = $meaning]
        pub fn $name(&mut self, a: Value, b: Value) -> Result<Value, Error> {
            self.binary(stringify!($name), $class, a, b)
        }
    )*};
}

/// `$flag` is a last argument that some intrinsics need.
macro_rules! intrinsics {
    ($class:ident: $($name:ident($($operand:ident),*) $($flag:literal)?: $meaning:literal,)*) => {$(
        #[doc = $meaning]
        pub fn $name(&mut self, $($operand: Value),*) -> Result<Value, Error> {
            self.uniform_intrinsic(stringify!($name), $class, &[$($operand),*], concat!($(", i1 ", $flag)?))
        }
    )*};
}

macro_rules! conversions {
    ($($name:ident $needs:literal $fits:expr, $meaning:literal;)*) => {$(
        #[doc = $meaning]
        pub fn $name(&mut self, value: Value, to: Ty) -> Result<Value, Error> {
            let fits: fn(Ty, Ty) -> bool = $fits;
            let holds = value.ty.lanes() == to.lanes() && fits(value.ty, to);
            self.convert(stringify!($name), holds, concat!($needs, " with as many lanes"), value, to)
        }
    )*};
}

impl FunctionBuilder<'_> {
    binary! { INTS:
        add "The sum, which wraps.",
        sub "The difference, which wraps.",
        mul "The product, which wraps.",
        udiv "The unsigned quotient. Dividing by zero is undefined behaviour.",
        sdiv "The signed quotient. Dividing by zero, or the least integer by -1, is undefined behaviour.",
        urem "The remainder of [`udiv`](Self::udiv).",
        srem "The remainder of [`sdiv`](Self::sdiv).",
        shl "Shifts left. Shifting by the width or more gives poison.",
        lshr "Shifts right, with zeros. Shifting by the width or more gives poison.",
        ashr "Shifts right, with copies of the sign. Shifting by the width or more gives poison.",
        and "The bits that both have.",
        or "The bits that either has.",
        xor "The bits in which they differ.",
    }

    binary! { FLOATS:
        fadd "The sum of floats.",
        fsub "The difference of floats.",
        fmul "The product of floats.",
        fdiv "The quotient of floats.",
        frem "The remainder, as C's `fmod` gives it.",
    }

    intrinsics! { INTS:
        smin(a, b): "The signed minimum.",
        smax(a, b): "The signed maximum.",
        umin(a, b): "The unsigned minimum.",
        umax(a, b): "The unsigned maximum.",
        abs(a) false: "The magnitude. The least integer gives itself.",
        ctpop(a): "The number of ones.",
        ctlz(a) false: "The number of leading zeros, which for 0 is the width.",
        cttz(a) false: "The number of trailing zeros, which for 0 is the width.",
        fshl(high, low, count): "The upper half of `high:low`, shifted left by `count` modulo the width.",
        fshr(high, low, count): "The lower half of `high:low`, shifted right by `count` modulo the width.",
    }

    intrinsics! { FLOATS:
        fabs(a): "The float with its sign cleared.",
        sqrt(a): "The square root.",
        floor(a): "Rounds down to a whole number.",
        ceil(a): "Rounds up to a whole number.",
        roundeven(a): "Rounds to the nearest whole number, and a tie to the even one.",
        copysign(a, sign): "`a` with the sign of `sign`.",
        minnum(a, b): "The minimum, in which a quiet NaN is ignored.",
        maxnum(a, b): "The maximum, in which a quiet NaN is ignored.",
        fma(a, b, c): "`a * b + c`, rounded once.",
    }

    conversions! {
        trunc "an integer and a narrower type" |from, to| from.is_int() && to.is_int() && from.bits() > to.bits(),
            "The low bits of an integer.";
        zext "an integer and a wider type" |from, to| from.is_int() && to.is_int() && from.bits() < to.bits(),
            "Widens an integer with zeros.";
        sext "an integer and a wider type" |from, to| from.is_int() && to.is_int() && from.bits() < to.bits(),
            "Widens an integer with copies of its sign.";
        fptrunc "a float and a narrower type" |from, to| from.is_float() && to.is_float() && from.bits() > to.bits(),
            "Rounds a float to a narrower format.";
        fpext "a float and a wider type" |from, to| from.is_float() && to.is_float() && from.bits() < to.bits(),
            "The same float in a wider format.";
        fptoui "a float and an integer type" |from, to| from.is_float() && to.is_int(),
            "Rounds towards zero to an unsigned integer. One that does not fit gives poison.";
        fptosi "a float and an integer type" |from, to| from.is_float() && to.is_int(),
            "Rounds towards zero to a signed integer. One that does not fit gives poison.";
        uitofp "an integer and a float type" |from, to| from.is_int() && to.is_float(),
            "The float nearest to an unsigned integer.";
        sitofp "an integer and a float type" |from, to| from.is_int() && to.is_float(),
            "The float nearest to a signed integer.";
        ptrtoint "a pointer and an integer type" |from, to| from.is_pointer() && to.is_int(),
            "An address as an integer.";
        inttoptr "an integer and a pointer type" |from, to| from.is_int() && to.is_pointer(),
            "An integer as an address.";
    }

    /// The same bits as another type. Neither is a pointer.
    pub fn bitcast(&mut self, value: Value, to: Ty) -> Result<Value, Error> {
        let holds = value.ty.bits() == to.bits() && !value.ty.is_pointer() && !to.is_pointer();
        self.convert("bitcast", holds, "a value and a type of the same size, and no pointer", value, to)
    }

    /// The float with its sign flipped.
    pub fn fneg(&mut self, a: Value) -> Result<Value, Error> {
        require(a.ty.is_float(), "fneg", "a float", &[a.ty])?;
        self.compute(a.ty, format_args!("fneg {} $", a.ty), &[a])
    }

    /// `a`, or in place of poison some fixed value.
    pub fn freeze(&mut self, a: Value) -> Result<Value, Error> {
        self.compute(a.ty, format_args!("freeze {} $", a.ty), &[a])
    }

    /// Compares integers or pointers, and gives an `i1` for each lane.
    pub fn icmp(&mut self, test: IntTest, a: Value, b: Value) -> Result<Value, Error> {
        require(a.ty == b.ty && !a.ty.is_float(), "icmp", "integers or pointers of one type", &[a.ty, b.ty])?;
        self.compute(a.ty.with_lane(Ty::I1), format_args!("icmp {} {} $, $", test.word(), a.ty), &[a, b])
    }

    /// Compares floats, and gives an `i1` for each lane.
    pub fn fcmp(&mut self, test: FloatTest, a: Value, b: Value) -> Result<Value, Error> {
        require(a.ty == b.ty && a.ty.is_float(), "fcmp", FLOATS.1, &[a.ty, b.ty])?;
        self.compute(a.ty.with_lane(Ty::I1), format_args!("fcmp {} {} $, $", test.word(), a.ty), &[a, b])
    }

    /// `yes` if `condition` is true, and `no` if not. The condition is an `i1`, or has one for each lane.
    pub fn select(&mut self, condition: Value, yes: Value, no: Value) -> Result<Value, Error> {
        let (test, ty) = (condition.ty, yes.ty);
        let holds = ty == no.ty && (test == Ty::I1 || test == ty.with_lane(Ty::I1));
        require(holds, "select", "a condition and two values of one type", &[test, ty, no.ty])?;
        self.compute(ty, format_args!("select {test} $, {ty} $, {ty} $"), &[condition, yes, no])
    }

    fn binary(&mut self, name: &'static str, (takes, needs): Class, a: Value, b: Value) -> Result<Value, Error> {
        require(a.ty == b.ty && takes(a.ty), name, needs, &[a.ty, b.ty])?;
        self.compute(a.ty, format_args!("{name} {} $, $", a.ty), &[a, b])
    }

    /// An intrinsic whose operands and result have one type.
    fn uniform_intrinsic(
        &mut self,
        name: &'static str,
        (takes, needs): Class,
        operands: &[Value],
        flag: &str,
    ) -> Result<Value, Error> {
        let ty = operands[0].ty;
        require(takes(ty) && operands.iter().all(|operand| operand.ty == ty), name, needs, &types(operands))?;
        let list = vec![format!("{ty} $"); operands.len()].join(", ");
        self.compute(ty, format_args!("call {ty} @llvm.{name}.{}({list}{flag})", ty.suffix()), operands)
    }

    fn convert(&mut self, name: &'static str, holds: bool, needs: &str, value: Value, to: Ty) -> Result<Value, Error> {
        check_type(to)?;
        require(holds, name, needs, &[value.ty, to])?;
        self.compute(to, format_args!("{name} {} $ to {to}", value.ty), &[value])
    }
}
