//! GCN's code, of a kernel or under LLVM's calling convention, as one lane of a wave runs it. The lane is any that is
//! active on entry.
//!
//! Beside it runs any lane that is not, whose registers a function must keep, and which may touch no memory but the stack.

mod access;
mod breaches;
mod callable;
mod calls;
mod dormancy;
mod events;
mod execute;
mod forwarding;
mod kernel;
mod launch;
mod logic;
mod ordering;
mod quotients;
mod read;
mod route;
mod segment;
mod sums;
mod symbols;
mod timing;
mod uniform;
mod usage;
mod wave;

pub use access::overlap;
pub use execute::with_one_nan;
pub use read::{printed, reprinted};

use super::Run;
use super::state::{Cell, Machine, State, follow};
use crate::call_layout::uses;
use crate::code::Unsupported;
use crate::gcn::convention::has_calls;
use crate::gcn::hazards::{Timing, register_beyond};
use crate::gcn::operands::Limits;
use crate::gcn::parse::action::Action;
use crate::gcn::parse::statement::flow;
use crate::gcn::reader::Reader;
use crate::gcn::tokens::register_name;
use crate::gcn::{REGISTERS, V0, VCC};
use crate::listing::Listing;
use crate::target::Target;
use access::Memories;
use callable::{LARGEST_STACK, STACK};
use events::Wanted;
use execute::Executor;
use kernel::Descriptor;
use launch::Launch;
use route::{Point, Round};
use timing::Timeline;
use truelow_core::function::Function;
use truelow_core::ir::Shape;
use truelow_core::term::Term;
use truelow_core::types::{Space, Type};
use wave::Wave;

/// Memory of each kind is allocated in aligned blocks of at least 64 bytes.
const BLOCK_BITS: u32 = 6;

struct Runner<'t, 'a> {
    function: &'a Function,
    executor: Executor<'t>,
    timeline: Timeline<'a>,
    forwarding: Vec<Option<&'static str>>,
    wanted: Wanted,
    rounds: Vec<Round>,
    /// The bytes of its own arguments on the stack.
    incoming: i64,
}

impl<'t> Machine<'t, Point> for Runner<'t, '_> {
    fn state(&mut self) -> &mut State<'t> {
        &mut self.executor.wave.state
    }

    fn is_uniform(&mut self, cell: Cell, value: Term) -> bool {
        let wave = &mut self.executor.wave;
        wave.own.has_vector(cell) && wave.is_uniform(value)
    }

    fn share(&mut self, value: Term) {
        let wave = &mut self.executor.wave;
        wave.uniformity.share(wave.state.terms, value);
    }

    fn step(&mut self, point: &Point) -> Result<Option<Term>, String> {
        self.pass(*point)
    }
}

impl Runner<'_, '_> {
    /// Gives the condition of a branch.
    fn line(&mut self, at: usize) -> Result<Option<Term>, String> {
        self.settle(at, None);
        let state = &mut self.executor.wave.state;
        self.timeline.check(state, at);
        if let Some(fault) = self.forwarding[at] {
            state.doubt(&format!("an instruction that {fault}"), state.reached);
        }
        self.executor.memories.in_flight = self.timeline.scalar_loads(at);
        self.prepare_access(at);
        let taken = match &self.timeline.lines[at].statement {
            Some(read) if let Action::Transfer { to: Some(to), link } = read.action => {
                self.meet(at, &read.action)?;
                self.call(to, link).map(|()| None)?
            }
            Some(read) if !self.meet(at, &read.action)? => self.executor.execute(read)?,
            _ => None,
        };
        self.timeline.advance(&mut self.executor.wave.state, at, taken);
        Ok(taken)
    }
}

/// What the file says that the function needs. The kernels that call it reserve no more.
fn declared(listing: &Listing<'_>, symbol: &str, resource: &str) -> Result<Option<u32>, Unsupported> {
    let [plain, private] = ["", ".L"].map(|prefix| listing.count(&format!("{prefix}{symbol}.{resource}")));
    Ok(plain?.into_iter().chain(private?).min())
}

/// The symbol that leaves out this register of a function's, if any does.
fn undeclared(listing: &Listing<'_>, symbol: &str, register: u16) -> Result<Option<&'static str>, Unsupported> {
    // Vector registers are allocated in fours.
    let banks = [("numbered_sgpr", 0..VCC, 1), ("uses_vcc", VCC..VCC + 2, 2), ("num_vgpr", V0..REGISTERS, 4)];
    let Some((resource, bank, unit)) = banks.into_iter().find(|(_, bank, _)| bank.contains(&register)) else {
        return Ok(None);
    };
    let number = u32::from((register - bank.start) / unit * unit);
    Ok(declared(listing, symbol, resource)?.filter(|count| number >= *count).map(|_| resource))
}

fn check_registers(
    timeline: &Timeline<'_>,
    lacking: impl Fn(u16) -> Result<Option<&'static str>, Unsupported>,
) -> Result<(), Unsupported> {
    let beyond = timeline
        .lines
        .iter()
        .zip(&timeline.usages)
        .filter_map(|(line, usage)| Some((line.number, register_beyond(usage.instruction?, timeline.target)?)));
    let mut seen = [false; REGISTERS as usize + 1];
    for (line, register) in timeline.registers().chain(beyond) {
        if !std::mem::replace(&mut seen[usize::from(register)], true)
            && let Some(resource) = lacking(register)?
        {
            let construct = format!("{}, which `{resource}` does not count,", register_name(register, 1));
            return Err(Unsupported { line: Some(line), construct });
        }
    }
    Ok(())
}

/// Code that says that it runs without XNACK is never replayed.
fn timing_for(listing: &Listing<'_>, target: &Target, function: &Function) -> Timing {
    let features = function.attribute("target-features").unwrap_or_default();
    let lacks_xnack = listing.named_target().is_some_and(|named| named.ends_with(":xnack-"))
        || features.split(',').rfind(|feature| feature.ends_with("xnack")) == Some("-xnack");
    let rules = Timing::for_foreign_code(target);
    Timing { replays: rules.replays && !lacks_xnack, ..rules }
}

/// Whether the function has accesses through generic pointers. It may then have no others.
fn has_flat(function: &Function) -> Result<bool, String> {
    let operations = function.dag.nodes().iter().filter_map(|node| node.operation());
    let memories =
        operations.filter_map(|op| Some(op.parameters[op.memory.as_ref().filter(|it| it.bytes > 0)?.parameter].ty));
    let orders = function.blocks.iter().flat_map(|block| &block.effects).filter(|it| !it.args.is_empty());
    let memories = memories.chain(orders.filter_map(|it| Some(Type::Memory(it.kind.order()?.space))));
    let (flat, others): (Vec<_>, Vec<_>) = memories.partition(|ty| *ty == Type::Memory(Space::Flat));
    let has_casts = uses(function, "shared_aperture") || uses(function, "private_aperture");
    if !flat.is_empty() && (has_casts || !others.is_empty()) {
        return Err("address space 0 together with one that it may overlap".to_string());
    }
    Ok(!flat.is_empty())
}

pub fn run(
    mut state: State<'_>,
    listing: &Listing<'_>,
    reader: &Reader,
    target: &Target,
    symbol: &str,
    function: &Function,
) -> Result<Run, Unsupported> {
    if let Some(base) = ["private_base", "table_base"].into_iter().find(|name| uses(function, name)) {
        return Err(format!("`{base}`").into());
    }
    let (limits, has_flat, is_kernel) = (Limits::of(target), has_flat(function)?, function.is_kernel());
    let lines = read::read(listing, reader, target, symbol)?;
    (state.run.page_bits, state.has_lanes, state.pairs_registers) = (BLOCK_BITS, true, true);
    let (paddings, rules) = (listing.paddings(symbol, flow)?, timing_for(listing, target, function));
    let timeline = Timeline::new(&state, (&lines, paddings), target, rules, is_kernel, has_flat);

    let mut wave = Wave::new(state, limits);
    Launch { wave: &mut wave, function }.fix("amdgcn.wavefrontsize", limits.lanes().into());
    Launch { wave: &mut wave, function }.number_lanes();
    let (mut kernel, mut layout, mut local_bytes) = (None, None, None);
    if is_kernel {
        let descriptor = Descriptor::read(listing, symbol)?;
        check_registers(&timeline, |register| Ok(descriptor.lacking(register, limits)?))?;
        local_bytes = Some(descriptor.get("group_segment_fixed_size", 0)?);
        kernel = Some(kernel::enter(&mut wave, function, (listing, symbol), &descriptor, target)?);
    } else {
        check_registers(&timeline, |register| undeclared(listing, symbol, register))?;
        // Each callee counts the arguments that it gets on the stack.
        let own_bytes = declared(listing, symbol, "private_seg_size")?.filter(|_| !has_calls(function));
        let own_bytes = own_bytes.unwrap_or(LARGEST_STACK).min(LARGEST_STACK);
        layout = Some(callable::enter(&mut wave, function, listing, target, own_bytes)?);
    }
    symbols::place_locals(&mut wave.state, function, local_bytes)?;
    let (incoming, origin) = (layout.as_ref().map_or(0, |it| it.stack_bytes.into()), wave.state.areas[STACK].base);
    wave.state.add_frame(STACK, origin, 0..incoming, Vec::new());
    let allows_misalignment = target.has("gfx9") && listing.named_target().is_some_and(|it| it.contains("amdhsa"));
    let has_private = function.dag.nodes().iter().any(|node| node.ty == Type::Memory(Space::Private))
        || wave.state.hints.is_some()
        || function.parameters.iter().any(|it| matches!(it.shape.lane(), Shape::Pointer { space: 5, .. }));
    let pools = symbols::place_tables(&mut wave.state, listing, &lines);
    let memories = Memories { has_flat, has_private, allows_misalignment, kernel, pools, ..Memories::default() };
    let forwarding = forwarding::faults(&lines, target, is_kernel);
    let reads_first_lane = events::has_intrinsic(function, "amdgcn.readfirstlane");
    let executor = Executor { wave, memories, quotients: Default::default(), reads_first_lane };
    let ((route, rounds), wanted) = (route::plan(&lines, limits), Wanted::of(function));
    let mut runner = Runner { function, executor, timeline, forwarding, wanted, rounds, incoming };
    follow(&mut runner, &route)?;
    let mut wave = runner.executor.wave;
    if let Some(layout) = layout {
        callable::leave(&mut wave, &layout)?;
    }
    Ok(wave.state.finish())
}
