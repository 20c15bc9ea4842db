//! How each part of a definition or a rule is stored: numbers in LEB128, and the rest field by field.
//!
//! The bytes come from [`super::prepare`] of the same build, so a fault in them is a bug, and panics.

use super::super::definitions::{DefinitionKind, Definitions};
use super::super::items::{Loop, Template};
use super::super::lexer::{Kind, Token};
use super::super::signature::{Class, Written};
use crate::bits::Bits;
use crate::deferred::Deferred;
use crate::float::{FloatOp, Rounding};
use crate::mode::ModeBit;
use crate::operation::{Flags, Formula, Input, MemoryUse, Operation, Parameter};
use crate::rule::{Condition, Hint, Instance, RuleKind, RuleNode, RuleNodeKind};
use crate::source::Span;
use crate::spelling::{Bank, FeatureTest, Format, Role, Spelling};
use crate::term::{Bound, Node, Opaque, Prim, Program, Term};
use crate::types::{FloatFormat, Space, Type};
use crate::ulp::RealFunction;
use smallvec::{Array, SmallVec};
use std::borrow::Cow;
use std::sync::Arc;

pub struct Writer<'d> {
    pub bytes: Vec<u8>,
    pub definitions: &'d Definitions,
}

#[derive(Clone, Copy)]
pub struct Reader<'d> {
    pub rest: &'static [u8],
    /// The file in which tokens lie.
    pub text: &'static str,
    /// Needed only for a rule's operations.
    pub definitions: Option<&'d Definitions>,
}

pub trait Stored: Sized {
    fn put(&self, writer: &mut Writer<'_>);
    fn take(reader: &mut Reader<'_>) -> Self;
}

impl Writer<'_> {
    /// Gives the offset at which `value` starts.
    pub fn put<T: Stored>(&mut self, value: &T) -> usize {
        let start = self.bytes.len();
        value.put(self);
        start
    }

    pub fn put_all<T: Stored>(&mut self, values: &[T]) {
        self.put(&values.len());
        values.iter().for_each(|value| value.put(self));
    }

    pub fn put_bytes(&mut self, bytes: &[u8]) {
        self.put(&bytes.len());
        self.bytes.extend(bytes);
    }
}

impl Reader<'_> {
    #[inline]
    pub fn take<T: Stored>(&mut self) -> T {
        T::take(self)
    }

    #[inline]
    fn byte(&mut self) -> u8 {
        *self.rest.split_off_first().expect("a stored value is whole")
    }

    pub fn bytes(&mut self) -> &'static [u8] {
        let length = self.take();
        self.rest.split_off(..length).expect("a stored value is whole")
    }
}

macro_rules! numbers {
    ($($ty:ty as $unsigned:ty),*) => {$(
        impl Stored for $ty {
            fn put(&self, writer: &mut Writer<'_>) {
                let mut rest = *self as $unsigned;
                while rest >= 0x80 {
                    writer.bytes.push(rest as u8 | 0x80);
                    rest >>= 7;
                }
                writer.bytes.push(rest as u8);
            }

            #[inline(always)]
            fn take(reader: &mut Reader<'_>) -> Self {
                if let [byte @ ..0x80, rest @ ..] = reader.rest {
                    reader.rest = rest;
                    return *byte as Self;
                }
                let (mut value, mut shift): ($unsigned, u32) = (0, 0);
                loop {
                    let byte = reader.byte();
                    value |= <$unsigned>::from(byte & 0x7f) << shift;
                    if byte < 0x80 {
                        return value as Self;
                    }
                    shift += 7;
                }
            }
        }
    )*};
}

macro_rules! structs {
    ($($ty:ident { $($field:tt),* })*) => {$(
        impl Stored for $ty {
            fn put(&self, writer: &mut Writer<'_>) {
                $(self.$field.put(writer);)*
            }

            fn take(reader: &mut Reader<'_>) -> Self {
                Self { $($field: reader.take()),* }
            }
        }
    )*};
}

macro_rules! enums {
    ($($ty:ident { $($tag:literal $variant:ident $(($($part:ident),*))? $({$($field:ident),*})?),* })*) => {$(
        impl Stored for $ty {
            fn put(&self, writer: &mut Writer<'_>) {
                match self {$(
                    Self::$variant $(($($part),*))? $({$($field),*})? => {
                        writer.bytes.push($tag);
                        $($($part.put(writer);)*)?
                        $($($field.put(writer);)*)?
                    }
                )*}
            }

            fn take(reader: &mut Reader<'_>) -> Self {
                match reader.byte() {
                    $($tag => {
                        $($(let $part = reader.take();)*)?
                        $($(let $field = reader.take();)*)?
                        Self::$variant $(($($part),*))? $({$($field),*})?
                    })*
                    _ => unreachable!("each stored tag is a variant's"),
                }
            }
        }
    )*};
}

numbers!(u8 as u8, i8 as u8, u16 as u16, u32 as u32, usize as u64, u128 as u128);

structs! {
    Span { start, end }
    Flags { 0 }
    Term { 0 }
    FeatureTest { 0 }
    Program { nodes, outputs }
    Formula { program, inputs }
    Opaque { name, parameter_widths, width, bound }
    Bound { ensures, witness, approximates }
    Parameter { name, ty, lazy, bank }
    MemoryUse { parameter, address, bytes, writes, frozen_to }
    Format { row, feature, role, modifiers }
    Spelling { format, format_name, mnemonic, on, is_for_lanes }
    Operation {
        name, position, key, parameters, result, results, result_banks, formula, memory, choices, flags, commutes, spellings,
        assumptions, repeats
    }
    RuleNode { kind, ty, name, span }
    // A pattern is read alone from the first two.
    Instance { root, nodes, result, label, on, guard, preferences, hints }
}

enums! {
    Type { 0 Int(width), 1 Float(format), 2 Memory(space), 3 Mask, 4 Scc }
    FloatFormat { 0 Half, 1 BFloat, 2 Single, 3 Double }
    Space { 0 Flat, 1 Global, 2 Local, 3 Private, 4 Constant, 5 Global32 }
    Rounding { 0 NearestEven, 1 NearestAway, 2 Up, 3 Down, 4 TowardZero }
    RealFunction { 0 Reciprocal, 1 Sqrt, 2 ReciprocalSqrt }
    FloatOp {
        0 Add(rounding), 1 Mul(rounding), 2 Div(rounding), 3 Fma(rounding), 4 Sqrt(rounding), 5 ReciprocalSqrt, 6 Rem,
        7 ToIntegral(rounding), 8 Scale, 9 Convert(format, rounding), 10 FromInt { signed, rounding },
        11 ToInt { signed, width }, 12 Neg, 13 Abs, 14 Flush, 15 WithNan, 16 Less, 17 LessOrEqual, 18 Equal, 19 IsNan,
        20 IsInfinite, 21 IsZero, 22 IsSubnormal, 23 WithinUlps(function, ulps)
    }
    Prim {
        0 Not, 1 And, 2 Or, 3 Xor, 4 Add, 5 Sub, 6 Mul, 7 UDiv, 8 URem, 9 Shl, 10 LShr, 11 AShr, 12 Eq, 13 Ult, 14 Slt,
        15 Ite, 16 Concat, 17 Extract { low, width }, 18 SignExtend { width }, 19 Root, 20 Popcount, 21 LeadingZeros,
        22 TrailingZeros, 23 Float(op, format)
    }
    Node { 0 Const(bits), 1 Var { id, width }, 2 Prim(prim, operands), 3 Call(function, operands) }
    ModeBit {
        0 FlushesInput(format), 1 FlushesOutput(format), 2 InputLosesSign(format), 3 OutputLosesSign(format), 4 Ieee,
        5 Clamp, 6 AnyNanPayload
    }
    Input { 0 Bits(index), 1 Poison(index), 2 Flag(flag), 3 Mode(bit), 4 Choice(index), 5 Loaded, 6 LoadedPoison }
    Bank { 0 Vector, 1 Scalar, 2 M0, 3 Immediate, 4 General, 5 Fixed(number), 6 Xmm0, 7 Opmask, 8 Mmx, 9 Shared, 10 Flags }
    Role {
        0 Plain, 1 Barrier, 2 Ordering, 3 Atomic, 4 CrossLane, 5 Call, 6 View, 7 Negate, 8 Magnitude, 9 Clamp,
        10 Scale(power)
    }
    RuleKind { 0 Combine, 1 Expand, 2 Select }
    RuleNodeKind {
        0 Leaf, 1 ConstantLeaf, 2 Literal(bits), 3 Computed(formula), 4 Op { op, flags, args },
        5 Output { instruction, index }, 6 Register(bound), 7 Word { pair, index }, 8 Pair { low, high }, 9 Spare
    }
    Condition { 0 Holds(formula), 1 NotPoison(node), 2 OneUse(node), 3 Uniform(node) }
    Hint { 0 Lemma(formula), 1 Split(formula), 2 Try(values) }
    Kind { 0 Name, 1 Integer, 2 Decimal, 3 Text, 4 Symbol }
    Class { 0 Int, 1 Float, 2 Value, 3 Memory }
    Written { 0 Variable(index), 1 Fixed(ty) }
}

/// Implements [`Stored`] from the bodies of its two functions.
macro_rules! stored {
    ($([$($generics:tt)*] $ty:ty: |$value:ident, $writer:ident| $put:expr, |$reader:ident| $take:expr;)*) => {$(
        impl<$($generics)*> Stored for $ty {
            fn put(&self, $writer: &mut Writer<'_>) {
                let $value = self;
                _ = $put;
            }

            fn take($reader: &mut Reader<'_>) -> Self {
                $take
            }
        }
    )*};
}

stored! {
    [] bool: |it, writer| writer.bytes.push(u8::from(*it)), |reader| reader.byte() != 0;
    [] &'static str: |it, writer| writer.put_bytes(it.as_bytes()),
        |reader| str::from_utf8(reader.bytes()).expect("a stored text is one");
    [] String: |it, writer| writer.put_bytes(it.as_bytes()), |reader| reader.take::<&str>().to_string();
    [] Cow<'static, str>: |it, writer| writer.put_bytes(it.as_bytes()), |reader| Cow::Borrowed(reader.take());
    [A: Stored, B: Stored] (A, B): |it, writer| (writer.put(&it.0), writer.put(&it.1)),
        |reader| (reader.take(), reader.take());
    [T: Stored] Option<T>: |it, writer| writer.put_all(it.as_slice()),
        |reader| reader.take::<bool>().then(|| reader.take());
    [T: Stored] Vec<T>: |it, writer| writer.put_all(it),
        |reader| (0..reader.take::<usize>()).map(|_| reader.take()).collect();
    [A: Array<Item: Stored>] SmallVec<A>: |it, writer| writer.put_all(it), |reader| {
        let count = reader.take();
        let mut all = Self::with_capacity(count);
        (0..count).for_each(|_| all.push(reader.take()));
        all
    };
    // A built-in operation is read once, and lives as long as the process.
    [] &'static [Role]: |it, writer| writer.put_all(it), |reader| reader.take::<Vec<Role>>().leak();
    [] Arc<Opaque>: |it, writer| writer.put(&**it), |reader| Arc::new(reader.take());
    [] Loop<'static>: |it, writer| (writer.put(&it.variables), writer.put(&it.values)),
        |reader| Self { variables: reader.take(), values: reader.take() };
    [] Template<'static>: |it, writer| (writer.put(&it.body), writer.put(&it.loops), writer.put(&it.count)),
        |reader| Self { body: reader.take(), loops: reader.take(), count: reader.take() };
}

impl Stored for Deferred<Formula> {
    fn put(&self, writer: &mut Writer<'_>) {
        let mut own = Writer { bytes: Vec::new(), definitions: writer.definitions };
        own.put::<Formula>(self);
        writer.put_bytes(&own.bytes);
    }

    fn take(reader: &mut Reader<'_>) -> Self {
        Self::new(reader.bytes(), |rest| Reader { rest, text: "", definitions: None }.take())
    }
}

impl Stored for Bits {
    fn put(&self, writer: &mut Writer<'_>) {
        writer.put(&self.width());
        match self.width() {
            ..=128 => self.low().put(writer),
            _ => writer.put_bytes(&self.bytes()),
        }
    }

    fn take(reader: &mut Reader<'_>) -> Self {
        match reader.take() {
            width @ ..=128 => Self::new(width, reader.take()),
            width => Self::from_bytes(width, reader.bytes()),
        }
    }
}

impl Stored for Token<'static> {
    fn put(&self, writer: &mut Writer<'_>) {
        writer.put(&(self.kind, self.span));
        writer.put(&(self.starts_line, self.attached));
    }

    fn take(reader: &mut Reader<'_>) -> Self {
        let ((kind, span), (starts_line, attached)): ((_, Span), _) = reader.take();
        Self { kind, text: Cow::Borrowed(&reader.text[span.range()]), span, starts_line, attached }
    }
}

/// A reference, since an operation's address is its identity: its definition, and which of that one's it is.
impl Stored for Arc<Operation> {
    fn put(&self, writer: &mut Writer<'_>) {
        let signature = writer.definitions.at(self.position).signature(writer.definitions);
        let is_it = |(_, op): &(_, Self)| Arc::ptr_eq(op, self);
        let types = signature.and_then(|it| it.made().into_iter().find(is_it)).map(|(types, _)| types);
        writer.put(&(self.position, self.repeats.is_some()));
        writer.put(&types.unwrap_or_default());
    }

    fn take(reader: &mut Reader<'_>) -> Self {
        let definitions = reader.definitions.expect("only a rule and a repeated instruction name an operation");
        let ((position, is_repeated), types): (_, SmallVec<[Type; 3]>) = reader.take();
        let definition = definitions.at(position);
        let op = match definition.signature(definitions) {
            Some(signature) if is_repeated => signature.repeated(definitions, types[0]),
            Some(signature) => signature.at(definitions, &types).ok().flatten(),
            None => match &definition.meaning(definitions).kind {
                DefinitionKind::Vector(intrinsic) => intrinsic.whole(definitions).ok(),
                _ => None,
            },
        };
        op.expect("the operation was there when the rule was stored")
    }
}
