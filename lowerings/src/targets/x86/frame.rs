//! A function's frame, and how it enters and leaves it, as its attributes and its module's flags ask.
//!
//! From the return address down come the saved registers, the protector's copy, the `alloca`s, the saved arguments, the
//! spill slots, and the room for callees' arguments.

use super::forms::{KEPT, RBP};

use crate::emit::{Item, Unwind};
use crate::error::CompileError;
use crate::machine::Anchor;
use crate::machine::x86::{Action, Template};
use smallvec::SmallVec;
use std::sync::Arc;
use truelow_core::function::Function;
use truelow_core::linked::Reference;
use truelow_semantics::x86::RSP;
use truelow_semantics::x86::code::{Access, Argument, Base, Encodable, Target};
use truelow_semantics::x86::convention::RED_ZONE;

/// The most bytes that a function's `alloca`s may have, so that every offset fits an instruction.
const LARGEST_FRAME: u64 = 1 << 30;
const PAGE: u32 = 4096;
/// Each probe is written out.
const MAX_PROBES: u32 = 1 << 18;

/// Where the registers of arguments lie among those that a variadic function saves: 8 bytes for each general one, and then
/// 16 for each vector.
pub const SAVED_GENERAL: u32 = 48;
const SAVED_ARGUMENTS: u32 = SAVED_GENERAL + 128;

/// The protector's copy, from [`Anchor::Frame`], and its original, from the thread pointer.
const GUARD: i32 = -16;
const THREAD_GUARD: i32 = 40;

const STACK: Argument = Argument::general(RSP, 8);
const FRAME_POINTER: Argument = Argument::general(RBP, 8);
/// It holds no argument, no result, and no address of a tail call.
const SPARE: Argument = Argument::general(10, 8);

/// How the stack is touched as it grows, each time that it has by this many bytes.
#[derive(Clone, Copy)]
pub enum Probe {
    Inline(u32),
    /// By the function of the attribute, which takes the size in `%eax` and changes no register.
    Call(u32),
}

/// What is known of the frame before any code is selected. Offsets are from [`Anchor::Frame`].
pub struct Plan {
    pub objects: i32,
    pub saved_arguments: i32,
    /// Where the spill slots start.
    pub spills: i32,
    /// How many carriers hold something on entry.
    pub argument_count: usize,
    pub probe: Option<Probe>,
    pub has_guard: bool,
}

/// What selection has found that the function needs.
#[derive(Default)]
pub struct Needs {
    /// Those of the function's references, and then the libraries'.
    pub symbols: Vec<Arc<Reference>>,
    /// The bytes for callees' arguments, which templates use too.
    pub outgoing: u32,
    pub has_calls: bool,
    pub has_indirect_branches: bool,
    pub is_dynamic: bool,
    /// `%rbp` must point to its saved self and the return address.
    pub has_record: bool,
    pub reserves_frame_pointer: bool,
}

pub struct Frame {
    /// In the order in which they are pushed.
    saved: SmallVec<[u8; 6]>,
    has_record: bool,
    is_dynamic: bool,
    has_landing_pad: bool,
    /// How far [`Anchor::Frame`] lies below the stack pointer on entry.
    pub shift: u32,
    /// How far the stack pointer is lowered once the registers are pushed.
    bytes: u32,
    /// The step of the probes, or the number of the function that makes them.
    probe: Option<Probe>,
    has_guard: bool,
}

pub fn is_set(function: &Function, flag: &str) -> bool {
    function.module_flags.get(flag).is_some_and(|value| value != "0")
}

impl Plan {
    pub fn new(function: &Function, argument_count: usize) -> Result<Self, CompileError> {
        let area = function.objects.private;
        let bytes = area.size.next_multiple_of(16) + if area.alignment > 16 { area.alignment } else { 0 };
        if bytes > LARGEST_FRAME {
            return Err(CompileError::unsupported("a frame of over 1 GiB"));
        }
        let (has_guard, is_variadic) =
            function.linked.as_ref().map_or((false, false), |it| (it.needs_protector, it.is_variadic));
        if has_guard
            && function.module_flags.entries().iter().any(|(flag, _)| flag.starts_with("stack-protector-guard"))
        {
            return Err(CompileError::unsupported("a stack protector with a guard of its own"));
        }
        // Below the return address, 8 bytes are skipped to reach a multiple of 16.
        let objects = -8 - 16 * i32::from(has_guard) - bytes as i32;
        let saved_arguments = objects - SAVED_ARGUMENTS as i32 * i32::from(is_variadic);
        let guard = function.attribute("stack-probe-size").and_then(|size| size.parse().ok()).unwrap_or(PAGE);
        let step = (guard & !15).clamp(16, 1 << 30);
        let probe = function
            .attribute("probe-stack")
            .map(|how| if how == "inline-asm" { Probe::Inline(step) } else { Probe::Call(step) });
        Ok(Self { objects, saved_arguments, spills: saved_arguments, argument_count, probe, has_guard })
    }
}

impl Needs {
    pub fn anchor(&self, reference: usize) -> Anchor {
        if self.symbols[reference].is_near { Anchor::Symbol(reference as u32) } else { Anchor::Got(reference as u32) }
    }

    /// The number of a library's function.
    pub fn library(&mut self, name: &str) -> u32 {
        let known = self.symbols.iter().position(|symbol| symbol.name == name);
        if known.is_none() {
            self.symbols.push(Reference::external(name).into());
        }
        known.unwrap_or(self.symbols.len() - 1) as u32
    }

    pub fn callee(&self, number: u32) -> Argument {
        Argument::Target(Target::Symbol(
            number,
            if self.symbols[number as usize].is_near { Access::Direct } else { Access::Plt },
        ))
    }

    pub fn use_scratch(&mut self) {
        self.outgoing = self.outgoing.max(16);
    }

    pub fn note(&mut self, template: &Template) {
        match &template.action {
            Action::Call(site) => {
                self.has_calls |= !site.is_tail;
                self.has_indirect_branches |= site.callee.is_none();
            }
            Action::MovesStack => self.is_dynamic = true,
            Action::Plain | Action::Dispatch(_) => {}
        }
    }

    /// Adds what the attributes ask for.
    pub fn settle(&mut self, function: &Function, plan: &Plan) -> Result<(), CompileError> {
        self.has_calls |= plan.has_guard;
        let (has_record, is_reserved) = match function.attribute("frame-pointer") {
            Some("all") => (true, true),
            Some("non-leaf") => (self.has_calls, true),
            Some("non-leaf-no-reserve") => (self.has_calls, false),
            Some("reserved") => (false, true),
            Some("none") => (false, false),
            Some(other) => return Err(CompileError::unsupported(format!("the frame pointer `{other}`"))),
            None => (function.attribute("no-frame-pointer-elim") == Some("true"), false),
        };
        self.has_record |= has_record || self.is_dynamic;
        self.reserves_frame_pointer = self.has_record || is_reserved;
        // The medium code model is the third, and lets data lie beyond the reach of %rip. In the fourth, constants may too.
        match function.module_flags.get("Code Model") {
            Some("4") => Err(CompileError::unsupported("the large code model")),
            Some("3") if !self.symbols.is_empty() => Err(CompileError::unsupported("the medium code model")),
            _ if self.has_indirect_branches && is_hardened(function) => {
                Err(CompileError::unsupported("an indirect call under a mitigation of speculation"))
            }
            _ => Ok(()),
        }
    }
}

/// Whether an indirect branch would need more than its one instruction.
pub fn is_hardened(function: &Function) -> bool {
    function
        .attribute("target-features")
        .is_some_and(|list| list.contains("+retpoline") || list.contains("+harden-sls-ijmp"))
}

fn code(items: &mut Vec<Item<'_>>, mnemonic: &'static str, arguments: &[Argument]) {
    items.push(Item::Code(Encodable::new(mnemonic, arguments), None));
}

impl Frame {
    /// `written` has a bit for each general register that the code changes.
    pub fn new(
        function: &Function,
        plan: &Plan,
        needs: &mut Needs,
        spill_bytes: u32,
        written: u16,
    ) -> Result<Self, CompileError> {
        let has = |name| function.attribute(name).is_some();
        let record = needs.has_record.then_some(RBP);
        let saved: SmallVec<[u8; 6]> =
            record.into_iter().chain(KEPT.into_iter().filter(|it| written >> it & 1 == 1).map(|it| it as u8)).collect();
        let pushed = 8 * saved.len() as u32;
        let own = plan.spills.unsigned_abs() + spill_bytes - 8;
        let shift = pushed.saturating_sub(8).next_multiple_of(16);
        let lowest = if own == 0 { pushed } else { 8 + shift + own };
        let is_leaf = !needs.has_calls && !needs.is_dynamic && needs.outgoing == 0;
        if (own > 0 || !is_leaf) && (has("stackrealign") || has("alignstack")) {
            return Err(CompileError::unsupported("realigning the stack"));
        }
        let red_zone = if has("noredzone") { 0 } else { RED_ZONE };
        let bytes = match is_leaf {
            true if lowest - pushed <= red_zone => 0,
            true => lowest - pushed,
            false => (lowest + needs.outgoing.next_multiple_of(16) + 8).next_multiple_of(16) - 8 - pushed,
        };
        let is_variadic = function.linked.as_ref().is_some_and(|linked| linked.is_variadic);
        let probe = match (plan.probe, function.attribute("probe-stack")) {
            (Some(Probe::Inline(step)), _) if bytes / step <= MAX_PROBES => plan.probe,
            (Some(Probe::Call(step)), _) if bytes < step => None,
            (Some(Probe::Call(_)), Some(name)) if function.linked.is_some() && !is_variadic => {
                Some(Probe::Call(needs.library(name)))
            }
            (Some(_), _) => return Err(CompileError::unsupported(format!("probing a frame of {bytes} bytes"))),
            (None, _) => None,
        };
        let has_landing_pad = is_set(function, "cf-protection-branch") && !has("nocf_check");
        Ok(Self {
            saved,
            has_record: needs.has_record,
            is_dynamic: needs.is_dynamic,
            has_landing_pad,
            shift,
            bytes,
            probe,
            has_guard: plan.has_guard,
        })
    }

    /// How far below its value on entry the stack pointer is in the body.
    fn depth(&self) -> u32 {
        8 * self.saved.len() as u32 + self.bytes
    }

    /// The register and the displacement that reach this many bytes from the stack pointer on entry.
    pub fn reach(&self, offset: i32) -> (Base, i32) {
        if self.is_dynamic {
            (Base::Register(RBP), offset.wrapping_add(8))
        } else {
            (Base::Register(RSP), offset.wrapping_add(self.depth() as i32))
        }
    }

    fn guard(&self) -> Argument {
        let (base, offset) = self.reach(GUARD - self.shift as i32);
        Argument::at(base, offset)
    }

    /// Says that the stack pointer is now `depth` below its value on entry, unless unwinding goes by `%rbp`.
    fn describe(&self, items: &mut Vec<Item<'_>>, depth: u32) {
        if !self.has_record {
            items.push(Item::Unwind(Unwind::Frame(RSP, depth + 8)));
        }
    }

    pub fn enter(&self, items: &mut Vec<Item<'_>>, needs: &Needs) {
        if self.has_landing_pad {
            code(items, "endbr64", &[]);
        }
        let mut depth = 0;
        for &register in &self.saved {
            code(items, "pushq", &[Argument::general(register, 8)]);
            depth += 8;
            if self.has_record && register == RBP {
                items.extend([Unwind::Frame(RSP, 16), Unwind::Saved(RBP, 16)].map(Item::Unwind));
                code(items, "movq", &[FRAME_POINTER, STACK]);
                items.push(Item::Unwind(Unwind::Frame(RBP, 16)));
            } else {
                self.describe(items, depth);
                items.push(Item::Unwind(Unwind::Saved(register, depth + 8)));
            }
        }
        if let Some(Probe::Call(symbol)) = self.probe {
            code(items, "movl", &[Argument::general(0, 4), Argument::Immediate(self.bytes.into())]);
            code(items, "callq", &[needs.callee(symbol)]);
        }
        let step = if let Some(Probe::Inline(step)) = self.probe { step } else { u32::MAX };
        while depth < self.depth() {
            let bytes = step.min(self.depth() - depth);
            code(items, "subq", &[STACK, Argument::Immediate(bytes.into())]);
            depth += bytes;
            self.describe(items, depth);
            if bytes == step {
                code(items, "movq", &[Argument::at(Base::Register(RSP), 0), STACK]);
            }
        }
        if self.has_guard {
            code(items, "movq", &[SPARE, Argument::at(Base::Thread, THREAD_GUARD)]);
            code(items, "movq", &[self.guard(), SPARE]);
        }
    }

    /// Takes the frame away, and then does `last`. Code after that still has the frame. A protector that was overwritten
    /// leads to `smashed`.
    pub fn leave<'a>(&self, items: &mut Vec<Item<'a>>, last: Encodable<'a>, smashed: u32) {
        if self.has_guard {
            code(items, "movq", &[SPARE, Argument::at(Base::Thread, THREAD_GUARD)]);
            code(items, "cmpq", &[SPARE, self.guard()]);
            code(items, "jne", &[Argument::Target(Target::Label(smashed))]);
        }
        let has_frame = self.depth() > 0;
        if has_frame {
            items.push(Item::Unwind(Unwind::Remember));
        }
        let mut depth = 8 * self.saved.len() as u32;
        if self.is_dynamic {
            code(items, "leaq", &[STACK, Argument::at(Base::Register(RBP), 8 - depth as i32)]);
        } else if self.bytes > 0 {
            code(items, "addq", &[STACK, Argument::Immediate(self.bytes.into())]);
            self.describe(items, depth);
        }
        for &register in self.saved.iter().rev() {
            code(items, "popq", &[Argument::general(register, 8)]);
            depth -= 8;
            if !self.has_record || depth == 0 {
                items.push(Item::Unwind(Unwind::Frame(RSP, depth + 8)));
            }
        }
        items.push(Item::Code(last, None));
        if has_frame {
            items.push(Item::Unwind(Unwind::Restore));
        }
    }
}
