//! Calls of the intrinsics that `vector` items define, each lane by its recipe.

use super::body::Body;
use super::fault::Parsed;
use super::instructions::Modifiers;
use super::operand::Operand;
use super::shape::Shape;
use crate::dag::{Node, NodeId};
use crate::function::VectorCall;
use crate::lang::{Recipe, VectorIntrinsic};
use crate::operation::Flags;
use crate::types::Type;

fn is_nested(recipe: &Recipe) -> bool {
    !matches!(recipe, Recipe::Op(_, operands, _) if operands.iter().all(|it| matches!(it, Recipe::Lanes(..))))
}

impl Body<'_> {
    /// `None` if the call does not have the intrinsic's types.
    pub fn vector_intrinsic(
        &mut self,
        intrinsic: &VectorIntrinsic,
        mut modifiers: Modifiers,
        args: &[Operand],
        shape: Shape,
    ) -> Parsed<Option<Operand>> {
        let (parameters, result) = intrinsic.shapes();
        if result != shape || !args.iter().map(|arg| &arg.shape).eq(&parameters) {
            return Ok(None);
        }
        let constant = |position: usize| Some(self.dag[args[position].lanes[0]].as_const()?.low());
        let immediates: Option<Vec<u128>> = intrinsic.immediates().map(constant).collect();
        let recipes = immediates.map(|immediates| intrinsic.recipes(self.context.definitions, &immediates));
        let recipes = recipes.transpose().map_err(|error| self.invalid(error.to_string()))?.flatten();
        let recipes = recipes.ok_or_else(|| self.unsupported("this value for an intrinsic's immediate"))?;
        // LLVM does not say which steps of such an instruction the flags reach.
        if recipes.iter().any(is_nested) {
            if modifiers.flags != Flags::NONE || modifiers.no_signed_zeros || modifiers.contracts {
                self.note_unmodelled("a fast-math flag on this intrinsic".to_string());
            }
            modifiers = Modifiers::default();
        }
        let start = self.dag.count();
        let lanes = self.each_lane(recipes.len(), |body, lane| body.follow(&recipes[lane], modifiers, args))?;
        if self.context.platform.arithmetic.keeps_vectors {
            let (name, operands) = (intrinsic.name().to_string(), args.iter().map(|arg| arg.lanes.to_vec()).collect());
            self.vectors.calls.push(VectorCall { name, operands, lanes: lanes.to_vec(), start, end: self.dag.count() });
        }
        Ok(lanes.iter().all(|lane| Some(self.dag[*lane].ty) == shape.lane_type()).then_some(Operand { shape, lanes }))
    }

    fn follow(&mut self, recipe: &Recipe, modifiers: Modifiers, args: &[Operand]) -> Parsed<NodeId> {
        match recipe {
            Recipe::Lanes(operand, range) if range.len() == 1 => Ok(args[*operand].lanes[range.start]),
            Recipe::Lanes(operand, range) => {
                let (lanes, lane) = (&args[*operand].lanes[range.clone()], args[*operand].shape.lane().clone());
                let whole = Shape::Scalar(Type::Int(self.dag[lanes[0]].ty.width() * lanes.len() as u32));
                let part = Operand { shape: Shape::Vector(lanes.len() as u64, lane.into()), lanes: lanes.into() };
                Ok(self.bitcast(&part, &whole)?[0])
            }
            Recipe::Bits(operand, range) => {
                let whole = args[*operand].lanes[0];
                let low = self.number(self.dag[whole].ty, range.start.into());
                let lowered = self.op("lshr", &[whole, low])?;
                self.resize(lowered, range.end - range.start, "zext")
            }
            Recipe::Constant(ty, bits) => Ok(self.add(Node::constant(*ty, bits.clone()))),
            Recipe::Pick(operand, range, index) => {
                let index = self.follow(index, modifiers, args)?;
                self.pick(&args[*operand].lanes[range.clone()], index)
            }
            Recipe::Op(name, recipes, result) => {
                let operands: Vec<NodeId> =
                    recipes.iter().map(|recipe| self.follow(recipe, modifiers, args)).collect::<Parsed<_>>()?;
                self.flagged(name, modifiers, &operands, *result)
            }
        }
    }
}
