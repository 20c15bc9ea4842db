//! Volatile and atomic accesses and fences, on a platform where each is an effect.

use super::attributes::Effects;
use super::body::Body;
use super::fault::Parsed;
use super::lexer::Kind;
use super::operand::{Lanes, Operand};
use super::shape::Shape;
use crate::dag::NodeId;
use crate::effect::{EffectKind, Order, Ordering, Scope};
use crate::types::{Space, Type};
use smallvec::smallvec;

/// Each kind of `atomicrmw`, with the operation that makes the new value from the old one and the operand.
#[rustfmt::skip]
pub const UPDATES: [(&str, &str); 21] = [
    ("xchg", "replace"), ("add", "add"), ("sub", "sub"), ("and", "and"), ("nand", "nand"), ("or", "or"), ("xor", "xor"),
    ("max", "smax"), ("min", "smin"), ("umax", "umax"), ("umin", "umin"), ("fadd", "fadd"), ("fsub", "fsub"),
    ("fmax", "fmaxnum"), ("fmin", "fminnum"), ("fmaximum", "fmaximum"), ("fminimum", "fminimum"),
    ("uinc_wrap", "uinc_wrap"), ("udec_wrap", "udec_wrap"), ("usub_cond", "usub_cond"), ("usub_sat", "usub_sat"),
];

/// The first bit and the type of each access that a volatile scalar takes.
fn parts(ty: Type, order: Order) -> impl Iterator<Item = (u32, Type)> {
    let (width, is_split) = (ty.width().next_multiple_of(8), matches!(ty, Type::Int(_)));
    let widest = if order.ordering == Ordering::NotAtomic { 64 } else { 128 };
    let part = move |low: u32| {
        (low < width).then(|| (low, if is_split { Type::Int(1 << (width - low).min(widest).ilog2()) } else { ty }))
    };
    std::iter::successors(part(0), move |(low, last)| part(low + last.width()))
}

impl Body<'_> {
    fn ordering(&mut self) -> Parsed<Ordering> {
        let ordering = match self.cursor.peek() {
            "unordered" | "monotonic" => Ordering::Relaxed,
            "acquire" => Ordering::Acquire,
            "release" => Ordering::Release,
            "acq_rel" => Ordering::AcquireRelease,
            "seq_cst" => Ordering::Sequential,
            _ => return Err(self.cursor.expected("an ordering, such as `acquire`")),
        };
        self.cursor.pass();
        Ok(ordering)
    }

    /// An optional `syncscope(...)`.
    pub fn scope(&mut self) -> Parsed<Scope> {
        if !self.cursor.eat("syncscope") {
            return Ok(Scope::System);
        }
        self.cursor.expect("(")?;
        let name = self.cursor.name(Kind::Text, "the name of a scope")?;
        self.cursor.expect(")")?;
        // A wave's lanes run together, so its code keeps their order as it does a thread's.
        if self.is_related_unplaced() && matches!(&name[..], "wavefront" | "wavefront-one-as") {
            return Ok(Scope::Thread);
        }
        self.context.platform.threads.scope(&name).ok_or_else(|| self.unsupported(format!("the scope `{name}`")))
    }

    /// Reads a scope, if there is one, and an ordering that is none of `forbidden`.
    fn order(&mut self, is_volatile: bool, forbidden: &[&str]) -> Parsed<Order> {
        let scope = self.scope()?;
        let (written, ordering) = (self.cursor.peek(), self.ordering()?);
        if forbidden.contains(&written) {
            return Err(self.invalid(format!("this instruction cannot be `{written}`")));
        }
        Ok(Order { ordering, scope, is_volatile, space: Space::Flat })
    }

    /// The address of each scalar of an ordered access, which hardware can only do whole and aligned. Sets its space.
    fn whole_scalars(
        &mut self,
        pointer: &Operand,
        shape: &Shape,
        order: &mut Order,
        effects: Effects,
    ) -> Parsed<Lanes> {
        self.check_layout(shape)?;
        let (alignment, size) = (self.alignment(shape)?, self.context.layout.store_size(shape));
        let may_be_split =
            (self.context.platform.is_linked || self.is_related()) && order.ordering == Ordering::NotAtomic;
        let is_pair = self.context.platform.is_linked && *shape == Shape::Scalar(Type::Int(128));
        let is_whole = |(offset, ty): (&u64, Type)| {
            let bytes = u64::from(ty.width().div_ceil(8));
            may_be_split
                || (is_pair || matches!(ty.width(), 1 | 8 | 16 | 32 | 64)) && (alignment | offset).is_multiple_of(bytes)
        };
        let offsets = self.context.layout.offsets(shape).filter(|offsets| {
            offsets.iter().zip(shape.elements()).all(is_whole)
                && (offsets.len() == 1 || order.ordering == Ordering::NotAtomic)
        });
        let refusal = || self.unsupported(format!("a volatile or atomic `{shape}` with an alignment of {alignment}"));
        let (offsets, mut place) = (offsets.ok_or_else(refusal)?, self.destination(pointer, size, alignment, effects)?);
        order.space = place.space;
        if self.is_related() && alignment > 1 {
            let alignment = self.number(self.dag[place.address].ty, alignment.into());
            place.address = self.op("aligned", &[place.address, alignment])?;
        }
        offsets.into_iter().map(|offset| self.displaced(place.address, offset)).collect()
    }

    /// Reads the words `atomic` and `volatile`, and says which were there.
    pub fn access_qualifiers(&mut self) -> (bool, bool) {
        (self.cursor.eat("atomic"), self.cursor.eat("volatile"))
    }

    fn ordered_place(&mut self, shape: &Shape, qualifiers: (bool, bool), effects: Effects) -> Parsed<(Order, Lanes)> {
        self.cursor.expect(",")?;
        let ((is_atomic, is_volatile), pointer) = (qualifiers, self.operand()?);
        let backwards = if effects == Effects::READ { "release" } else { "acquire" };
        let mut order = match is_atomic {
            true => self.order(is_volatile, &[backwards, "acq_rel"])?,
            false => Order { ordering: Ordering::NotAtomic, scope: Scope::System, is_volatile, space: Space::Flat },
        };
        let addresses = self.whole_scalars(&pointer, shape, &mut order, effects)?;
        Ok((order, addresses))
    }

    /// A relation lets the code split an access, so it takes all the scalars at once if they lie side by side.
    fn is_one_access(&self, shape: &Shape) -> bool {
        let widths = || shape.elements().into_iter().map(|ty| u64::from(ty.width()));
        self.is_related()
            && shape.count() > 0
            && widths().all(|width| width % 8 == 0)
            && widths().sum::<u64>() == 8 * self.context.layout.store_size(shape)
    }

    pub fn ordered_load(&mut self, qualifiers: (bool, bool)) -> Parsed<Operand> {
        let shape = self.cursor.value_shape(self.context)?;
        let (order, addresses) = self.ordered_place(&shape, qualifiers, Effects::READ)?;
        if self.is_one_access(&shape) {
            let lanes = self.effect(EffectKind::Load(order), &addresses[..1], &shape.elements());
            return Ok(Operand { shape, lanes });
        }
        let mut lanes = Lanes::new();
        for (address, ty) in addresses.into_iter().zip(shape.elements()) {
            let mut whole = None;
            for (low, part) in parts(ty, order) {
                let address = self.displaced(address, (low / 8).into())?;
                let loaded = self.effect(EffectKind::Load(order), &[address], &[part])[0];
                let value = self.resize(loaded, ty.width(), "zext")?;
                whole = Some(match whole {
                    None => value,
                    Some(lower) => {
                        let amount = self.number(ty, low.into());
                        let raised = self.op("shl", &[value, amount])?;
                        self.op("or", &[lower, raised])?
                    }
                });
            }
            lanes.extend(whole);
        }
        Ok(Operand { shape, lanes })
    }

    pub fn ordered_store(&mut self, qualifiers: (bool, bool)) -> Parsed<Operand> {
        let Operand { shape, lanes } = self.operand()?;
        let (order, addresses) = self.ordered_place(&shape, qualifiers, Effects::WRITE)?;
        if self.is_one_access(&shape) {
            self.effect(EffectKind::Store(order), &[&addresses[..1], &lanes].concat(), &[]);
            return Ok(Operand::void());
        }
        for (address, lane) in addresses.into_iter().zip(lanes) {
            let ty = self.dag[lane].ty;
            for (low, part) in parts(ty, order) {
                let mut value = lane;
                if low > 0 {
                    let amount = self.number(ty, low.into());
                    value = self.op("lshr", &[lane, amount])?;
                }
                let args = [self.displaced(address, (low / 8).into())?, self.resize(value, part.width(), "zext")?];
                self.effect(EffectKind::Store(order), &args, &[]);
            }
        }
        Ok(Operand::void())
    }

    /// Gives the old value.
    pub fn update(&mut self, kind: &str, address: NodeId, value: NodeId, order: Order) -> Parsed<NodeId> {
        let ty = self.dag[value].ty;
        let name = UPDATES.iter().find(|(known, _)| *known == kind).map(|(_, name)| *name);
        let Some(name) = name.filter(|name| self.context.definitions.operation(name, &[ty, ty], None).is_some()) else {
            return Err(self.invalid(format!("`atomicrmw {kind}` does not apply to `{}`", Shape::Scalar(ty))));
        };
        let (name, value) = match name {
            "sub" => {
                let zero = self.number(ty, 0);
                ("add", self.op("sub", &[zero, value])?)
            }
            "fsub" => ("fadd", self.op("fneg", &[value])?),
            _ => (name, value),
        };
        Ok(self.effect(EffectKind::Update(name, order), &[address, value], &[ty])[0])
    }

    pub fn read_modify_write(&mut self) -> Parsed<Operand> {
        let (is_volatile, kind, pointer) = (self.cursor.eat("volatile"), self.cursor.advance(), self.operand()?);
        self.cursor.expect(",")?;
        let (Operand { shape, lanes }, mut order) = (self.operand()?, self.order(is_volatile, &["unordered"])?);
        let address = self.whole_scalars(&pointer, &shape, &mut order, Effects::WRITE)?[0];
        Ok(Operand { shape, lanes: smallvec![self.update(kind, address, lanes[0], order)?] })
    }

    /// A `weak` one may fail for no reason, and this one never does.
    pub fn compare_exchange(&mut self) -> Parsed<Operand> {
        self.cursor.eat("weak");
        let (is_volatile, pointer) = (self.cursor.eat("volatile"), self.operand()?);
        self.cursor.expect(",")?;
        let Operand { shape, lanes: expected } = self.operand()?;
        self.cursor.expect(",")?;
        let (new, mut order) = (self.member(&shape)?, self.order(is_volatile, &["unordered"])?);
        order.ordering = order.ordering.with(self.ordering()?);
        let address = self.whole_scalars(&pointer, &shape, &mut order, Effects::WRITE)?[0];
        let args = [address, expected[0], new[0]];
        let found = self.effect(EffectKind::CompareExchange(order), &args, &[self.dag[new[0]].ty])[0];
        let lanes = smallvec![found, self.op("icmp.eq", &[found, expected[0]])?];
        Ok(Operand { shape: Shape::Struct { fields: [shape, Shape::Scalar(Type::I1)].into(), packed: false }, lanes })
    }

    pub fn ordering_fence(&mut self) -> Parsed<Operand> {
        let order = self.order(false, &["unordered", "monotonic"])?;
        self.effect(EffectKind::Fence(order), &[], &[]);
        Ok(Operand::void())
    }
}
