//! Writes down a run on which a demand fails.

use super::claim::{Claim, Demand, SourceAccess, Subject};
use super::objects::{Base, Extent, Kind, Objects};
use super::walk::UNINITIALISED;
use crate::pairs::claim::Pair;
use crate::pairs::counterexample::evaluated;
use crate::prove::Model;
use crate::refinement::show_initial_memory;
use crate::report::{Counterexample, Difference, Shown};
use crate::validate::Listing;
use crate::validate::counterexample::add_trace;
use rustc_hash::{FxHashMap, FxHashSet};
use truelow_core::bits::Bits;
use truelow_core::function::{Aliasing, Function};
use truelow_core::operation::Scalar;
use truelow_core::term::{Domain, Node, Prim, Term, Terms};
use truelow_core::types::Type;
use truelow_semantics::exec::symbolic::Run;
use truelow_semantics::exec::symbolic::events::{Reach, Realm};

/// No object of a real run starts below this address, and no frame reaches further than this from its origin.
const FIRST_ADDRESS: u64 = 4096;
const FRAME_REACH: u64 = 1 << 21;

/// No promise about overlaps is broken where a byte that is written is reached through one pointer alone, and no other
/// code runs that `noalias` binds.
pub fn overlaps(terms: &mut Terms, aliasing: Aliasing, run: &Run, claim: &Claim) -> Vec<Term> {
    let seen = run.events.iter().filter(|event| aliasing.has_own_objects && event.reach != Reach::Itself);
    let mut doubts: Vec<Term> = seen.map(|event| event.before.reached).collect();
    let all = if aliasing.has_types || aliasing.has_own_objects { &claim.accesses[..] } else { &[] };
    for (position, SourceAccess { access, .. }) in all.iter().enumerate() {
        let extent = Extent { space: access.space, start: access.address, size: access.bytes.into() };
        for SourceAccess { access: other, .. } in &all[..position] {
            if (access.writes || other.writes) && access.space == other.space && access.address != other.address {
                let overlaps = extent.overlaps(terms, other.address, other.bytes.into());
                doubts.push(terms.all(&[access.happens, other.happens, overlaps]));
            }
        }
    }
    doubts
}

/// Whether each access happens whose address is made from a frame's, in a way that is not followed, as by a choice between two
/// arguments on the stack. With no object there it is taken for one to other memory, which it is not.
fn lost_in_frame(terms: &Terms, objects: &Objects, run: &Run) -> Vec<Term> {
    if objects.all.iter().any(|object| object.kind == Kind::Stack) {
        return Vec::new();
    }
    let origins: Vec<Term> = run.frames.iter().filter(|it| it.lent.is_empty()).map(|it| it.origin).collect();
    let mut anchors = terms.reachable(&origins);
    anchors.retain(|term| matches!(terms.node(*term), Node::Var { .. }));
    let is_anchored = |address: Term| terms.reachable(&[address]).iter().any(|term| anchors.contains(term));
    let unplaced = run.touches.iter().filter(|touch| touch.realm == Realm::Anywhere).map(|touch| &touch.access);
    unplaced.filter(|access| is_anchored(access.address)).map(|access| access.happens).collect()
}

/// Each thing that makes a run one that may not be real, or one in which the source may be undefined.
pub fn doubts(terms: &mut Terms, objects: &Objects, run: &Run, claim: &Claim) -> Vec<Term> {
    let mut doubts = claim.doubts.clone();
    doubts.extend(run.faults.iter().filter(|fault| !fault.is_certain).map(|fault| fault.happens));
    let roots = claim.demands.iter().map(|it| it.holds).chain(claim.undefined.iter().copied()).collect::<Vec<_>>();
    let telling: rustc_hash::FxHashSet<Term> = terms.reachable(&roots).into_iter().collect();
    doubts.extend(run.guesses.iter().filter(|it| telling.contains(&it.variable)).map(|it| terms.not(&it.is_possible)));
    doubts.extend(lost_in_frame(terms, objects, run));
    let is_unusual = |terms: &mut Terms, address: Term| {
        let first = terms.number(terms.width(address), FIRST_ADDRESS.into());
        terms.binary(Prim::Slt, &address, &first)
    };
    let named: Vec<Extent> = (objects.all.iter().zip(&claim.extents))
        .filter(|(object, _)| object.kind != Kind::Private)
        .map(|(_, extent)| Extent { size: extent.size.max(1), ..*extent })
        .collect();
    for (position, extent) in named.iter().enumerate() {
        doubts.push(is_unusual(terms, extent.start));
        let others = named[..position].iter().filter(|other| other.space == extent.space);
        doubts.extend(others.map(|other| other.overlaps(terms, extent.start, extent.size)));
    }
    for own in &claim.accesses {
        let (access, mut ways) = (&own.access, Vec::new());
        if terms.width(access.address) == 64 {
            ways.push(is_unusual(terms, access.address));
        }
        match own.base {
            Some(Base::Object(number)) if objects.all[number].kind == Kind::Other => ways.push(terms.truth(true)),
            Some(Base::Object(number)) => {
                let is_inside = claim.extents[number].contains(terms, access.address, access.bytes.into());
                ways.push(terms.not(&is_inside));
            }
            Some(Base::Argument(number)) if let Some(copy) = Extent::of_copy(terms, run, number) => {
                let is_inside = copy.contains(terms, access.address, access.bytes.into());
                ways.push(terms.not(&is_inside));
            }
            _ => {
                let others = named.iter().filter(|it| it.space == access.space);
                ways.extend(others.map(|it| it.overlaps(terms, access.address, access.bytes.into())));
                let width = terms.width(access.address);
                for frame in run.frames.iter().filter(|it| terms.width(it.origin) == width).collect::<Vec<_>>() {
                    let reach = terms.number(terms.width(frame.origin), FRAME_REACH.into());
                    let start = terms.binary(Prim::Sub, &frame.origin, &reach);
                    ways.push(Extent { space: access.space, start, size: 2 * FRAME_REACH }.contains(
                        terms,
                        access.address,
                        1,
                    ));
                }
            }
        }
        let is_doubtful = terms.any(&ways);
        doubts.push(terms.and(&access.happens, &is_doubtful));
    }
    doubts
}

/// Whether a demand depends on bytes that the source has not stored, which are `undef`.
pub fn reads_uninitialised(terms: &Terms, claim: &Claim) -> bool {
    let demands: Vec<Term> = claim.demands.iter().map(|demand| demand.holds).chain(claim.undefined.clone()).collect();
    let is_initial =
        |term: &Term| matches!(terms.node(*term), Node::Call(function, _) if function.name.ends_with(UNINITIALISED));
    terms.reachable(&demands).iter().any(is_initial)
}

pub struct Replay<'a> {
    pub function: &'a Function,
    pub listing: &'a Listing<'a>,
    pub run: &'a Run,
    pub claim: &'a Claim,
}

/// The values of `terms` where the source makes its first guesses.
pub fn values(pair: &mut Pair<'_>, model: &mut Model, terms: &[Term]) -> Vec<Bits> {
    let guesses = pair.open.iter().map(|open| (open.variable, open.first_guess)).collect();
    let terms = pair.terms.substitute(terms, &guesses);
    evaluated(pair, model, &terms)
}

fn shown(pair: &mut Pair<'_>, model: &mut Model, name: &str, ty: Type, value: &Scalar<Term>) -> Shown {
    let values = values(pair, model, &[value.bits, value.poison]);
    Shown::scalar(name, ty, &Scalar { bits: values[0].clone(), poison: values[1].clone() })
}

impl Replay<'_> {
    fn difference(&self, pair: &mut Pair<'_>, model: &mut Model, demand: &Demand) -> Option<(Difference, [Shown; 2])> {
        let in_words = |name: &str, words: [String; 2]| words.map(|words| Shown::words(name, "behaviour", words));
        let fault = |what: String| Some((Difference::Fault, in_words("behaviour", ["defined".to_string(), what])));
        match &demand.subject {
            Subject::Fault(number) => {
                let found = &self.run.faults[*number];
                fault(format!("line {}: {}", found.line, found.what))
            }
            Subject::Duty(number) => {
                let event = &self.run.events[number - 1];
                fault(format!("line {}: {} breaks the calling convention", event.line, event.what))
            }
            Subject::Step(what, line) => {
                let words = [format!("{what} on line {line}"), "something else".to_string()];
                Some((Difference::Event, in_words("what comes next", words)))
            }
            Subject::Value { name, found, .. } if values(pair, model, &[found.poison])[0].is_true() => {
                fault(format!("the {name} is not extended as its attribute promises"))
            }
            Subject::Value { name, ty, allowed, found } => {
                Some((Difference::Value, [allowed, found].map(|value| shown(pair, model, name, *ty, value))))
            }
            Subject::Byte { address, allowed, found, when } => {
                let name = format!("the byte at {} {when}", values(pair, model, &[*address])[0]);
                Some((Difference::Memory, [allowed, found].map(|value| shown(pair, model, &name, Type::I8, value))))
            }
            Subject::Footprint(number) => {
                let touch = &self.run.touches[*number];
                let name = format!("the bytes at {}", values(pair, model, &[touch.access.address])[0]);
                let deed = format!("a {} on line {}", if touch.access.writes { "write" } else { "read" }, touch.line);
                Some((Difference::Footprint, in_words(&name, ["no such access".to_string(), deed])))
            }
            Subject::Rounds | Subject::Writes(_) => None,
        }
    }

    fn source_trace(&self, pair: &mut Pair<'_>, model: &mut Model) -> Vec<Shown> {
        let mut names = FxHashMap::default();
        for (name, nodes) in self.function.names.iter().skip(self.function.parameters.len()) {
            let lane = |lane: usize| if nodes.len() == 1 { name.clone() } else { format!("{name}[{lane}]") };
            names.extend(nodes.iter().enumerate().map(|(position, node)| (*node, lane(position))));
        }
        let named: Vec<_> = self.claim.trace.iter().filter(|(node, ..)| names.contains_key(node)).collect();
        let terms: Vec<Term> =
            named.iter().flat_map(|(_, reached, value)| [*reached, value.bits, value.poison]).collect();
        let values = values(pair, model, &terms);
        let reached = named.iter().zip(values.chunks(3)).filter(|(_, values)| values[0].is_true());
        let show = |((node, ..), values): (&&(_, _, _), &[Bits])| {
            let value = Scalar { bits: values[1].clone(), poison: values[2].clone() };
            Shown::scalar(&names[node], self.function.dag[*node].ty, &value)
        };
        reached.map(show).collect()
    }

    /// `None` unless the source is defined and a demand in `goal` fails.
    pub fn counterexample(&self, pair: &mut Pair<'_>, goal: Term, model: &mut Model) -> Option<Counterexample> {
        if values(pair, model, &self.claim.undefined).iter().any(Bits::is_true) {
            return None;
        }
        let in_goal: FxHashSet<Term> = pair.terms.reachable(&[goal]).into_iter().collect();
        let holds = values(pair, model, &self.claim.demands.iter().map(|it| it.holds).collect::<Vec<_>>());
        let failing = self.claim.demands.iter().zip(holds).filter(|(_, holds)| holds.is_zero()).map(|(it, _)| it);
        let mut failing: Vec<&Demand> =
            failing.filter(|it| in_goal.contains(&it.holds) || pair.terms.as_const(it.holds).is_some()).collect();
        failing.sort_by_key(|demand| !matches!(demand.subject, Subject::Fault(_)));
        let difference = |demand: &&Demand| Some((demand.holds, self.difference(pair, model, demand)?));
        let (failed, (differs, [expected, actual])) = failing.iter().find_map(difference)?;
        let (mut inputs, mut given) = (Vec::new(), values(pair, model, &self.run.arguments).into_iter());
        for parameter in &self.function.parameters {
            let types = parameter.shape.elements();
            for (lane, (ty, bits)) in types.iter().zip(given.by_ref().take(types.len())).enumerate() {
                let name =
                    if types.len() == 1 { parameter.name.clone() } else { format!("{}[{lane}]", parameter.name) };
                inputs.push(Shown::bits(name, *ty, &bits));
            }
        }
        for (name, address) in &self.run.symbols {
            inputs.push(Shown::bits(format!("@{name}"), Type::I64, &values(pair, model, &[*address])[0]));
        }
        let source = self.source_trace(pair, model);
        let mut found = Counterexample { source, ..Counterexample::new(differs, inputs, [expected, actual]) };
        add_trace(&mut found, (pair, failed), model, self.listing, self.run);
        found.inputs.extend(show_initial_memory(&model.world));
        Some(found)
    }
}
