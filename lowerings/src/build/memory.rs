//! Stack slots, addresses, loads and stores, and atomics.

use super::body::Source;
use super::error::{Error, check_alignment, check_type, require, require_types};
use super::function::FunctionBuilder;
use super::handles::Value;
use super::ty::Ty;
use std::sync::atomic::Ordering;

/// How a load or a store is made. By default it is plain, and its address is aligned as C aligns one lane.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Access {
    alignment: Option<u64>,
    is_volatile: bool,
    ordering: Option<Ordering>,
}

impl Access {
    /// The address is a multiple of `bytes`; 1 allows any.
    pub fn aligned(self, bytes: u64) -> Self {
        Self { alignment: Some(bytes), ..self }
    }

    /// It is never dropped, merged, or moved past another volatile access.
    pub fn volatile(self) -> Self {
        Self { is_volatile: true, ..self }
    }

    /// It is atomic.
    pub fn atomic(self, ordering: Ordering) -> Self {
        Self { ordering: Some(ordering), ..self }
    }

    /// What precedes the operands, and what follows them. The access cannot have the ordering `backwards`.
    fn words(self, name: &'static str, ty: Ty, backwards: Ordering) -> Result<(String, String), Error> {
        let alignment = self.alignment.unwrap_or(ty.lane_alignment());
        check_alignment(alignment)?;
        let volatile = if self.is_volatile { " volatile" } else { "" };
        let Some(ordering) = self.ordering else { return Ok((volatile.to_string(), format!(", align {alignment}"))) };
        require(is_atomic(ty), name, "a scalar of 1, 2, 4 or 8 bytes to be atomic", &[ty])?;
        let word = ordering_word(name, ordering, &[backwards, Ordering::AcqRel])?;
        Ok((format!(" atomic{volatile}"), format!(" {word}, align {alignment}")))
    }
}

/// What an atomic update makes of the old value and the operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Update {
    /// The operand.
    Exchange,
    /// Their sum, as integers or as floats.
    Add,
    /// The old value less the operand, as integers or as floats.
    Sub,
    /// The bits that both have.
    And,
    /// The bits that not both have.
    Nand,
    /// The bits that either has.
    Or,
    /// The bits in which they differ.
    Xor,
    /// The signed minimum, or that of floats.
    Min,
    /// The signed maximum, or that of floats.
    Max,
    /// The unsigned minimum.
    Umin,
    /// The unsigned maximum.
    Umax,
}

impl Update {
    fn word(self, ty: Ty) -> Option<&'static str> {
        let (of_ints, of_floats) = match self {
            Self::Exchange => return Some("xchg"),
            Self::Add => ("add", Some("fadd")),
            Self::Sub => ("sub", Some("fsub")),
            Self::And => ("and", None),
            Self::Nand => ("nand", None),
            Self::Or => ("or", None),
            Self::Xor => ("xor", None),
            Self::Min => ("min", Some("fmin")),
            Self::Max => ("max", Some("fmax")),
            Self::Umin => ("umin", None),
            Self::Umax => ("umax", None),
        };
        if ty.is_int() { Some(of_ints) } else { of_floats.filter(|_| ty.is_float()) }
    }
}

fn is_atomic(ty: Ty) -> bool {
    ty.lanes().is_none() && matches!(ty.bits(), 8 | 16 | 32 | 64)
}

fn ordering_word(name: &str, ordering: Ordering, forbidden: &[Ordering]) -> Result<&'static str, Error> {
    let refusal = || Err(Error::Invalid(format!("`{name}` cannot have the ordering {ordering:?}")));
    match ordering {
        _ if forbidden.contains(&ordering) => refusal(),
        Ordering::Relaxed => Ok("monotonic"),
        Ordering::Acquire => Ok("acquire"),
        Ordering::Release => Ok("release"),
        Ordering::AcqRel => Ok("acq_rel"),
        Ordering::SeqCst => Ok("seq_cst"),
        _ => refusal(),
    }
}

impl FunctionBuilder<'_> {
    /// The address of `size` bytes of the function's frame. It may be used in any block, and is the same in all.
    pub fn stack_slot(&mut self, size: u64, alignment: u64) -> Result<Value, Error> {
        check_alignment(alignment)?;
        self.body.slots += &format!("  %v{} = alloca [{size} x i8], align {alignment}\n", self.body.values.len());
        Ok(self.add_value(Ty::PTR, Source::Block(0)))
    }

    /// Takes `size` more bytes of the stack each time that it runs, until the function returns.
    pub fn stack_allocate(&mut self, size: Value, alignment: u64) -> Result<Value, Error> {
        check_alignment(alignment)?;
        require_types("stack_allocate", &[Ty::I64], &[size.ty])?;
        self.compute(Ty::PTR, format_args!("alloca i8, i64 $, align {alignment}"), &[size])
    }

    /// The address `index * stride` bytes after `base`. The index is signed, and either operand may be a vector.
    pub fn offset(&mut self, base: Value, index: Value, stride: u32) -> Result<Value, Error> {
        let (from, by) = (base.ty, index.ty);
        let agree = from.lanes().zip(by.lanes()).is_none_or(|(one, other)| one == other);
        require(from.is_pointer() && by.is_int() && agree, "offset", "a pointer and an integer", &[from, by])?;
        let ty = if by.lanes().is_some() { by.with_lane(Ty::PTR) } else { from };
        self.compute(ty, format_args!("getelementptr [{stride} x i8], {from} $, {by} $"), &[base, index])
    }

    /// A load with the default [`Access`].
    pub fn load(&mut self, ty: Ty, address: Value) -> Result<Value, Error> {
        self.load_with(ty, address, Access::default())
    }

    /// A store with the default [`Access`].
    pub fn store(&mut self, address: Value, value: Value) -> Result<(), Error> {
        self.store_with(address, value, Access::default())
    }

    /// Loads a `ty` from `address`.
    pub fn load_with(&mut self, ty: Ty, address: Value, access: Access) -> Result<Value, Error> {
        check_type(ty)?;
        require_types("load", &[Ty::PTR], &[address.ty])?;
        let (before, after) = access.words("load", ty, Ordering::Release)?;
        self.compute(ty, format_args!("load{before} {ty}, ptr ${after}"), &[address])
    }

    /// Stores `value` at `address`.
    pub fn store_with(&mut self, address: Value, value: Value, access: Access) -> Result<(), Error> {
        require(address.ty == Ty::PTR, "store", "a pointer and a value", &[address.ty, value.ty])?;
        let (before, after) = access.words("store", value.ty, Ordering::Acquire)?;
        self.effect(format_args!("store{before} {} $, ptr ${after}", value.ty), &[value, address])
    }

    /// Copies `size` bytes, which may overlap. The size is an `i64`.
    pub fn copy_bytes(&mut self, to: Value, from: Value, size: Value) -> Result<(), Error> {
        require_types("copy_bytes", &[Ty::PTR, Ty::PTR, Ty::I64], &[to.ty, from.ty, size.ty])?;
        self.effect(format_args!("call void @llvm.memmove.p0.p0.i64(ptr $, ptr $, i64 $, i1 false)"), &[to, from, size])
    }

    /// Stores the `i8` `byte` in `size` bytes. The size is an `i64`.
    pub fn fill_bytes(&mut self, to: Value, byte: Value, size: Value) -> Result<(), Error> {
        require_types("fill_bytes", &[Ty::PTR, Ty::I8, Ty::I64], &[to.ty, byte.ty, size.ty])?;
        self.effect(format_args!("call void @llvm.memset.p0.i64(ptr $, i8 $, i64 $, i1 false)"), &[to, byte, size])
    }

    /// Changes the value at `address` atomically, and gives the old one. The address is a multiple of its size.
    pub fn atomic_update(
        &mut self,
        update: Update,
        address: Value,
        operand: Value,
        ordering: Ordering,
    ) -> Result<Value, Error> {
        let (ty, order) = (operand.ty, ordering_word("atomic_update", ordering, &[])?);
        let needs = format!("a pointer, and a scalar of 1, 2, 4 or 8 bytes that {update:?} applies to");
        let Some(word) = update.word(ty).filter(|_| address.ty == Ty::PTR && is_atomic(ty)) else {
            return Err(Error::WrongTypes { operation: "atomic_update", needs, found: vec![address.ty, ty] });
        };
        let alignment = ty.lane_alignment();
        self.compute(ty, format_args!("atomicrmw {word} ptr $, {ty} $ {order}, align {alignment}"), &[address, operand])
    }

    /// Atomically stores `new` at `address` if that holds `expected`. Gives the old value, and whether it stored. If it
    /// does not, it is a load with as much of `ordering` as a load can have.
    pub fn compare_exchange(
        &mut self,
        address: Value,
        expected: Value,
        new: Value,
        ordering: Ordering,
    ) -> Result<(Value, Value), Error> {
        let (ty, success) = (new.ty, ordering_word("compare_exchange", ordering, &[])?);
        let holds = address.ty == Ty::PTR && expected.ty == ty && is_atomic(ty) && !ty.is_float();
        let needs = "a pointer, and two pointers or integers of 1, 2, 4 or 8 bytes";
        require(holds, "compare_exchange", needs, &[address.ty, expected.ty, ty])?;
        let failure = match ordering {
            Ordering::Release => "monotonic",
            Ordering::AcqRel => "acquire",
            _ => success,
        };
        let alignment = ty.lane_alignment();
        let text = format_args!("cmpxchg ptr $, {ty} $, {ty} $ {success} {failure}, align {alignment}");
        let fields = self.compute_fields(&[ty, Ty::I1], text, &[address, expected, new])?;
        Ok((fields[0], fields[1]))
    }

    /// Orders the accesses before it with those after it, as [`std::sync::atomic::fence`] does.
    pub fn fence(&mut self, ordering: Ordering) -> Result<(), Error> {
        let word = ordering_word("fence", ordering, &[Ordering::Relaxed])?;
        self.effect(format_args!("fence {word}"), &[])
    }
}
