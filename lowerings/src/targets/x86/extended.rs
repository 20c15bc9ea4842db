//! Floats of 80 bits. Between two operations one is in two general registers, and each takes it to x87's stack and back
//! through the room for callees' arguments.

use super::pieces::{ScalarEffect, Value};
use super::scalars::Work;
use super::templates::{GENERAL, template};
use crate::error::CompileError;
use truelow_core::effect::Effect;
use truelow_core::types::Type;

/// Pushes the float in this operand and the next.
fn push(first: usize) -> String {
    format!("movq %#{first}.8, (%rsp); movw %#{}.2, 8(%rsp); fldt (%rsp);", first + 1)
}

pub fn pop(first: usize) -> String {
    format!("fstpt (%rsp); movq (%rsp), %#{first}.8; movzwl 8(%rsp), %#{}.4;", first + 1)
}

impl Work<'_> {
    pub fn extended(&mut self, operation: &str, effect: &Effect) -> Result<ScalarEffect, CompileError> {
        let operands = self.operands(&effect.args).into_vec();
        let (source, result) = (operands[0].ty, self.given.cfg.dag[effect.results[0]].ty);
        let letter = |ty: Type| if ty == Type::F32 { "s" } else { "l" };
        // The first operand is pushed last. In AT&T's syntax `fsubp` and `fdivp` then take it first.
        let text = match operation {
            "fadd" | "fsub" | "fmul" | "fdiv" => format!("{} {} {operation}p; {}", push(2), push(0), pop(4)),
            "fcmp" => format!(
                "{} {} fucomip; fstp %st(0); setb %#4.1; sete %#5.1; addb %#5.1, %#5.1; orb %#5.1, %#4.1; movzbl %#4.1, %#4.4",
                push(2),
                push(0)
            ),
            "fpext" => format!("movq %#0.8, (%rsp); fld{} (%rsp); {}", letter(source), pop(1)),
            "sitofp" => format!("movq %#0.8, (%rsp); fildll (%rsp); {}", pop(1)),
            "fptrunc" => format!("{} fstp{} (%rsp); movq (%rsp), %#2.8", push(0), letter(result)),
            // Bits 10 and 11 of the control word make it round toward zero.
            "fptosi" => format!(
                "{} fnstcw 8(%rsp); movzwl 8(%rsp), %#2.4; orl $3072, %#2.4; movw %#2.2, 10(%rsp); fldcw 10(%rsp); fistpll (%rsp); fldcw 8(%rsp); movq (%rsp), %#2.8",
                push(0)
            ),
            _ => return Err(CompileError::unsupported(format!("`{operation}` on floats of 80 bits"))),
        };
        self.needs.use_scratch();
        let template = template(&text, &[GENERAL; 4][..operands.len()], &[GENERAL; 2]);
        Ok(self.apply(template, operands, &effect.results))
    }

    /// Leaves the results on x87's stack, the first on top.
    pub fn return_extended(&mut self, parts: &[Value]) -> ScalarEffect {
        let text: String = (0..parts.len()).step_by(2).rev().map(push).collect();
        self.needs.use_scratch();
        self.apply(template(&text, &[GENERAL; 4][..parts.len()], &[]), parts.to_vec(), &[])
    }
}
