//! The metadata on an instruction: promises about its value, and the types of `!tbaa`.

use crate::ir::body::Body;
use crate::ir::cursor::Cursor;
use crate::ir::fault::Parsed;
use crate::ir::lexer::Kind;
use crate::ir::operand::Operand;
use crate::ir::shape::Shape;
use crate::ir::treatment::Treatment;
use crate::promise::ValuePromises;
use crate::types::Type;
use num_bigint::BigInt;

/// The most nodes that one `!tbaa` may lead through, with those of its members.
const MAX_TYPE_NODES: usize = 4096;

impl<'a> Body<'a> {
    /// The operands of a node, if all are integers.
    fn integers(&self, node: &Cursor<'a>) -> Option<Vec<BigInt>> {
        self.context.operands(node)?.iter().map(|typed| typed.ahead(1).integer().ok()).collect()
    }

    /// The intervals of the `!range` on the rest of this instruction.
    pub(super) fn attached_ranges(&self) -> Vec<(BigInt, BigInt)> {
        let ends = self.attached("!range").and_then(|node| self.integers(&node)).unwrap_or_default();
        ends.as_chunks().0.iter().map(|[low, end]| (low.clone(), end.clone())).collect()
    }

    pub fn step_metadata(&mut self, opcode: &str, value: Operand) -> Parsed<Operand> {
        if matches!(opcode, "select" | "phi") {
            // They have nothing to rewrite.
            self.forget_loose_flags();
        }
        let has_type = matches!(opcode, "load" | "store" | "atomicrmw" | "cmpxchg") && !self.type_path().is_empty();
        let is_pointer = opcode == "load" && matches!(value.shape, Shape::Pointer { .. });
        let is_integer = matches!(value.shape.lane(), Shape::Scalar(Type::Int(_)));
        let ranges = if is_integer { self.attached_ranges() } else { Vec::new() };
        let mut promises = ValuePromises { ranges, ..ValuePromises::default() };
        while self.cursor.eat(",") {
            let name = self.cursor.name(Kind::Metadata, "metadata, such as `!dbg`")?;
            let integers = self.integers(&self.cursor).unwrap_or_default();
            let number = integers.first().and_then(|first| u64::try_from(first).ok());
            self.cursor.skip_node()?;
            match (&*name, number) {
                ("!noundef", _) if opcode == "load" => promises.noundef = true,
                ("!nonnull", _) if is_pointer => promises.nonnull = true,
                ("!align", Some(bytes)) if is_pointer && bytes.is_power_of_two() => promises.alignment = Some(bytes),
                ("!dereferenceable", Some(bytes)) if is_pointer => promises.dereferenceable = bytes,
                ("!dereferenceable_or_null", Some(bytes)) if is_pointer => promises.dereferenceable_or_null = bytes,
                ("!range", _) if !promises.ranges.is_empty() => {}
                ("!tbaa", _) if has_type => {}
                // Its promises are about runs that never end, or need `!llvm.access.group` on an access.
                ("!llvm.loop", _) => {}
                ("!fpmath", _) => self.note_loose("the metadata `!fpmath`".to_string()),
                (name, _) => {
                    let treatment = match self.context.vocabulary.attachment(&name[1..]) {
                        Treatment::Modelled => Treatment::Promise,
                        other => other,
                    };
                    self.treat(treatment, || format!("the metadata `{name}`"))?;
                }
            }
        }
        let value = if promises == ValuePromises::default() { value } else { self.promised(value, promises)? };
        self.note_pointers(&value.shape, &value.lanes);
        Ok(value)
    }

    /// What the `!tbaa` on the rest of this instruction leads through. Empty if it has none in the usual form.
    pub(super) fn type_path(&self) -> Vec<(String, u64)> {
        self.attached("!tbaa").and_then(|tag| self.follow_tag(&tag)).unwrap_or_default()
    }

    fn follow_tag(&self, tag: &Cursor<'a>) -> Option<Vec<(String, u64)>> {
        let number = |typed: &Cursor<'a>| typed.ahead(1).peek().parse::<u64>().ok();
        // A fourth operand would say that the memory is constant.
        let [base, _, offset] = &self.context.operands(tag)?[..] else { return None };
        let (mut node, mut offset, mut path, mut budget) = (base.clone(), number(offset)?, Vec::new(), MAX_TYPE_NODES);
        loop {
            path.push((self.type_name(&node, &mut budget)?, offset));
            let operands = self.context.operands(&node)?;
            let mut parent = None;
            for member in operands[1..].chunks(2) {
                let start = member.get(1).map_or(Some(0), number)?;
                if start <= offset {
                    parent = Some((member[0].clone(), start));
                }
            }
            let Some((parent, start)) = parent else { return (operands.len() == 1).then_some(path) };
            (node, offset) = (parent, offset - start);
        }
    }

    /// A type's name and members, which mean the same in every file.
    fn type_name(&self, node: &Cursor<'a>, budget: &mut usize) -> Option<String> {
        *budget = budget.checked_sub(1)?;
        let operands = self.context.operands(node)?;
        let mut name = format!("{:?}(", operands.first()?.metadata_string()?);
        for member in operands[1..].chunks(2) {
            name += &self.type_name(&member[0], budget)?;
            name += member.get(1).map_or("0", |typed| typed.ahead(1).peek());
        }
        Some(name + ")")
    }
}
