//! What the `step` of every instruction family needs of the machine that it runs on, whether its values are constants
//! or terms.

use smallvec::SmallVec;
use truelow_core::operation::Operation;
use truelow_core::term::{Domain, Prim};

pub type Value<E> = <<E as Evaluator>::Domain as Domain>::Value;
pub type Results<E> = SmallVec<[Value<E>; 2]>;

pub trait Evaluator {
    type Domain: Domain;

    fn domain(&mut self) -> &mut Self::Domain;

    /// Runs a definition, with its access to memory. `args` and the results are those other than memory.
    fn apply(&mut self, op: &Operation, args: &[Value<Self>]) -> Result<Results<Self>, String>;

    /// The first result of the built-in instruction `name`.
    fn compute(&mut self, name: &str, args: &[Value<Self>]) -> Result<Value<Self>, String> {
        let op = crate::executor_definitions().instruction(name).ok_or_else(|| format!("the operation `{name}`"))?;
        Ok(self.apply(&op, args)?.swap_remove(0))
    }
}

/// The first is the lowest.
pub fn joined<D: Domain>(domain: &mut D, parts: &[D::Value]) -> D::Value {
    let (low, high) = parts.split_at(parts.len() / 2);
    if low.is_empty() {
        return high[0].clone();
    }
    let (low, high) = (joined(domain, low), joined(domain, high));
    domain.concat(&high, &low)
}

/// `whole` with `part` in the place of its bits from `low` on.
pub fn inserted<D: Domain>(domain: &mut D, whole: &D::Value, low: u32, part: D::Value) -> D::Value {
    let (end, width) = (low + domain.width_of(&part), domain.width_of(whole));
    let mut parts = SmallVec::<[D::Value; 3]>::new();
    if low > 0 {
        parts.push(domain.extract(whole, 0, low));
    }
    parts.push(part);
    if end < width {
        parts.push(domain.extract(whole, end, width - end));
    }
    joined(domain, &parts)
}

pub fn extended<D: Domain>(domain: &mut D, value: D::Value, width: u32, is_signed: bool) -> D::Value {
    if is_signed { domain.apply(Prim::SignExtend { width }, &[value]) } else { domain.zero_extend(&value, width) }
}
