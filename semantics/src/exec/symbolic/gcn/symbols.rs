//! The addresses of a function's symbols: those that the code computes from its own, and those in local memory.

use super::execute::Executor;
use super::read::Read;
use crate::code::Line;
use crate::exec::symbolic::state::State;
use crate::gcn::SCC;
use crate::gcn::assembly::Relocation;
use crate::gcn::parse::action::Action;
use crate::gcn::parse::computation::Computation;
use crate::gcn::parse::statement::{Statement, pair};
use crate::instruction::Operand;
use crate::listing::Listing;
use rustc_hash::FxHashMap;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use truelow_core::function::Function;
use truelow_core::memory::offset;
use truelow_core::term::{Domain, Prim, Term};
use truelow_core::variable::{StateSpace, Variable};

const SYMBOLS: &str = "each symbol is what the IR says it is; the data of variables is not compared";
const PLACES: &str = "where the variables in local memory lie";
const TABLES: &str = "which of the code's constants are the source's";
const CODE_ADDRESS: &str = "the address of the code";

/// The register that such an instruction adds a relocation to.
fn adds<'a>(action: &'a Action, mnemonics: &[&str]) -> Option<(u16, &'a Relocation)> {
    let Action::Relocated(Computation { instruction, .. }, relocation, _) = action else { return None };
    let (result, register) = (instruction.results[0], instruction.results[0].registers().start);
    (mnemonics.contains(&&instruction.spelled().mnemonic[..]) && instruction.sources[0].0 == result)
        .then_some((register, relocation))
}

/// Where the last of `lines` adds the upper half of a relocation: the distance of the sum from its symbol. The lines from
/// the `s_getpc_b64` on must do nothing else, and have no label.
pub fn distance(lines: &[Line<Read<'_>>], has_short_address: bool) -> Option<i64> {
    let is_wait = |action: &Action| matches!(action, Action::Wait(_));
    let mut earlier = lines.iter().rev().map_while(|line| Some(&line.statement.as_ref()?.action));
    let mut next = || {
        let mut bytes = 0;
        let found = earlier.find(|action| !is_wait(action) || (bytes += 4, false).1)?;
        Some((found, bytes))
    };
    let (upper, high) = adds(next()?.0, &["s_addc_u32", "s_add_co_ci_u32"])?;
    let (low, between) = next()?;
    let (lower, low) = adds(low, &["s_add_u32", "s_add_co_u32"])?;
    let (mut first, mut before) = next()?;
    if has_short_address {
        let Action::Step(Statement::Compute(Computation { instruction, .. })) = first else { return None };
        let own = Operand::register(upper);
        (instruction.op.name == "s_sext_i32_i16" && instruction.results[0] == own && instruction.sources[0].0 == own)
            .then_some(())?;
        let (start, more) = next()?;
        (first, before) = (start, before + 4 + more);
    }
    // A literal follows its instruction's first word.
    let distance = low.addend - (before + 4);
    (matches!(first, Action::Transfer { to: None, link } if *link == Some(pair(lower)))
        && (upper, &high.symbol, high.is_indirect) == (lower + 1, &low.symbol, low.is_indirect)
        && (low.is_high, high.is_high) == (false, true)
        && high.addend - (before + 8 + between + 4) == distance)
        .then_some(distance)
}

/// llc raises the alignment of a variable to that of the widest access that fits it.
fn raised_alignment(variable: &Variable) -> u64 {
    variable.area.alignment.max(variable.area.size.next_power_of_two().min(16))
}

/// Puts the variables of local memory where llc or truelow would, within `bytes`. Any places that keep them apart are right, so a
/// wrong guess only makes the proof fail.
pub fn place_locals(state: &mut State<'_>, function: &Function, bytes: Option<u64>) -> Result<(), String> {
    let locals = function.symbols.iter().filter(|it| it.space == StateSpace::Shared);
    let (dynamic, mut left): (Vec<_>, Vec<_>) = locals.partition(|it| it.area.size == 0);
    if dynamic.is_empty() && left.is_empty() {
        return Ok(());
    }
    let bytes = bytes.ok_or("a local variable outside a kernel")?;
    let (mut end, mut places) = (0u64, Vec::new());
    if state.hints.is_some_and(|hints| hints.packs_locals) {
        for variable in left.drain(..) {
            let start = end.next_multiple_of(variable.area.alignment.max(1));
            end = start + variable.area.size;
            places.push((variable, start));
        }
    }
    left.sort_by_key(|it| (Reverse(raised_alignment(it)), Reverse(it.area.size), &it.name));
    while let Some(next) = (0..left.len()).min_by_key(|it| end.next_multiple_of(raised_alignment(left[*it]))) {
        let variable = left.remove(next);
        let start = end.next_multiple_of(raised_alignment(variable));
        end = start + variable.area.size;
        places.push((variable, start));
    }
    // The runtime puts what has no size after all that the descriptor asks for.
    if end > bytes || dynamic.iter().any(|it| !bytes.is_multiple_of(it.area.alignment)) {
        return Err("less local memory than the kernel's variables take".to_string());
    }
    for (variable, start) in places.into_iter().chain(dynamic.into_iter().map(|it| (it, bytes))) {
        let address = state.terms.number(32, start.into());
        state.run.symbols.insert(variable.name.clone(), address);
    }
    state.run.caveat = Some(PLACES);
    Ok(())
}

/// Gives an address to each label of read-only data that the source does not know. A constant of the source's that the code
/// does not name is taken to be a part of that data which has its bytes and its alignment.
pub fn place_tables(state: &mut State<'_>, listing: &Listing<'_>, lines: &[Line<Read<'_>>]) -> FxHashMap<String, Term> {
    let Some(hints) = state.hints else { return FxHashMap::default() };
    // Each with the least distance from it at which the code starts.
    let mut named = BTreeMap::<&str, u64>::new();
    for read in lines.iter().flat_map(|line| &line.statement) {
        if let Action::Relocated(_, Relocation { symbol, is_high: true, .. }, distance) = &read.action {
            named.entry(symbol).and_modify(|least| *least = (*distance).min(*least)).or_insert(*distance);
        }
    }
    let stands_for = |label: &str, name: &str| label == name || label.strip_prefix(".L") == Some(name);
    let mut pools = FxHashMap::default();
    for (label, first) in named.iter().filter(|(label, _)| !hints.symbols.keys().any(|name| stands_for(label, name))) {
        let Some(data) = listing.data(label) else { continue };
        let pool = state.some_address(64, data.alignment);
        for (name, bytes) in hints.constants.iter().filter(|(name, _)| !named.keys().any(|it| stands_for(it, name))) {
            let alignment = hints.symbols[name].alignment.max(1);
            let is_there =
                |start: &u64| start.is_multiple_of(alignment) && data.bytes[*start as usize..].starts_with(bytes);
            if let Some(start) =
                (*first..data.bytes.len() as u64).find(is_there).filter(|_| alignment <= data.alignment)
            {
                state.run.symbols.insert(name.clone(), offset(state.terms, &pool, start as u32));
            }
        }
        state.run.caveat = Some(TABLES);
        pools.insert(label.to_string(), pool);
    }
    pools
}

impl Executor<'_> {
    /// Registers that hold the code's own address, or a part of a sum with it.
    pub fn write_code_address(&mut self, operand: Operand) {
        let any = self.wave.state.guess(CODE_ADDRESS, 32 * operand.registers().len() as u32);
        self.wave.write_scalar(operand, any, None);
    }

    fn symbol(&mut self, written: &str) -> Result<Term, String> {
        let (state, refusal) = (&mut self.wave.state, || format!("the address of `{written}`"));
        let hints = state.hints.ok_or_else(refusal)?;
        let is_known =
            |name: &&str| hints.symbols.contains_key(*name) || hints.calls.iter().any(|it| it.callee == *name);
        let address = match Some(written).filter(is_known).or(written.strip_prefix(".L").filter(is_known)) {
            Some(name) => {
                state.assume(SYMBOLS);
                state.symbol(name, 64)
            }
            None => *self.memories.pools.get(written).ok_or_else(refusal)?,
        };
        let parts = state.terms.reachable(&[address]);
        parts.into_iter().for_each(|part| self.wave.uniformity.share(state.terms, part));
        (state.terms.width(address) == 64).then_some(address).ok_or_else(refusal)
    }

    /// `distance` is that of [`distance`], for the upper half.
    pub fn relocate(&mut self, result: Operand, relocation: &Relocation, distance: u64) -> Result<(), String> {
        let carry = self.wave.state.guess(CODE_ADDRESS, 1);
        self.wave.write_scalar(Operand::register(SCC), carry, None);
        if !relocation.is_high {
            self.write_code_address(result);
            return Ok(());
        }
        let mut address = self.symbol(&relocation.symbol)?;
        let terms = &mut *self.wave.state.terms;
        if relocation.is_indirect {
            let entry = terms.fresh(64);
            self.wave.uniformity.share(terms, entry);
            self.memories.entries.insert(entry, address);
            address = entry;
        }
        let distance = terms.number(64, distance.into());
        let sum = terms.binary(Prim::Add, &address, &distance);
        self.wave.write_scalar(pair(result.registers().start - 1), sum, None);
        Ok(())
    }
}
