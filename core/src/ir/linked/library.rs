//! The intrinsics that are calls of the mathematical library, one for each lane.

use super::addresses::POINTER;
use crate::ir::attributes::Effects;
use crate::ir::body::Body;
use crate::ir::fault::Parsed;
use crate::ir::operand::{Lanes, Operand};
use crate::ir::shape::{Shape, WideFloat};
use crate::operation::Flags;
use crate::types::{FloatFormat, Type};

/// Those that have no definition at any type, or no instruction.
#[rustfmt::skip]
const ALWAYS: [&str; 27] = [
    "sin", "cos", "tan", "asin", "acos", "atan", "atan2", "sinh", "cosh", "tanh", "pow", "powi", "exp", "exp2", "exp10",
    "log", "log2", "log10", "lround", "llround", "lrint", "llrint", "sincos", "modf", "frexp", "ldexp", "fmod",
];

/// Those that are calls only for wide floats, each with its name in the library.
#[rustfmt::skip]
const WHEN_WIDE: [(&str, &str); 15] = [
    ("sqrt", "sqrt"), ("floor", "floor"), ("ceil", "ceil"), ("trunc", "trunc"), ("rint", "rint"), ("round", "round"),
    ("nearbyint", "nearbyint"), ("roundeven", "roundeven"), ("fma", "fma"), ("minnum", "fmin"), ("maxnum", "fmax"),
    ("minimum", "fminimum"), ("maximum", "fmaximum"), ("minimumnum", "fminimum_num"), ("maximumnum", "fmaximum_num"),
];

const HALF: Shape = Shape::Scalar(Type::Float(FloatFormat::Half));

/// The name of the function on this type. `powi` is the compiler's own.
fn spelled(name: &str, shape: &Shape) -> Option<String> {
    let (suffix, mode) = match shape {
        Shape::Scalar(Type::F32) => ("f", "s"),
        Shape::Scalar(Type::F64) => ("", "d"),
        Shape::Wide(WideFloat::Extended) => ("l", "x"),
        Shape::Wide(WideFloat::Quadruple) => ("f128", "t"),
        _ => return None,
    };
    Some(if name == "powi" { format!("__powi{mode}f2") } else { format!("{name}{suffix}") })
}

impl Body<'_> {
    pub fn is_library_function(&self, stem: &str, shape: &Shape) -> bool {
        // Where each function must stand alone, rules scale without a library.
        ALWAYS.contains(&stem)
            && !(matches!(stem, "ldexp" | "frexp") && self.context.copies_constants && !matches!(shape, Shape::Wide(_)))
    }

    /// `None` if the operands do not fit.
    pub fn mathematical(&mut self, stem: &str, args: &[Operand], shape: &Shape) -> Parsed<Option<Operand>> {
        let Some(first) = args.first() else { return Ok(None) };
        let Shape::Vector(length, _) = first.shape else { return self.of_scalars(stem, args, shape) };
        let (result, count) = match shape {
            Shape::Struct { fields, .. } => (
                Shape::Struct { fields: fields.iter().map(|it| it.lane().clone()).collect(), packed: false },
                fields.len(),
            ),
            _ => (shape.lane().clone(), 1),
        };
        let mut columns = vec![Lanes::new(); count];
        for lane in 0..length as usize {
            let own = |arg: &Operand| Some(self.scalar(*arg.lanes.get(lane).or(arg.lanes.first())?));
            let Some(scalars) = args.iter().map(own).collect::<Option<Vec<_>>>() else { return Ok(None) };
            let Some(value) = self.of_scalars(stem, &scalars, &result)?.filter(|it| it.shape == result) else {
                return Ok(None);
            };
            columns.iter_mut().zip(value.lanes).for_each(|(column, node)| column.push(node));
        }
        let lanes: Lanes = columns.into_iter().flatten().collect();
        Ok((lanes.len() as u64 == shape.count()).then(|| Operand { shape: shape.clone(), lanes }))
    }

    fn of_scalars(&mut self, stem: &str, args: &[Operand], shape: &Shape) -> Parsed<Option<Operand>> {
        let float = &args[0].shape;
        if *float == HALF && *shape == HALF {
            return self.through_float(stem, args);
        }
        let name = WHEN_WIDE.iter().find(|(own, _)| *own == stem).map(|(_, name)| *name);
        let Some(name) = name.or(ALWAYS.contains(&stem).then_some(stem)) else {
            return self.wide_intrinsic(stem, args);
        };
        let Some(symbol) = spelled(name, float) else { return Ok(None) };
        match (stem, args) {
            ("sincos", [_]) => {
                let [Some(sine), Some(cosine)] =
                    [self.of_scalars("sin", args, float)?, self.of_scalars("cos", args, float)?]
                else {
                    return Ok(None);
                };
                Ok(Some(pair(sine, cosine)))
            }
            ("modf" | "frexp", [value]) => {
                let second = if stem == "modf" { float.clone() } else { Shape::Scalar(Type::I32) };
                let scratch = Operand { shape: POINTER, lanes: [self.scratch()?].into_iter().collect() };
                let first = self.call_library(&symbol, &[value.clone(), scratch.clone()], float.clone())?;
                let place = self.destination(&scratch, 16, 1, Effects::READ)?;
                let pieces = (0..).step_by(8).zip(second.elements());
                let lanes = pieces.map(|(offset, ty)| self.load_scalar(place, offset, ty)).collect::<Parsed<_>>()?;
                Ok(Some(pair(first, Operand { shape: second, lanes })))
            }
            ("lround" | "llround" | "lrint" | "llrint", [_]) if let Shape::Scalar(Type::Int(width @ ..=64)) = shape => {
                let long = self.call_library(&symbol, args, Shape::Scalar(Type::I64))?;
                let narrow = self.resize(long.lanes[0], *width, "sext")?;
                Ok(Some(self.scalar(narrow)))
            }
            ("powi" | "ldexp", [_, exponent]) if exponent.shape == Shape::Scalar(Type::I32) => {
                self.call_library(&symbol, args, float.clone()).map(Some)
            }
            ("powi" | "ldexp", _) => Ok(None),
            _ if args.iter().all(|arg| arg.shape == *float) => {
                self.call_library(&symbol, args, float.clone()).map(Some)
            }
            _ => Ok(None),
        }
    }

    fn through_float(&mut self, stem: &str, args: &[Operand]) -> Parsed<Option<Operand>> {
        let mut wide = args.to_vec();
        for arg in wide.iter_mut().filter(|arg| arg.shape == HALF) {
            let extended = self.op_with("fpext", Flags::NONE, &arg.lanes, Some(Type::F32))?;
            *arg = self.scalar(extended);
        }
        let Some(value) = self.of_scalars(stem, &wide, &Shape::Scalar(Type::F32))? else { return Ok(None) };
        let narrow = self.op_with("fptrunc", Flags::NONE, &value.lanes, HALF.lane_type())?;
        Ok(Some(self.scalar(narrow)))
    }
}

fn pair(first: Operand, second: Operand) -> Operand {
    let lanes = first.lanes.into_iter().chain(second.lanes).collect();
    Operand { shape: Shape::Struct { fields: [first.shape, second.shape].into(), packed: false }, lanes }
}
