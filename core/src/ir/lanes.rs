//! Operations that move scalars between the lanes and members of values, written as operations on scalars.

use super::body::Body;
use super::context::TargetLayout;
use super::fault::Parsed;
use super::lexer::Kind;
use super::operand::{Lanes, Operand};
use super::shape::Shape;
use crate::dag::{NodeId, NodeKind};
use crate::operation::Flags;
use crate::types::Type;
use std::ops::Range;

impl Body<'_> {
    /// `value` at another width, by truncation or by `extend`.
    pub fn resize(&mut self, value: NodeId, width: u32, extend: &str) -> Parsed<NodeId> {
        match self.dag[value].ty.width() {
            same if same == width => Ok(value),
            from => {
                self.op_with(if from < width { extend } else { "trunc" }, Flags::NONE, &[value], Some(Type::Int(width)))
            }
        }
    }

    fn reinterpret(&mut self, value: NodeId, ty: Type) -> Parsed<NodeId> {
        if self.dag[value].ty == ty { Ok(value) } else { self.op_with("bitcast", Flags::NONE, &[value], Some(ty)) }
    }

    fn shifted(&mut self, name: &str, value: NodeId, amount: u32) -> Parsed<NodeId> {
        if amount == 0 {
            return Ok(value);
        }
        let amount = self.number(self.dag[value].ty, amount.into());
        self.op(name, &[value, amount])
    }

    /// Lane 0 is the lowest, or if big-endian the highest. A lane of the result is poison if any lane that it overlaps is.
    pub fn bitcast(&mut self, value: &Operand, to: &Shape) -> Parsed<Lanes> {
        let types = value.shape.lane_type().zip(to.lane_type());
        let same_size = |(from, into): &(Type, Type)| {
            value.shape.count() * u64::from(from.width()) == to.count() * u64::from(into.width())
        };
        let Some((from, into)) = types.filter(same_size) else {
            return Err(self.invalid(format!("`{}` and `{to}` differ in size", value.shape)));
        };
        if from.width() == into.width() {
            return self.each_lane(value.lanes.len(), |body, lane| body.reinterpret(value.lanes[lane], into));
        }
        let is_reversed = self.context.layout.big_endian;
        if is_reversed && self.steps.is_none() {
            return Err(self.unsupported("a big-endian bitcast between lane sizes"));
        }
        let last = value.lanes.len() as u32 - 1;
        if matches!(self.context.target_layout, TargetLayout::Unknown) {
            return Err(self.unsupported("a bitcast between lane sizes, under this triple without a data layout,"));
        }
        let mut lanes = self.each_lane(to.count() as usize, |body, lane| {
            let (start, mut joined) = (lane as u32 * into.width(), None);
            for source in start / from.width()..(start + into.width()).div_ceil(from.width()) {
                let position = if is_reversed { last - source } else { source };
                let bits = body.reinterpret(value.lanes[position as usize], Type::Int(from.width()))?;
                let lowered = body.shifted("lshr", bits, start.saturating_sub(source * from.width()))?;
                let resized = body.resize(lowered, into.width(), "zext")?;
                let piece = body.shifted("shl", resized, (source * from.width()).saturating_sub(start))?;
                joined = Some(joined.map_or(Ok(piece), |lower| body.op("or", &[lower, piece]))?);
            }
            body.reinterpret(joined.expect("a lane overlaps at least one other"), into)
        })?;
        if is_reversed {
            lanes.reverse();
        }
        if self.context.platform.arithmetic.keeps_vectors {
            self.vectors.casts.push([value.lanes.to_vec(), lanes.to_vec()]);
        }
        Ok(lanes)
    }

    fn vector_operand(&mut self) -> Parsed<(Operand, Type)> {
        let vector = self.operand()?;
        self.cursor.expect(",")?;
        self.expose(&vector);
        match (&vector.shape, vector.shape.lane_type()) {
            (Shape::Vector(..), Some(ty)) => Ok((vector, ty)),
            _ => Err(self.invalid(format!("expected a vector, found `{}`", vector.shape))),
        }
    }

    fn index_operand(&mut self) -> Parsed<NodeId> {
        match self.operand()? {
            Operand { shape: Shape::Scalar(Type::Int(_)), lanes } => Ok(lanes[0]),
            other => Err(self.invalid(format!("an index is an integer, not `{}`", other.shape))),
        }
    }

    /// `choices[index]`, or poison where the index is out of range or poison.
    pub fn pick(&mut self, choices: &[NodeId], index: NodeId) -> Parsed<NodeId> {
        let (index_type, mut picked) = (self.dag[index].ty, self.poison(self.dag[choices[0]].ty));
        if let Some(bits) = self.dag[index].as_const() {
            return Ok(usize::try_from(bits.unsigned())
                .ok()
                .and_then(|lane| choices.get(lane).copied())
                .unwrap_or(picked));
        }
        for (lane, choice) in choices.iter().enumerate().take(1 << index_type.width().min(16)).rev() {
            let number = self.number(index_type, lane as u128);
            let here = self.op("icmp.eq", &[index, number])?;
            picked = self.op("select", &[here, *choice, picked])?;
        }
        if self.context.platform.arithmetic.keeps_vectors {
            self.vectors.picks.push((picked, choices.to_vec(), index));
        }
        Ok(picked)
    }

    pub fn extract_element(&mut self) -> Parsed<Operand> {
        let (vector, _) = self.vector_operand()?;
        let index = self.index_operand()?;
        Ok(Operand {
            shape: vector.shape.lane().clone(),
            lanes: [self.pick(&vector.lanes, index)?].into_iter().collect(),
        })
    }

    pub fn insert_element(&mut self) -> Parsed<Operand> {
        let (Operand { shape, mut lanes }, ty) = self.vector_operand()?;
        let new = Operand { lanes: self.member(shape.lane())?, shape: shape.lane().clone() };
        self.expose(&new);
        let new = new.lanes[0];
        self.cursor.expect(",")?;
        let index = self.index_operand()?;
        if let Some(bits) = self.dag[index].as_const() {
            match usize::try_from(bits.unsigned()).ok().and_then(|lane| lanes.get_mut(lane)) {
                Some(lane) => *lane = new,
                None => lanes.fill(self.poison(ty)),
            }
            return Ok(Operand { shape, lanes });
        }
        let wide = Type::Int(self.dag[index].ty.width().max(32));
        let index = self.resize(index, wide.width(), "zext")?;
        let (length, poison) = (self.number(wide, lanes.len() as u128), self.poison(ty));
        let in_range = self.op("icmp.ult", &[index, length])?;
        lanes = self.each_lane(lanes.len(), |body, lane| {
            let position = body.number(wide, lane as u128);
            let here = body.op("icmp.eq", &[index, position])?;
            let updated = body.op("select", &[here, new, lanes[lane]])?;
            body.op("select", &[in_range, updated, poison])
        })?;
        Ok(Operand { shape, lanes })
    }

    pub fn shuffle(&mut self) -> Parsed<Operand> {
        let (first, ty) = self.vector_operand()?;
        let sources = [first.lanes.clone(), self.member(&first.shape)?].concat();
        self.cursor.expect(",")?;
        let earlier_undefs = self.undefs.len();
        let mask = self.operand()?;
        let Shape::Vector(length, _) = mask.shape else { return Err(self.invalid("the mask must be a vector")) };
        let mut lanes = Lanes::new();
        for index in mask.lanes {
            lanes.push(match &self.dag[index].kind {
                NodeKind::Constant(bits) if bits.width() == 32 && bits.low() < sources.len() as u128 => {
                    sources[bits.low() as usize]
                }
                NodeKind::Poison => self.poison(ty),
                // LLVM reads `undef` in a mask as poison.
                NodeKind::Op { .. } if self.undefs[earlier_undefs..].binary_search(&index).is_ok() => self.poison(ty),
                _ => return Err(self.invalid("the mask must hold `i32` constants below the number of source lanes")),
            });
        }
        Ok(Operand { shape: Shape::Vector(length, first.shape.lane().clone().into()), lanes })
    }

    /// Reads the indices of `extractvalue` or `insertvalue`, and gives the member and its scalars' positions.
    fn path<'s>(&mut self, mut shape: &'s Shape) -> Parsed<(&'s Shape, Range<usize>)> {
        let mut start = 0;
        self.cursor.expect(",")?;
        loop {
            let index = self.cursor.number()?;
            let (member, before) =
                shape.member(index).ok_or_else(|| self.invalid(format!("`{shape}` has no member {index}")))?;
            (shape, start) = (member, start + before as usize);
            if self.cursor.ahead(1).kind() != Kind::Integer || !self.cursor.eat(",") {
                return Ok((shape, start..start + shape.count() as usize));
            }
        }
    }

    pub fn extract_value(&mut self) -> Parsed<Operand> {
        let aggregate = self.operand()?;
        let (shape, range) = self.path(&aggregate.shape)?;
        Ok(Operand { shape: shape.clone(), lanes: aggregate.lanes[range].into() })
    }

    pub fn insert_value(&mut self) -> Parsed<Operand> {
        let mut aggregate = self.operand()?;
        self.cursor.expect(",")?;
        let new = self.operand()?;
        let (shape, range) = self.path(&aggregate.shape)?;
        if *shape != new.shape {
            return Err(self.invalid(format!("the member has type `{shape}`, not `{}`", new.shape)));
        }
        aggregate.lanes[range].copy_from_slice(&new.lanes);
        Ok(aggregate)
    }
}
