//! Powers, logarithms, sines and cosines as a target's approximate operations, with generic ones around them.
//!
//! LLVM promises no accuracy for these intrinsics, so what is built here is what they are taken to mean.

use super::body::Body;
use super::fault::Parsed;
use super::platform::Reduction;
use crate::dag::NodeId;
use crate::operation::Flags;
use crate::types::{FloatFormat, Type};

/// The classes of `llvm.is.fpclass`.
const DENORMALS: u128 = 0x90;

impl Body<'_> {
    fn float(&mut self, value: f32) -> NodeId {
        self.number(Type::F32, value.to_bits().into())
    }

    /// `name(value, constant)` where `condition` holds, and else `value`.
    fn adjusted(&mut self, condition: NodeId, name: &str, value: NodeId, constant: f32) -> Parsed<NodeId> {
        let constant = self.float(constant);
        let changed = self.op(name, &[value, constant])?;
        self.op("select", &[condition, changed, value])
    }

    fn of_float(&mut self, reduction: Reduction, operation: &str, value: NodeId) -> Parsed<NodeId> {
        match reduction {
            Reduction::Power => {
                let least = self.float(-126.0);
                let is_tiny = self.op("fcmp.olt", &[value, least])?;
                let raised = self.adjusted(is_tiny, "fadd", value, 64.0)?;
                let power = self.op(operation, &[raised])?;
                self.adjusted(is_tiny, "fmul", power, 1.0 / (1u128 << 64) as f32)
            }
            Reduction::Logarithm => {
                let classes = self.number(Type::I32, DENORMALS);
                let is_tiny = self.op("is_fpclass", &[value, classes])?;
                let scaled = self.adjusted(is_tiny, "fmul", value, (1u64 << 32) as f32)?;
                let logarithm = self.op(operation, &[scaled])?;
                self.adjusted(is_tiny, "fadd", logarithm, -32.0)
            }
            Reduction::Turns => {
                let per_radian = self.float(std::f32::consts::FRAC_1_PI / 2.0);
                let turns = self.op("fmul", &[value, per_radian])?;
                let whole = self.op("frint", &[turns])?;
                let part = self.op("fsub", &[turns, whole])?;
                // The difference has lost the sign of a zero.
                let is_whole = self.op("fcmp.oeq", &[part, turns])?;
                let part = self.op("select", &[is_whole, turns, part])?;
                self.op(operation, &[part])
            }
        }
    }

    pub fn elementary(&mut self, reduction: Reduction, operation: &str, value: NodeId) -> Parsed<NodeId> {
        match self.dag[value].ty {
            Type::F32 => self.of_float(reduction, operation, value),
            half @ Type::Float(FloatFormat::Half) => {
                let wide = self.op_with("fpext", Flags::NONE, &[value], Some(Type::F32))?;
                let result = self.of_float(reduction, operation, wide)?;
                self.op_with("fptrunc", Flags::NONE, &[result], Some(half))
            }
            ty => Err(self.unsupported(format!("this intrinsic on `{ty}`"))),
        }
    }
}
