//! Constants and the addresses of symbols. A constant belongs to no block.

use super::body::Source;
use super::error::{Error, check_type, require};
use super::function::FunctionBuilder;
use super::handles::{Symbol, Value};
use super::module::Kind;
use super::ty::Ty;

/// `number` as the signed number with the same bits in a lane of `ty`, in which it must fit as signed or as unsigned.
pub fn int_bits(ty: Ty, number: i128) -> Result<i128, Error> {
    let spare = 128_u64.saturating_sub(ty.lane().bits());
    let signed = number << spare >> spare;
    if signed == number || number.cast_unsigned() << spare >> spare == number.cast_unsigned() {
        return Ok(signed);
    }
    Err(Error::Invalid(format!("{number} does not fit in `{}`", ty.lane())))
}

/// The bits of the `double` by which LLVM writes a `float`. A cast could change a NaN.
fn widened(bits: u32) -> u64 {
    let value = f32::from_bits(bits);
    if !value.is_nan() {
        return f64::from(value).to_bits();
    }
    u64::from(bits >> 31) << 63 | 0x7ff << 52 | u64::from(bits & 0x7f_ffff) << 29
}

impl FunctionBuilder<'_> {
    /// An integer or an address, which must fit as signed or as unsigned. Of a vector type, every lane has it.
    pub fn int(&mut self, ty: Ty, number: i128) -> Result<Value, Error> {
        check_type(ty)?;
        require(!ty.is_float(), "int", "an integer or a pointer type", &[ty])?;
        let text = match (int_bits(ty, number)?, ty.is_pointer()) {
            (0, true) => "null".to_string(),
            (address, true) => format!("inttoptr (i64 {address} to ptr)"),
            (number, false) => number.to_string(),
        };
        Ok(self.in_each_lane(ty, text))
    }

    /// A `float`.
    pub fn f32(&mut self, number: f32) -> Value {
        self.in_each_lane(Ty::F32, format!("0x{:016X}", widened(number.to_bits())))
    }

    /// A `double`.
    pub fn f64(&mut self, number: f64) -> Value {
        self.in_each_lane(Ty::F64, format!("0x{:016X}", number.to_bits()))
    }

    /// A float of any format, with these bits. Of a vector type, every lane has them.
    pub fn float_bits(&mut self, ty: Ty, bits: u128) -> Result<Value, Error> {
        check_type(ty)?;
        require(ty.is_float(), "float_bits", "a float type", &[ty])?;
        if u64::from(128 - bits.leading_zeros()) > ty.lane().bits() {
            return Err(Error::Invalid(format!("{bits:#x} does not fit in `{}`", ty.lane())));
        }
        let text = match ty.lane() {
            Ty::F16 => format!("0xH{bits:04X}"),
            Ty::BF16 => format!("0xR{bits:04X}"),
            Ty::F32 => format!("0x{:016X}", widened(bits as u32)),
            Ty::F64 => format!("0x{bits:016X}"),
            Ty::F80 => format!("0xK{bits:020X}"),
            _ => format!("0xL{:032X}", bits.rotate_left(64)),
        };
        Ok(self.in_each_lane(ty, text))
    }

    /// A value that nothing may depend on, such as for lanes that are filled later.
    pub fn poison(&mut self, ty: Ty) -> Result<Value, Error> {
        check_type(ty)?;
        Ok(self.add_value(ty, Source::Constant("poison".to_string())))
    }

    /// The address of a function or a global variable. That of a thread-local one is an instruction, and no constant.
    pub fn address(&mut self, symbol: Symbol) -> Result<Value, Error> {
        let declared = self.module.declared(symbol)?;
        let spelling = declared.spelling.clone();
        if declared.kind == Kind::ThreadLocal {
            return self.compute(Ty::PTR, format_args!("call ptr @llvm.threadlocal.address.p0(ptr {spelling})"), &[]);
        }
        Ok(self.add_value(Ty::PTR, Source::Constant(spelling)))
    }

    fn in_each_lane(&mut self, ty: Ty, lane: String) -> Value {
        let text = if ty.lanes().is_some() { format!("splat ({} {lane})", ty.lane()) } else { lane };
        self.add_value(ty, Source::Constant(text))
    }
}
