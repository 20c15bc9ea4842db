//! Where the upper halves of the vector registers may be in use, which slows down code without VEX until they are cleared.

use crate::machine::x86::{Placed, Step};
use crate::machine::{Allocation, Line};
use truelow_semantics::x86::Class;
use truelow_semantics::x86::code::Argument;

pub struct Upper {
    /// Before each line. Empty if no instruction is wide.
    is_dirty: Vec<bool>,
    pub returns_wide: bool,
    pub uses_mmx: bool,
}

/// Whether they are in use after an instruction, if it decides that.
fn effect(placed: &Placed) -> Option<bool> {
    let is_wide = |argument: &Argument| matches!(argument, Argument::Register(register) if register.bytes > 16);
    match placed {
        Placed::Defined(defined) => (defined.form.widest() > 16).then_some(true),
        Placed::Template(template, _) if let Some(site) = template.call() => Some(site.returns_wide),
        Placed::Template(template, _) => template
            .steps
            .iter()
            .any(|step| matches!(step, Step::Code(code) if code.arguments.iter().any(is_wide)))
            .then_some(true),
    }
}

impl Upper {
    pub fn new(allocation: &Allocation<Placed>, returns_wide: bool) -> Self {
        let (mut is_wide, mut uses_mmx) = (false, false);
        for placed in allocation.instructions() {
            is_wide |= effect(placed) == Some(true);
            uses_mmx |= matches!(placed, Placed::Defined(it) if it.form.results.first().is_some_and(|slot| slot.class == Class::Mmx));
        }
        let mut upper = Self { is_dirty: Vec::new(), returns_wide, uses_mmx };
        if is_wide {
            upper.is_dirty = vec![false; allocation.lines.len()];
            let mut labels = vec![false; allocation.label_count()];
            while upper.spread(&allocation.lines, &mut labels) {}
        }
        upper
    }

    /// Whether a label that it had passed has changed.
    fn spread(&mut self, lines: &[Line<Placed>], labels: &mut [bool]) -> bool {
        let (mut is_dirty, mut is_passed, mut has_changed) = (false, vec![false; labels.len()], false);
        for (line, before) in lines.iter().zip(&mut self.is_dirty) {
            *before = is_dirty;
            let targets = match line {
                Line::Label(label) => {
                    is_dirty |= labels[*label];
                    is_passed[*label] = true;
                    continue;
                }
                Line::Selected(placed, _) | Line::Copy(placed) => {
                    is_dirty = effect(placed).unwrap_or(is_dirty);
                    continue;
                }
                Line::Branch { to, .. } | Line::Jump(to) => std::slice::from_ref(to),
                Line::Fork(targets) => targets,
                Line::Return | Line::Unreachable => &[],
            };
            for to in targets {
                has_changed |= is_dirty && !labels[*to] && is_passed[*to];
                labels[*to] |= is_dirty;
            }
            is_dirty &= matches!(line, Line::Branch { .. });
        }
        has_changed
    }

    pub fn is_dirty(&self, line: usize) -> bool {
        self.is_dirty.get(line) == Some(&true)
    }
}
