//! Address space 0 on a platform where it reaches the memories of the other spaces.
//!
//! The graph orders the accesses of one memory alone. So a flat access and another one, of which either writes, get a
//! fence between them.

use super::attributes::Effects;
use super::body::Body;
use super::fault::Parsed;
use crate::dag::NodeId;
use crate::effect::{EffectKind, Order, Ordering, Scope};
use crate::types::{Space, Type};

impl Body<'_> {
    /// A function that has no kind of pointer but flat ones, and no calls, takes those to reach a memory of their own.
    pub fn has_apertures(&self) -> bool {
        let calls = || self.blocks.iter().flat_map(|it| &it.effects).any(|it| matches!(it.kind, EffectKind::Call(_)));
        !self.context.platform.memory.apertures.is_empty()
            && (self.first_space != Some(Space::Flat)
                || self.pointers.mixes_spaces
                || self.pointers.overlap.has_casts
                || self.is_kernel
                || calls())
    }

    pub fn separator(&mut self) {
        let order =
            Order { ordering: Ordering::Sequential, scope: Scope::Thread, is_volatile: false, space: Space::Flat };
        self.effect(EffectKind::Fence(order), &[], &[]);
        self.pointers.overlap.lately = Some((self.blocks.len(), [Effects::NONE; 2]));
    }

    /// Comes before each access.
    pub fn order_access(&mut self, space: Space, effects: Effects) {
        if self.context.platform.memory.apertures.is_empty() {
            return;
        }
        // A block may be joined with any earlier one.
        let block = self.blocks.len();
        let lately = self.pointers.overlap.lately.filter(|(own, _)| *own == block).map(|(_, uses)| uses);
        let (mut lately, own) = (lately.unwrap_or(self.pointers.overlap.anywhere), usize::from(space == Space::Flat));
        if lately[1 - own] != Effects::NONE && lately[1 - own].with(effects).covers(Effects::WRITE) {
            self.separator();
            lately = [Effects::NONE; 2];
        }
        lately[own] = lately[own].with(effects);
        self.pointers.overlap.anywhere[own] = self.pointers.overlap.anywhere[own].with(effects);
        self.pointers.overlap.lately = Some((block, lately));
    }

    fn aperture(&self, number: u32) -> Option<&'static str> {
        let apertures = self.context.platform.memory.apertures;
        apertures.iter().find(|(known, _)| *known == number).map(|(_, operation)| *operation)
    }

    pub fn is_in_aperture(&mut self, pointer: NodeId, number: u32) -> Parsed<NodeId> {
        let operation = self.aperture(number).filter(|_| self.dag[pointer].ty == Type::I64);
        let aperture = self.op(operation.ok_or_else(|| self.unsupported("this test of an address space"))?, &[])?;
        self.pointers.overlap.has_casts = true;
        let amount = self.number(Type::I64, 32);
        let upper = self.op("lshr", &[pointer, amount])?;
        let upper = self.resize(upper, 32, "zext")?;
        self.op("icmp.eq", &[upper, aperture])
    }

    /// `addrspacecast` to a pointer of this width. Flat null is all ones in a space with an aperture.
    pub fn cast_by_aperture(&mut self, pointer: NodeId, from: u32, to: u32, width: u32) -> Parsed<NodeId> {
        self.pointers.overlap.has_casts = true;
        let is_known = [from, to].iter().all(|number| self.context.platform.memory.space(*number).is_some());
        let (ty, null, ones) =
            (self.dag[pointer].ty, self.number(Type::I64, 0), self.number(Type::I32, u32::MAX.into()));
        let (own_null, other_null, moved) = match (self.aperture(from), self.aperture(to), ty.width(), width) {
            (None, None, 64, 64) if is_known => return Ok(pointer),
            (None, Some(_), 64, 32) if from == 0 => (null, ones, self.resize(pointer, 32, "zext")?),
            (Some(operation), None, 32, 64) if to == 0 => {
                let aperture = self.op(operation, &[])?;
                let (upper, amount) = (self.resize(aperture, 64, "zext")?, self.number(Type::I64, 32));
                let parts = [self.op("shl", &[upper, amount])?, self.resize(pointer, 64, "zext")?];
                (ones, null, self.op("or", &parts)?)
            }
            _ => return Err(self.unsupported(format!("a cast from address space {from} to {to}"))),
        };
        let is_null = self.op("icmp.eq", &[pointer, own_null])?;
        let cast = self.op("select", &[is_null, other_null, moved])?;
        self.derive_pointer(cast, pointer);
        Ok(cast)
    }
}
