//! The small language through cranelift-jit, with the same blocks and operations as the example's `translate`.

use crate::language::{Expr, Function, Operator};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I8, I64};
use cranelift_codegen::ir::{AbiParam, Block, InstBuilder, Value};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext, Variable};
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{FuncId, Linkage, Module, default_libcall_names};
use std::collections::HashMap;
use std::error::Error;

/// For this processor, with the verifier off, as Wasmtime ships it.
pub fn module(opt_level: &str) -> Result<JITModule, Box<dyn Error>> {
    let flags = [("opt_level", opt_level), ("enable_verifier", "false")];
    Ok(JITModule::new(JITBuilder::with_flags(&flags, default_libcall_names())?))
}

/// Gives each function's id, once all are ready to run.
pub fn compile<'a>(
    module: &mut JITModule,
    program: &[Function<'a>],
) -> Result<HashMap<&'a str, FuncId>, Box<dyn Error>> {
    let (mut ids, mut signatures) = (HashMap::new(), Vec::new());
    for function in program {
        let mut signature = module.make_signature();
        signature.params = vec![AbiParam::new(I64); function.parameters];
        signature.returns.push(AbiParam::new(I64));
        ids.insert(function.name, module.declare_function(function.name, Linkage::Export, &signature)?);
        signatures.push(signature);
    }
    let (mut context, mut scratch) = (module.make_context(), FunctionBuilderContext::new());
    for (function, signature) in program.iter().zip(signatures) {
        context.func.signature = signature;
        let mut f = FunctionBuilder::new(&mut context.func, &mut scratch);
        let entry = f.create_block();
        f.append_block_params_for_function_params(entry);
        f.switch_to_block(entry);
        let (zero, mut variables) = (f.ins().iconst(I64, 0), Vec::new());
        for index in 0..function.variables {
            let (variable, first) = (f.declare_var(I64), f.block_params(entry).get(index).copied());
            f.def_var(variable, first.unwrap_or(zero));
            variables.push(variable);
        }
        let result = Translator { f: &mut f, module, ids: &ids, variables, zero }.value(&function.body);
        f.ins().return_(&[result]);
        f.seal_all_blocks();
        f.finalize(module.target_config());
        module.define_function(ids[function.name], &mut context)?;
        module.clear_context(&mut context);
    }
    module.finalize_definitions()?;
    Ok(ids)
}

struct Translator<'a, 'f> {
    f: &'a mut FunctionBuilder<'f>,
    module: &'a mut JITModule,
    ids: &'a HashMap<&'a str, FuncId>,
    variables: Vec<Variable>,
    zero: Value,
}

impl Translator<'_, '_> {
    fn value(&mut self, expr: &Expr<'_>) -> Value {
        match expr {
            Expr::Number(number) => self.f.ins().iconst(I64, *number),
            Expr::Get(variable) => self.f.use_var(self.variables[*variable]),
            Expr::Set(variable, new) => {
                let value = self.value(new);
                self.f.def_var(self.variables[*variable], value);
                value
            }
            Expr::Binary(operator, operands) => {
                let value = self.binary(*operator, operands);
                if self.f.func.dfg.value_type(value) == I8 { self.f.ins().uextend(I64, value) } else { value }
            }
            Expr::Call(name, arguments) => {
                let arguments: Vec<Value> = arguments.iter().map(|it| self.value(it)).collect();
                let callee = self.module.declare_func_in_func(self.ids[name], self.f.func);
                let call = self.f.ins().call(callee, &arguments);
                self.f.inst_results(call)[0]
            }
            Expr::If(parts) => {
                let (sides, after) = (self.branch(&parts[0]), self.f.create_block());
                let result = self.f.append_block_param(after, I64);
                for (block, side) in sides.into_iter().zip(&parts[1..]) {
                    self.f.switch_to_block(block);
                    let value = self.value(side);
                    self.f.ins().jump(after, &[value.into()]);
                }
                self.f.switch_to_block(after);
                result
            }
            Expr::While(parts) => {
                let header = self.f.create_block();
                self.f.ins().jump(header, &[]);
                self.f.switch_to_block(header);
                let [body, after] = self.branch(&parts[0]);
                self.f.switch_to_block(body);
                self.value(&parts[1]);
                self.f.ins().jump(header, &[]);
                self.f.switch_to_block(after);
                self.zero
            }
            Expr::Then(parts) => {
                self.value(&parts[0]);
                self.value(&parts[1])
            }
        }
    }

    /// A comparison gives an `i8`.
    fn binary(&mut self, operator: Operator, [left, right]: &[Expr<'_>; 2]) -> Value {
        let (a, b) = (self.value(left), self.value(right));
        let add = self.f.ins();
        match operator {
            Operator::Xor => add.bxor(a, b),
            Operator::And => add.band(a, b),
            Operator::Equal => add.icmp(IntCC::Equal, a, b),
            Operator::Unequal => add.icmp(IntCC::NotEqual, a, b),
            Operator::Less => add.icmp(IntCC::SignedLessThan, a, b),
            Operator::Greater => add.icmp(IntCC::SignedGreaterThan, a, b),
            Operator::Add => add.iadd(a, b),
            Operator::Subtract => add.isub(a, b),
            Operator::Multiply => add.imul(a, b),
            Operator::Divide => add.sdiv(a, b),
            Operator::Remainder => add.srem(a, b),
        }
    }

    fn branch(&mut self, condition: &Expr<'_>) -> [Block; 2] {
        let value = match condition {
            Expr::Binary(operator, operands) => self.binary(*operator, operands),
            other => self.value(other),
        };
        let (yes, no) = (self.f.create_block(), self.f.create_block());
        self.f.ins().brif(value, yes, &[], no, &[]);
        [yes, no]
    }
}
