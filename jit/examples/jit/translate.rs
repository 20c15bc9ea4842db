//! Builds a module from a program of the small language. A function that the program does not define is imported.

use super::language::{Expr, Function, Operator};
use truelow_jit::build::{
    Block, Error, FunctionBuilder, IntTest, Linkage, ModuleBuilder, Signature, Ty, Value, Variable,
};

fn signature(parameters: usize) -> Signature {
    Signature::new(&vec![Ty::I64; parameters], &[Ty::I64])
}

/// The program as LLVM IR text.
pub fn translate(program: &[Function<'_>]) -> Result<String, Error> {
    let mut module = ModuleBuilder::new();
    for function in program {
        let symbol = module.declare_function(function.name, Linkage::Export, &signature(function.parameters))?;
        let mut f = module.define_function(symbol)?;
        let (zero, mut variables) = (f.int(Ty::I64, 0)?, Vec::new());
        for index in 0..function.variables {
            let variable = f.variable(Ty::I64)?;
            f.set(variable, f.arguments().get(index).copied().unwrap_or(zero))?;
            variables.push(variable);
        }
        let result = Translator { f: &mut f, program, variables, zero }.value(&function.body)?;
        f.ret(&[result])?;
        f.finish()?;
    }
    module.finish()
}

struct Translator<'a, 'm> {
    f: &'a mut FunctionBuilder<'m>,
    program: &'a [Function<'a>],
    variables: Vec<Variable>,
    zero: Value,
}

impl Translator<'_, '_> {
    fn value(&mut self, expr: &Expr<'_>) -> Result<Value, Error> {
        match expr {
            Expr::Number(number) => self.f.int(Ty::I64, (*number).into()),
            Expr::Get(variable) => self.f.get(self.variables[*variable]),
            Expr::Set(variable, new) => {
                let value = self.value(new)?;
                self.f.set(self.variables[*variable], value)?;
                Ok(value)
            }
            Expr::Binary(operator, operands) => {
                let value = self.binary(*operator, operands)?;
                if value.ty() == Ty::I1 { self.f.zext(value, Ty::I64) } else { Ok(value) }
            }
            Expr::Call(name, arguments) => {
                let arguments: Vec<Value> = arguments.iter().map(|it| self.value(it)).collect::<Result<_, _>>()?;
                let is_own = self.program.iter().any(|function| function.name == *name);
                let linkage = if is_own { Linkage::Export } else { Linkage::Import };
                let callee = self.f.module().declare_function(name, linkage, &signature(arguments.len()))?;
                Ok(self.f.call(callee, &arguments)?[0])
            }
            Expr::If(parts) => {
                let (sides, (after, result)) = (self.branch(&parts[0])?, self.f.block_with(&[Ty::I64])?);
                for (block, side) in sides.into_iter().zip(&parts[1..]) {
                    self.f.switch_to(block)?;
                    let value = self.value(side)?;
                    self.f.jump(after, &[value])?;
                }
                self.f.switch_to(after)?;
                Ok(result[0])
            }
            Expr::While(parts) => {
                let header = self.f.block();
                self.f.jump(header, &[])?;
                self.f.switch_to(header)?;
                let [body, after] = self.branch(&parts[0])?;
                self.f.switch_to(body)?;
                self.value(&parts[1])?;
                self.f.jump(header, &[])?;
                self.f.switch_to(after)?;
                Ok(self.zero)
            }
            Expr::Then(parts) => {
                self.value(&parts[0])?;
                self.value(&parts[1])
            }
        }
    }

    /// A comparison gives an `i1`.
    fn binary(&mut self, operator: Operator, [left, right]: &[Expr<'_>; 2]) -> Result<Value, Error> {
        let (a, b) = (self.value(left)?, self.value(right)?);
        match operator {
            Operator::Xor => self.f.xor(a, b),
            Operator::And => self.f.and(a, b),
            Operator::Equal => self.f.icmp(IntTest::Eq, a, b),
            Operator::Unequal => self.f.icmp(IntTest::Ne, a, b),
            Operator::Less => self.f.icmp(IntTest::Slt, a, b),
            Operator::Greater => self.f.icmp(IntTest::Sgt, a, b),
            Operator::Add => self.f.add(a, b),
            Operator::Subtract => self.f.sub(a, b),
            Operator::Multiply => self.f.mul(a, b),
            Operator::Divide => self.f.sdiv(a, b),
            Operator::Remainder => self.f.srem(a, b),
        }
    }

    /// Ends the block, and gives those that follow it if `condition` is not zero, and if it is.
    fn branch(&mut self, condition: &Expr<'_>) -> Result<[Block; 2], Error> {
        let value = match condition {
            Expr::Binary(operator, operands) => self.binary(*operator, operands)?,
            other => self.value(other)?,
        };
        let holds = if value.ty() == Ty::I1 { value } else { self.f.icmp(IntTest::Ne, value, self.zero)? };
        let (yes, no) = (self.f.block(), self.f.block());
        self.f.branch(holds, (yes, &[]), (no, &[]))?;
        Ok([yes, no])
    }
}
