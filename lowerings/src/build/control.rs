//! The instructions that end a block.

use super::body::Exit;
use super::constants::int_bits;
use super::error::{Error, require, require_types};
use super::function::{FunctionBuilder, types};
use super::handles::{Block, Value};
use super::signature::result_type;
use super::ty::Ty;
use rustc_hash::FxHashSet;
use std::fmt;

impl FunctionBuilder<'_> {
    /// Goes to `block`, with a value for each of its parameters.
    pub fn jump(&mut self, block: Block, arguments: &[Value]) -> Result<(), Error> {
        let exit = self.exit(block, arguments)?;
        let to = exit.to;
        self.end(format_args!("br label %b{to}"), &[], vec![exit])
    }

    /// Goes to the first block, with its arguments, if the `i1` `condition` is true, and to the second if not.
    pub fn branch(
        &mut self,
        condition: Value,
        then: (Block, &[Value]),
        otherwise: (Block, &[Value]),
    ) -> Result<(), Error> {
        require_types("branch", &[Ty::I1], &[condition.ty])?;
        let (first, second) = (self.exit(then.0, then.1)?, self.exit(otherwise.0, otherwise.1)?);
        if first.to == second.to && first.arguments != second.arguments {
            // A phi tells edges apart only by the blocks that they leave.
            return self.choose_arguments(condition, then, otherwise.1);
        }
        let (yes, no) = (first.to, second.to);
        self.end(format_args!("br i1 $, label %b{yes}, label %b{no}"), &[condition], vec![first, second])
    }

    fn choose_arguments(&mut self, condition: Value, then: (Block, &[Value]), others: &[Value]) -> Result<(), Error> {
        let chosen = then.1.iter().zip(others).map(|(yes, no)| self.select(condition, *yes, *no));
        let chosen: Vec<Value> = chosen.collect::<Result<_, _>>()?;
        self.jump(then.0, &chosen)
    }

    /// Goes to the block of the case that equals the integer `value`, or else to `default`. None of them has parameters.
    pub fn switch(&mut self, value: Value, cases: &[(i128, Block)], default: Block) -> Result<(), Error> {
        let ty = value.ty;
        require(ty.is_scalar_int(), "switch", "an integer", &[ty])?;
        let (mut exits, mut seen, mut list) = (vec![self.exit(default, &[])?], FxHashSet::default(), String::new());
        for &(case, block) in cases {
            let (number, exit) = (int_bits(ty, case)?, self.exit(block, &[])?);
            if !seen.insert(number) {
                return Err(Error::Invalid(format!("the switch has the case {case} twice")));
            }
            list += &format!(" {ty} {number}, label %b{}", exit.to);
            exits.push(exit);
        }
        let default = exits[0].to;
        self.end(format_args!("switch {ty} $, label %b{default} [{list} ]"), &[value], exits)
    }

    /// Returns the function's results.
    pub fn ret(&mut self, results: &[Value]) -> Result<(), Error> {
        require_types("ret", &self.signature.results, &types(results))?;
        self.check_usable(results)?;
        let shape = result_type(&self.signature.results);
        let whole = match results {
            [] => return self.end(format_args!("ret void"), &[], Vec::new()),
            [only] => *only,
            fields => {
                let mut whole = self.poison(Ty::I1)?;
                for (index, field) in fields.iter().enumerate() {
                    let text = format_args!("insertvalue {shape} $, {} $, {index}", field.ty);
                    whole = self.compute(Ty::I1, text, &[whole, *field])?;
                }
                whole
            }
        };
        self.end(format_args!("ret {shape} $"), &[whole], Vec::new())
    }

    /// Stops the program with an illegal instruction.
    pub fn trap(&mut self) -> Result<(), Error> {
        self.effect(format_args!("call void @llvm.trap()"), &[])?;
        self.unreachable()
    }

    /// Ends a block whose end is never reached, such as after a call of `exit`. Reaching it is undefined behaviour.
    pub fn unreachable(&mut self) -> Result<(), Error> {
        self.end(format_args!("unreachable"), &[], Vec::new())
    }

    fn exit(&self, block: Block, arguments: &[Value]) -> Result<Exit, Error> {
        let to = self.owner.index(block.0, "block")?;
        if to == 0 {
            return Err(Error::Invalid("nothing may jump to the entry block".to_string()));
        }
        let needed: Vec<Ty> = self.body.blocks[to].parameters.iter().map(|value| self.body.values[*value].ty).collect();
        require_types("jump", &needed, &types(arguments))?;
        Ok(Exit { to, arguments: arguments.iter().map(|value| self.index(*value)).collect::<Result<_, _>>()? })
    }

    pub(super) fn end(&mut self, text: fmt::Arguments<'_>, operands: &[Value], exits: Vec<Exit>) -> Result<(), Error> {
        self.effect(text, operands)?;
        self.body.blocks[self.block].exits = Some(exits);
        Ok(())
    }
}
