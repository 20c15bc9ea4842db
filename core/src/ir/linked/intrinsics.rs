//! The intrinsics that only a linked function has, or that it may forget.

use super::addresses::POINTER;
use crate::dag::NodeId;
use crate::effect::EffectKind;
use crate::ir::attributes::Effects;
use crate::ir::body::Body;
use crate::ir::fault::Parsed;
use crate::ir::intrinsics::stems;
use crate::ir::lexer::Kind;
use crate::ir::operand::Operand;
use crate::ir::shape::Shape;
use crate::types::Type;

/// The bytes of the state of a walk through variable arguments.
const LIST_BYTES: u64 = 24;

impl Body<'_> {
    /// Reads the arguments of the intrinsic `name` and gives its result, unless it is read as in any other function.
    pub fn linked_intrinsic(&mut self, name: &str, shape: &Shape) -> Parsed<Option<Operand>> {
        self.cursor.clone().expect("(")?;
        let stem = &stems(name).last().unwrap_or(name)["llvm".len()..].trim_start_matches('.');
        if self.is_related() && *stem == "assume" && !self.has_bundles() {
            return Ok(None);
        }
        let value = match *stem {
            // These only add undefined behaviour, or speak to the optimiser.
            "lifetime.start" | "lifetime.end" | "assume" | "va_end" | "sideeffect" | "fake.use" | "invariant.end"
            | "var.annotation" | "pseudoprobe" | "invariant.start" => {
                self.note_forgotten(|| format!("the intrinsic `{name}`"));
                self.cursor.skip();
                self.call_attributes(*stem == "assume")?;
                return self.filled(shape, 0).map(Some);
            }
            "eh.typeid.for" => {
                self.cursor.expect("(")?;
                self.cursor.expect("ptr")?;
                self.cursor.value_attributes()?;
                let named = self.cursor.symbol(self.context)?;
                let selector = self.selector_of(named);
                self.cursor.expect(")")?;
                self.call_attributes(false)?;
                return self.filled(shape, selector.into()).map(Some);
            }
            "memcpy" | "memmove" | "memset" | "memcpy.inline" | "memset.inline" => {
                let args = self.plain_arguments()?;
                self.bulk(stem, &args)?;
                Some(Operand::void())
            }
            "masked.load"
            | "masked.store"
            | "masked.gather"
            | "masked.scatter"
            | "masked.expandload"
            | "masked.compressstore" => {
                let args = self.plain_arguments()?;
                self.masked(&stem["masked.".len()..], &args)?
            }
            "threadlocal.address"
            | "launder.invariant.group"
            | "strip.invariant.group"
            | "expect"
            | "expect.with.probability"
            | "ptr.annotation"
            | "annotation"
            | "arithmetic.fence"
            | "ssa.copy" => self.plain_arguments()?.into_iter().next(),
            "is.constant" | "objectsize" | "load.relative" | "va_start" | "va_copy" | "prefetch" | "trap"
            | "debugtrap" | "ubsantrap" | "stacksave" | "stackrestore" | "frameaddress" | "returnaddress"
            | "readcyclecounter" => {
                let args = self.plain_arguments()?;
                self.of_machine(stem, &args, shape)?
            }
            _ if self.is_library_function(stem, shape) || self.has_wide_argument() => {
                let args = self.plain_arguments()?;
                self.mathematical(stem, &args, shape)?
            }
            _ => return Ok(None),
        };
        // Each of these is one way among several to do what the intrinsic says.
        self.note_forgotten(|| format!("the intrinsic `{name}`"));
        let value = value.filter(|value| value.shape == *shape);
        value.map(Some).ok_or_else(|| self.unsupported(format!("the intrinsic `{name}` on these operands")))
    }

    fn has_bundles(&self) -> bool {
        let mut after = self.cursor.clone();
        after.skip();
        after.at("[") || after.ahead(1).at("[")
    }

    fn has_wide_argument(&self) -> bool {
        let first = self.cursor.ahead(1);
        first.kind() == Kind::Word && (first.at("fp128") || first.at(self.context.vocabulary.extended_type))
    }

    fn plain_arguments(&mut self) -> Parsed<Vec<Operand>> {
        Ok(self.arguments(false)?.into_iter().map(|(arg, _)| arg).collect())
    }

    fn filled(&mut self, shape: &Shape, number: u128) -> Parsed<Operand> {
        Ok(Operand {
            lanes: shape.elements().into_iter().map(|ty| self.number(ty, number)).collect(),
            shape: shape.clone(),
        })
    }

    pub fn constant_of(&self, operand: &Operand) -> Option<u128> {
        let [lane] = operand.lanes[..] else { return None };
        Some(self.dag[lane].as_const()?.low())
    }

    fn named_effect(&mut self, name: &str, args: &[NodeId], shape: Shape) -> Operand {
        Operand { lanes: self.effect(EffectKind::Intrinsic(name.to_string()), args, &shape.elements()), shape }
    }

    /// `None` if the operands do not fit.
    fn of_machine(&mut self, stem: &str, args: &[Operand], shape: &Shape) -> Parsed<Option<Operand>> {
        let constant = |position: usize| self.constant_of(args.get(position)?);
        Ok(Some(match (stem, args) {
            ("is.constant", [_]) => self.filled(shape, 0)?,
            // Nothing is known of the object, so it has the least size or the greatest.
            ("objectsize", [_, _, ..]) => self.filled(shape, if constant(1) == Some(1) { 0 } else { u128::MAX })?,
            (
                "load.relative",
                [table @ Operand { shape: POINTER, .. }, Operand { shape: Shape::Scalar(Type::Int(_)), lanes }],
            ) => {
                let offset = self.resize(lanes[0], 64, "sext")?;
                let entry = Operand {
                    lanes: [self.op("add", &[table.lanes[0], offset])?].into_iter().collect(),
                    shape: POINTER,
                };
                let place = self.destination(&entry, 4, 1, Effects::READ)?;
                let distance = self.load_scalar(place, 0, Type::I32)?;
                let distance = self.resize(distance, 64, "sext")?;
                Operand { lanes: [self.op("add", &[table.lanes[0], distance])?].into_iter().collect(), shape: POINTER }
            }
            ("va_copy", [to, from]) => {
                self.copy_bytes(to, from, LIST_BYTES, false)?;
                Operand::void()
            }
            ("va_start", [Operand { shape: POINTER, lanes }]) if self.linker.linked.is_variadic => {
                self.named_effect(stem, lanes, Shape::Void)
            }
            ("stackrestore", [Operand { shape: POINTER, lanes }]) => self.named_effect(stem, lanes, Shape::Void),
            // One for instructions is only a hint, like any other.
            ("prefetch", [_, _, _, _]) if constant(3) == Some(0) => Operand::void(),
            ("prefetch", [Operand { shape: POINTER, lanes }, _, locality, _])
                if constant(2).is_some_and(|it| it < 4) =>
            {
                self.named_effect(stem, &[lanes[0], locality.lanes[0]], Shape::Void)
            }
            ("trap" | "ubsantrap", _) => self.named_effect("trap", &[], Shape::Void),
            ("debugtrap", []) => self.named_effect(stem, &[], Shape::Void),
            ("stacksave", []) => self.named_effect(stem, &[], POINTER),
            ("frameaddress" | "returnaddress", [_]) if constant(0) == Some(0) => self.named_effect(stem, &[], POINTER),
            ("readcyclecounter", []) => self.named_effect(stem, &[], Shape::Scalar(Type::I64)),
            _ => return Ok(None),
        }))
    }
}
