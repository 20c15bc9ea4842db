//! PTX's code, as one thread runs it. Loads and stores of every type are done here, and the rest by its definition.

use super::areas::Area;
use super::walk::{Cell, Flow, Line, Machine, Walk, follow};
use super::{Refusal, Returned, Run};
use crate::instruction::{result_count, slots};
use crate::ptx::module::{Declaration, Module};
use crate::ptx::statement::{Atom, Instructions, Statement};
use crate::target::Target;
use rustc_hash::FxHashMap;
use std::sync::Arc;
use truelow_core::function::{Extension, Function, Slot};
use truelow_core::ir::{Shape, nvptx_slot};
use truelow_core::operation::Operation;
use truelow_core::term::{Domain, Prim, Term};
use truelow_core::types::{Space, Type};
use truelow_core::variable::StateSpace;

pub struct File<'a> {
    text: &'a str,
    line_starts: Vec<usize>,
    module: Module<'a>,
    instructions: Instructions,
}

struct Thread<'t, 'a> {
    walk: Walk<'t>,
    instructions: &'a Instructions,
    /// The address of each parameter and local variable, in its own space.
    names: FxHashMap<&'a str, Term>,
}

/// Each scalar of a parameter: its type, its offset, and the bits that it is extended to.
fn layout(slot: &Slot, declared: &Declaration<'_>) -> Result<Vec<(Type, i64, u32)>, String> {
    let refusal = || format!("passing `{}` as `{}` is declared", slot.shape, declared.name);
    if let Some(attribute) = &slot.passing {
        return Err(format!("the attribute `{attribute}`"));
    }
    let (_, offsets) = &nvptx_slot(slot.shape.clone()).in_memory.ok_or_else(refusal)?;
    let is_extended = slot.extension != Extension::None && matches!(slot.shape, Shape::Scalar(Type::Int(_)));
    let scalar = |(ty, offset): (Type, &u64)| {
        let bits = if is_extended { ty.width().next_multiple_of(32) } else { ty.width() };
        (offset + u64::from(bits.div_ceil(8)) <= declared.area.size)
            .then_some((ty, *offset as i64, bits))
            .ok_or_else(refusal)
    };
    slot.shape.elements().into_iter().zip(offsets).map(scalar).collect()
}

impl<'a> File<'a> {
    pub fn read(text: &'a str, target: &Target) -> Result<Self, String> {
        let line_starts = text.match_indices('\n').map(|(at, _)| at).collect();
        Ok(Self {
            text,
            line_starts,
            module: Module::read(text)?,
            instructions: Instructions::new(crate::foreign_definitions(), target),
        })
    }

    pub fn defines(&self, symbol: &str) -> bool {
        self.module.functions.contains_key(symbol)
    }

    fn start_of(&self, statement: &Statement<'_>) -> usize {
        statement.mnemonic.as_ptr().addr().wrapping_sub(self.text.as_ptr().addr())
    }

    /// An operand is read as bits, but ptxas would convert a float literal to the instruction's type.
    fn converts_a_literal(&self, statement: &Statement<'_>) -> bool {
        let text = self.text.get(self.start_of(statement)..).and_then(|rest| rest.split(';').next()).unwrap_or("");
        let is_foreign = |word: &str| match word.get(..2) {
            Some("0f") => !statement.mnemonic.ends_with("32"),
            Some("0d") => !statement.mnemonic.ends_with("64"),
            _ => false,
        };
        text.split([',', ' ', '\t', '\n', '{']).any(is_foreign)
    }

    pub fn run(&self, walk: Walk<'_>, symbol: &str, function: &Function) -> Result<Run, Refusal> {
        let routine = &self.module.functions[symbol];
        if routine.parameters.len() != function.parameters.len()
            || routine.result.is_some() != (function.result.shape != Shape::Void)
        {
            return Err("a signature other than the IR's".to_string().into());
        }
        let mut thread = Thread { walk, instructions: &self.instructions, names: FxHashMap::default() };
        for (slot, declared) in function.parameters.iter().zip(&routine.parameters) {
            let (area, walk) = (thread.declare(declared)?, &mut thread.walk);
            for (ty, offset, bits) in layout(slot, declared)? {
                let (value, bytes) = (walk.terms.fresh(ty.width()), walk.terms.fresh(bits.next_multiple_of(8)));
                let extended = walk.extended(value, bits, slot.extension == Extension::Sign);
                let bytes = walk.inserted(bytes, 0, extended);
                walk.start_bytes(area, offset, bytes);
                walk.run.arguments.push(value);
            }
        }
        let result = routine
            .result
            .as_ref()
            .map(|declared| thread.declare(declared).map(|area| (declared, area)))
            .transpose()?;
        routine.variables.iter().try_for_each(|declared| thread.declare(declared).map(drop))?;
        let line = |statement: &Statement<'a>| {
            let start = self.start_of(statement);
            let flow = match (statement.mnemonic.trim_end_matches(".uni"), &statement.atoms[..], statement.guard) {
                ("bra", [Atom::Name(label)], None) => Flow::Jump(*label),
                ("bra", [Atom::Name(label)], _) => Flow::Branch(*label),
                ("ret", [], None) => Flow::Return,
                _ => Flow::Next,
            };
            let number = 1 + self.line_starts.partition_point(|end| *end < start) as u32;
            Line {
                number,
                flow: flow.resolved(|label| routine.labels.get(label).copied()),
                statement: Some(statement.clone()),
            }
        };
        let lines: Vec<_> = routine.statements.iter().map(line).collect();
        if let Some((line, _)) = lines.iter().zip(&routine.statements).find(|(_, it)| self.converts_a_literal(it)) {
            return Err(Refusal { line: Some(line.number), construct: "a float literal of another type".to_string() });
        }
        follow(&mut thread, &lines)?;
        let mut walk = thread.walk;
        for (declared, area) in result.into_iter() {
            for (ty, offset, bits) in layout(&function.result, declared)? {
                let bytes = walk.bytes_at(area, offset, bits.div_ceil(8));
                let (found, value) = (walk.terms.extract(&bytes, 0, bits), walk.terms.extract(&bytes, 0, ty.width()));
                let promised = walk.extended(value, bits, function.result.extension == Extension::Sign);
                let is_extended = walk.terms.equal(&found, &promised);
                walk.run.results.push(Returned { bits: value, is_extended, is_converted: false });
            }
        }
        Ok(walk.run)
    }
}

impl<'a> Thread<'_, 'a> {
    fn declare(&mut self, declared: &Declaration<'a>) -> Result<usize, String> {
        let (alignment, extent) =
            (1 << declared.area.alignment.trailing_zeros().min(12), 0..declared.area.size.min(1 << 32) as i64);
        let address = self.walk.some_address(64, alignment);
        self.names.insert(declared.name, address);
        let area = match declared.space {
            None => Area::new(None, address, alignment, extent),
            Some(StateSpace::Local) => {
                Area::new(Some(Space::Flat), self.walk.compute("ptx.cvta_local_u64", &[address])?, alignment, extent)
            }
            Some(space) => return Err(format!("a variable in the space `{}`", space.name())),
        };
        Ok(self.walk.reserve(area))
    }

    fn read(&mut self, atom: &Atom<'_>, width: u32) -> Option<Term> {
        let whole = match atom {
            Atom::Register(it) => self.walk.get(Cell::Register(it.class as u32, it.number), it.class.bits()),
            Atom::Constant(value) => self.walk.terms.number(64, (*value).into()),
            Atom::Name(name) => *self.names.get(name)?,
        };
        (width <= self.walk.terms.width(whole)).then(|| self.walk.terms.extract(&whole, 0, width))
    }

    fn write(&mut self, atom: &Atom<'_>, ty: Type, value: Term, is_signed: bool) -> Option<()> {
        let Atom::Register(register) = atom else { return (*atom == Atom::Name("_")).then_some(()) };
        let (cell, bits) = (Cell::Register(register.class as u32, register.number), register.class.bits());
        let new = (bits >= ty.width()).then(|| self.walk.extended(value, bits, is_signed))?;
        let old = if self.walk.is_true(self.walk.active) { new } else { self.walk.get(cell, bits) };
        let new = self.walk.terms.ite(&self.walk.active, &new, &old);
        self.walk.set(cell, new);
        self.walk.show(String::new(), ty, value);
        Some(())
    }

    fn transfer(&mut self, Statement { mnemonic, atoms, .. }: &Statement<'_>) -> Result<Option<()>, String> {
        let (words, is_load): (Vec<&str>, _) = (mnemonic.split('.').collect(), mnemonic.starts_with("ld"));
        let (ty, parts) = (
            words[words.len() - 1],
            if is_load { atoms.split_last_chunk().map(|(a, b)| (b, a)) } else { atoms.split_first_chunk() },
        );
        let bits = ty
            .strip_prefix(['b', 'u', 's', 'f'])
            .and_then(|bits| bits.parse().ok())
            .filter(|it| matches!(it, 8 | 16 | 32 | 64));
        let (Some(bits), Some(([base, Atom::Constant(offset)], values))) = (bits, parts) else { return Ok(None) };
        let vector = format!("v{}", values.len());
        let Some(middle) = words[1..words.len() - 1].strip_suffix(&[&vector[..]][..usize::from(values.len() != 1)])
        else {
            return Ok(None);
        };
        let (Some(base), offset) = (self.read(base, 64), self.walk.terms.number(64, (*offset).into())) else {
            return Ok(None);
        };
        let own = self.walk.terms.binary(Prim::Add, &base, &offset);
        let (space, address) = match middle {
            ["param"] => (None, own),
            [] => (Some(Space::Flat), own),
            [space @ ("global" | "shared" | "local" | "const")] | [space @ "global", "nc"] => {
                (Some(Space::Flat), self.walk.compute(&format!("ptx.cvta_{space}_u64"), &[own])?)
            }
            _ => return Ok(None),
        };
        if !matches!(values.len(), 1 | 2 | 4) || !is_load && middle.iter().any(|word| matches!(*word, "const" | "nc")) {
            return Ok(None);
        }
        let bytes = bits / 8 * values.len() as u32;
        self.walk.must_align(space, address, bytes)?;
        if !is_load {
            let Some(lanes) = values.iter().map(|atom| self.read(atom, bits)).collect::<Option<Vec<_>>>() else {
                return Ok(None);
            };
            let value = self.walk.joined(&lanes);
            self.walk.show(String::new(), Type::Int(8 * bytes), value);
            return self.walk.store(space, address, value).map(Some);
        }
        let loaded = self.walk.load(space, address, bytes)?;
        Ok((0..).zip(values).try_for_each(|(lane, atom)| {
            let value = self.walk.terms.extract(&loaded, lane * bits, bits);
            self.write(atom, Type::Int(bits), value, ty.starts_with('s'))
        }))
    }

    fn by_definition(&mut self, Statement { mnemonic, atoms, .. }: &Statement<'_>) -> Result<Option<()>, String> {
        // A conversion may have an integer in a wider register.
        let converts = mnemonic.starts_with("cvt.");
        let fits = |op: &&Arc<Operation>| {
            let fits = |(atom, (ty, _)): (&Atom<'_>, (Type, _))| match atom {
                Atom::Register(it) => {
                    it.class.bits() == ty.width()
                        || converts && matches!(ty, Type::Int(width) if width < it.class.bits())
                }
                _ => true,
            };
            op.memory.is_none() && slots(op).count() == atoms.len() && atoms.iter().zip(slots(op)).all(fits)
        };
        let known = self.instructions.named(mnemonic);
        known.first().ok_or_else(|| format!("the instruction `{mnemonic}`"))?;
        let Some(op) = known.iter().find(fits) else { return Ok(None) };
        if op.is_undocumented() {
            return Err(format!("`{mnemonic}`, whose results no manual bounds,"));
        }
        let (results, sources) = atoms.split_at(result_count(op));
        let args = sources.iter().zip(&op.parameters).map(|(atom, parameter)| self.read(atom, parameter.ty.width()));
        let Some(args) = args.collect::<Option<Vec<_>>>() else { return Ok(None) };
        let is_signed = mnemonic.rsplit('.').nth(1).is_some_and(|ty| ty.starts_with('s'));
        let values = self.walk.apply(op, &args, |space| space)?;
        Ok(results
            .iter()
            .zip(&op.results)
            .zip(values)
            .try_for_each(|((atom, ty), value)| self.write(atom, *ty, value, is_signed)))
    }
}

impl<'t> Machine<'t, Statement<'_>> for Thread<'t, '_> {
    fn walk(&mut self) -> &mut Walk<'t> {
        &mut self.walk
    }

    fn step(&mut self, statement: &Statement<'_>) -> Result<Option<Term>, String> {
        let unreadable = || format!("`{}` with these operands", statement.mnemonic);
        if let Some((predicate, wanted)) = &statement.guard {
            let is_predicate = matches!(predicate, Atom::Register(it) if it.class.bits() == 1);
            let holds = self.read(predicate, 1).filter(|_| is_predicate).ok_or_else(unreadable)?;
            self.walk.active = if *wanted { holds } else { self.walk.terms.not(&holds) };
        }
        let done = match (statement.mnemonic.trim_end_matches(".uni"), &statement.atoms[..]) {
            ("bra", [Atom::Name(_)]) => return Ok(Some(self.walk.active)),
            ("ret", []) => statement.guard.is_none().then_some(()),
            (name, _) if name.starts_with("ld.") || name.starts_with("st.") => self.transfer(statement)?,
            _ => self.by_definition(statement)?,
        };
        done.map(|()| None).ok_or_else(unreadable)
    }
}
