//! Operands for instructions: edge values and random bits.

use std::sync::Arc;
use truelow::prove::sample::Values;
use truelow_core::bits::Bits;
use truelow_core::operation::Operation;
use truelow_core::types::{FloatFormat, Type};
use truelow_semantics::x86::Class;
use truelow_semantics::x86::form::Form;

pub fn instructions() -> Vec<Arc<Operation>> {
    let all = truelow_semantics::definitions().signatures().into_iter().filter_map(|signature| signature.instruction());
    all.filter(|op| op.is_lane_instruction()).collect()
}

/// `TRUELOW_INPUTS`, which is how many inputs each instruction gets at least.
pub fn wanted() -> usize {
    std::env::var("TRUELOW_INPUTS").map_or(40, |count| count.parse().unwrap())
}

/// The type of the lanes of each source of `form`.
pub fn lane_types(form: &Form) -> Vec<Type> {
    let types: Vec<Type> = form.op.parameters.iter().map(|it| it.ty).filter(|ty| !ty.is_memory()).collect();
    (0..form.sources.len()).map(|index| *types.get(index).unwrap_or(&types[0])).collect()
}

/// Every combination of values for the immediates. One of 32 bits has only a few.
pub fn immediates(form: &Form) -> Vec<Vec<i64>> {
    form.sources.iter().filter(|slot| slot.class == Class::Immediate).fold(vec![Vec::new()], |earlier, slot| {
        let own: Vec<i64> = if slot.bits == 32 { vec![0, 24, -8] } else { (0..1 << slot.bits).collect() };
        earlier.iter().flat_map(|earlier| own.iter().map(move |value| [earlier, &[*value][..]].concat())).collect()
    })
}

/// Draws the operands of one run. They share a style and often values, since equal lanes and small counts matter.
pub struct Drawer<'a> {
    values: &'a mut Values,
    style: u8,
    /// What an integer's bits are drawn as, where they hold several lanes.
    part: Type,
    earlier: Vec<Bits>,
}

impl<'a> Drawer<'a> {
    pub fn new(values: &'a mut Values) -> Self {
        let parts = [Type::I8, Type::I16, Type::I32, Type::I64, Type::F32, Type::F64, Type::Float(FloatFormat::Half)];
        let (style, part) = (values.random.u8(..6), values.random.choice(parts).unwrap());
        Self { values, style, part, earlier: Vec::new() }
    }

    pub fn fill(&mut self, bytes: &mut [u8], ty: Type) {
        let is_split = ty.width() > 64 || ty.width() < 8 || self.style == 5 && self.part.width() <= ty.width();
        let ty = if is_split { self.part } else { ty };
        for lane in bytes.chunks_mut(ty.width() as usize / 8) {
            let (values, width) = (&mut *self.values, ty.width());
            let repeated = values.random.choice(&self.earlier).filter(|it| it.width() == width).cloned();
            let bits = match (ty, self.style, repeated) {
                (_, 0, _) => values.uniform(width),
                (_, 1, Some(repeated)) if values.random.u8(..4) > 0 => repeated,
                (Type::Float(format), ..) => values.float(format),
                (_, 2, _) => Bits::new(width, if values.random.u8(..3) == 0 { values.random.u128(..70) } else { 0 }),
                (.., repeated) => values.integer(width, &repeated.iter().collect::<Vec<_>>()),
            };
            lane.copy_from_slice(&bits.low().to_le_bytes()[..lane.len()]);
            self.earlier.push(bits);
        }
    }
}
