//! Pointers: address arithmetic, the objects that pointers point into, and the attributes that restrict their use.
//!
//! A pointer is its address. Each pointer argument has an object of unknown bounds, and a pointer derived from it
//! keeps that object's number. An access outside the object is undefined, and `inbounds` arithmetic that leaves it
//! is poison. A pointer whose object cannot be told makes its function `unmodelled`.

use super::attributes::{Effects, ValueAttributes};
use super::body::Body;
use super::fault::Parsed;
use super::operand::Operand;
use super::provenance::Pointers;
use super::shape::Shape;
use crate::dag::{Node, NodeId, NodeKind};
use crate::effect::EffectKind;
use crate::operation::Flags;
use crate::types::Type;

impl Body<'_> {
    pub fn introduce_pointer(&mut self, address: NodeId, number: usize, allowed: Effects) {
        self.introduce_object(address, number);
        self.pointers.uses.insert(number as u128, (allowed, Effects::NONE));
    }

    pub fn introduce_object(&mut self, address: NodeId, number: usize) {
        let object = self.number(Type::I32, number as u128);
        self.pointers.objects.insert(address, object);
    }

    /// The number of a pointer's object, if it is the same on every path.
    fn object_number(&self, address: NodeId) -> Option<u128> {
        Some(self.dag[*self.pointers.objects.get(&address)?].as_const()?.low())
    }

    pub fn mark_invariant(&mut self, address: NodeId) {
        self.pointers.invariant.extend(self.object_number(address));
    }

    pub fn is_invariant(&self, address: NodeId) -> bool {
        self.object_number(address).is_some_and(|number| self.pointers.invariant.contains(&number))
    }

    pub fn mark_copied(&mut self, address: NodeId, name: &str) {
        self.pointers.copied.insert(address);
        if !self.pointers.unchecked_copies.contains(name) {
            self.pointers.unchecked_copies.insert(name.to_string());
        }
    }

    pub fn inherit_copied(&mut self, derived: NodeId, from: NodeId) {
        if self.pointers.copied.contains(&from) {
            self.pointers.copied.insert(derived);
        }
    }

    /// The addresses in `value` go where they cannot be followed.
    pub fn expose(&mut self, value: &Operand) {
        if self.pointers.copied.is_empty() || !value.lanes.iter().any(|lane| self.pointers.copied.contains(lane)) {
            return;
        }
        self.check_copies();
    }

    /// `values` go along a branch backwards to `phis`, whose uses have been read without knowing of them.
    pub fn carry_pointers(&mut self, phis: &[NodeId], values: &[NodeId]) {
        let Pointers { copied, has_exposed, .. } = &self.pointers;
        let is_lost = |(phi, value)| copied.contains(value) && (*has_exposed || !copied.contains(phi));
        if phis.iter().zip(values).any(is_lost) {
            self.check_copies();
        }
    }

    fn check_copies(&mut self) {
        self.pointers.has_exposed = true;
        let names = std::mem::take(&mut self.pointers.unchecked_copies);
        if !names.iter().all(|name| self.has_only_copy(name)) {
            self.note_uncompilable("showing the address of a constant that others can name".to_string());
        }
    }

    /// No object has an address below this one.
    fn first_address(&self, space: u32) -> u64 {
        (space == 0 && !self.null_is_valid).into()
    }

    fn object(&mut self, address: NodeId) -> NodeId {
        self.pointers.objects.get(&address).copied().unwrap_or_else(|| {
            self.note_beyond_graph(|| "a pointer that does not come from an argument".to_string());
            self.number(Type::I32, u128::MAX)
        })
    }

    /// `derived` points into the object of `from`.
    pub fn derive_pointer(&mut self, derived: NodeId, from: NodeId) {
        self.inherit_copied(derived, from);
        if let Some(object) = self.pointers.objects.get(&from).copied() {
            self.pointers.objects.insert(derived, object);
        }
    }

    pub fn select_pointer(&mut self, selected: NodeId, [condition, a, b]: [NodeId; 3]) -> Parsed<()> {
        self.inherit_copied(selected, a);
        self.inherit_copied(selected, b);
        if let (Some(a), Some(b)) = (self.pointers.objects.get(&a).copied(), self.pointers.objects.get(&b).copied()) {
            let object = if a == b { a } else { self.op("select", &[condition, a, b])? };
            self.pointers.objects.insert(selected, object);
        }
        Ok(())
    }

    pub fn merge_pointers(&mut self, merged: NodeId, incoming: impl Iterator<Item = (usize, NodeId)> + Clone) {
        for (_, address) in incoming.clone() {
            self.inherit_copied(merged, address);
        }
        let objects = incoming.map(|(from, address)| Some((from, *self.pointers.objects.get(&address)?)));
        if let Some(objects) = objects.collect() {
            let object = self.add(Node { kind: NodeKind::Phi(objects), ty: Type::I32 });
            self.pointers.objects.insert(merged, object);
        }
    }

    /// Records a use of each argument that `address` may come from.
    pub fn use_pointer(&mut self, address: NodeId, effects: Effects) {
        let number = self.object_number(address);
        let may_be =
            self.pointers.uses.iter_mut().filter(|(argument, _)| number.is_none_or(|number| number == **argument));
        may_be.for_each(|(_, (_, done))| *done = done.with(effects));
    }

    /// An instruction can see the addresses in `value`, if it holds any.
    pub fn observe(&mut self, value: &Operand) {
        if let Shape::Pointer { space, .. } = value.shape.lane() {
            self.expose(value);
            if !self.context.layout.is_integral(*space) {
                self.note_unmodelled(format!("the address of a pointer into the non-integral address space {space}"));
            }
            value.lanes.iter().for_each(|address| self.use_pointer(*address, Effects::CAPTURE));
        }
    }

    /// Attributes that the function keeps to on every path change nothing. Others could make it undefined.
    pub fn check_pointer_uses(&mut self, function_allows: Effects) {
        let breaks = |(allowed, done): &(Effects, Effects)| !allowed.covers(*done) || !function_allows.covers(*done);
        // What a callee does is not followed.
        let mut limits = self.pointers.uses.values().map(|(allowed, _)| *allowed).chain([function_allows]);
        let is_unchecked = self.is_related()
            && self.blocks.iter().flat_map(|block| &block.effects).any(|it| matches!(it.kind, EffectKind::Call(_)))
            && limits.any(|allowed| !allowed.covers(Effects::READ.with(Effects::WRITE)));
        if is_unchecked || self.pointers.uses.values().any(breaks) {
            self.note_unmodelled("a use of a pointer that an attribute may forbid".to_string());
        }
    }

    pub fn constrain_pointer(&mut self, mut address: NodeId, attributes: &ValueAttributes) -> Parsed<NodeId> {
        let (ty, original) = (self.dag[address].ty, address);
        if attributes.nonnull {
            let (one, zero) = (self.number(ty, 1), self.number(ty, 0));
            address = self.op("in_range", &[address, one, zero])?;
        }
        if let Some(alignment) = attributes.alignment {
            let alignment = self.number(ty, alignment.into());
            address = self.op("aligned", &[address, alignment])?;
        }
        self.derive_pointer(address, original);
        Ok(address)
    }

    /// Makes an access of `bytes` at `address` undefined unless it lies in the pointer's object.
    pub fn dereference(&mut self, address: NodeId, space: u32, bytes: u64, effects: Effects) -> Parsed<()> {
        if self.forgets_promises() {
            return Ok(());
        }
        self.use_pointer(address, effects);
        // A relation knows the bounds of the objects that have any.
        if self.is_related() {
            return Ok(());
        }
        let (ty, object) = (self.dag[address].ty, self.object(address));
        let padding = self.context.platform.memory.space(space).map_or(0, |space| space.padding);
        let [bytes, padding, first] = [bytes, padding, self.first_address(space)].map(|n| self.number(ty, n.into()));
        self.op("dereference", &[address, bytes, object, padding, first]).map(drop)
    }

    /// The flags of a `getelementptr`.
    pub fn address_flags(&mut self) -> Parsed<Flags> {
        let mut flags = Flags::NONE;
        loop {
            flags = flags.with(match self.cursor.peek() {
                "inbounds" => Flags::INBOUNDS.with(Flags::NSW),
                "nusw" => Flags::NSW,
                "nuw" => Flags::NUW,
                "inrange" => return Err(self.unsupported("`inrange`")),
                _ => return Ok(flags),
            });
            self.cursor.pass();
        }
    }

    /// `getelementptr`. As a constant it has its operands in brackets.
    pub fn element_address(&mut self, is_constant: bool) -> Parsed<Operand> {
        let flags = self.address_flags()?;
        if is_constant {
            self.cursor.expect("(")?;
        }
        let wraps = flags.without(Flags::INBOUNDS);
        let mut outer = Shape::Array(0, self.cursor.shape(self.context)?.into());
        self.check_layout(&outer)?;
        self.cursor.expect(",")?;
        let mut pointer = self.operand()?;
        let Shape::Pointer { width, space } = pointer.shape else {
            return Err(self.unsupported("a vector of addresses"));
        };
        if width > 64 || !self.context.layout.indexes_whole_pointer(space) {
            return Err(self.unsupported(format!("address arithmetic in address space {space}")));
        }
        let (ty, object) = (Type::Int(width), self.object(pointer.lanes[0]));
        let (mut total, first) = (self.number(ty, 0), self.number(ty, self.first_address(space).into()));
        let base = pointer.lanes[0];
        while self.cursor.ahead(1).at_type() && self.cursor.eat(",") {
            let Operand { shape: Shape::Scalar(Type::Int(index_width)), lanes: index } = self.operand()? else {
                return Err(self.unsupported("a vector of addresses"));
            };
            let (offset, inner) = match &outer {
                Shape::Array(_, element) | Shape::Vector(_, element) => {
                    let stride = self.element_stride(&outer, element)?;
                    if !self.dag[index[0]].as_const().is_some_and(|bits| bits.is_zero()) {
                        self.check_step(stride, width, flags);
                    }
                    let index = match index_width > width {
                        true => self.op_with("trunc", wraps, &index, Some(ty))?,
                        false => self.resize(index[0], width, "sext")?,
                    };
                    let stride = self.number(ty, stride.into());
                    (self.op_with("mul", wraps, &[index, stride], None)?, Shape::clone(element))
                }
                _ => {
                    let field = self.dag[index[0]].as_const().map_or(u64::MAX, |bits| bits.low() as u64);
                    let (member, _) =
                        outer.member(field).ok_or_else(|| self.invalid(format!("`{outer}` has no such member")))?;
                    let offset = self.context.layout.offset(&outer, field);
                    if field != 0 {
                        self.check_step(offset, width, flags);
                    }
                    (self.number(ty, offset.into()), member.clone())
                }
            };
            outer = inner;
            total = self.op_with("add", wraps, &[total, offset], None)?;
            pointer.lanes[0] =
                self.op_with("advance", flags, &[pointer.lanes[0], offset, total, object, first], None)?;
            self.pointers.objects.insert(pointer.lanes[0], object);
        }
        self.inherit_copied(pointer.lanes[0], base);
        if self.cursor.at(",") && self.cursor.ahead(1).at("inrange") {
            return Err(self.unsupported("`inrange`"));
        }
        if is_constant {
            self.cursor.expect(")")?;
        }
        Ok(pointer)
    }

    /// The distance between the elements of an array or the lanes of a vector, which have no padding.
    pub fn element_stride(&self, outer: &Shape, element: &Shape) -> Parsed<u64> {
        match (outer, element.lane_type()) {
            (Shape::Vector(..), Some(lane)) if lane.width().is_multiple_of(8) => Ok((lane.width() / 8).into()),
            (Shape::Vector(..), _) => Err(self.unsupported(format!("the address of a lane of `{outer}`"))),
            _ => Ok(self.context.layout.stride(element)),
        }
    }

    /// The graph sees only offsets, which must tell what the flags need to know of an index that is not zero.
    fn check_step(&mut self, bytes: u64, width: u32, flags: Flags) {
        if bytes == 0 && flags.contains(Flags::INBOUNDS) || bytes >> (width - 1) != 0 && flags != Flags::NONE {
            self.note_unmodelled(format!("a `getelementptr` with flags and a step of {bytes} bytes"));
        }
    }
}
