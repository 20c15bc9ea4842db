//! Runs the decoded code that enters and leaves a frame, on where the stack pointer is and what each push has saved.

use super::claim::CodeClaim;
use super::decoded::Reader;
use smallvec::SmallVec;
use truelow_semantics::x86::code::{Argument, Base, Target};
use truelow_semantics::x86::{RSP, SCRATCH};

const RBP: u8 = 5;
const STACK: Argument = Argument::general(RSP, 8);
const R10: Argument = Argument::general(10, 8);
/// The protector's original, by the x86-64 psABI of Linux.
const GUARD: Argument = Argument::at(Base::Thread, 40);

/// The frame as the body has it.
#[derive(Default)]
pub struct Frame {
    pushed: SmallVec<[u8; 6]>,
    /// How far below its value on entry the stack pointer is, or was before the body first moved it.
    depth: i64,
    /// How far below that value `%rbp` points.
    pointer: Option<i64>,
    /// Its body moves the stack pointer.
    is_dynamic: bool,
    shift: i64,
}

impl Frame {
    /// Reads all that comes before the offset `body`. `None` if it is no way to enter a frame that has the room claimed.
    pub fn enter(reader: &mut Reader<'_>, body: u64, claim: &CodeClaim<'_>, is_dynamic: bool) -> Option<Self> {
        let mut frame = Self { is_dynamic, shift: claim.shift.into(), ..Self::default() };
        reader.eat("endbr64", &[]);
        let mut is_guarded = false;
        while reader.offset() < body && !is_guarded {
            let (register, number) =
                (reader.first_register(), reader.next.try_immediate(1).ok().map(|number| number as i64));
            let is_pushing = frame.depth == 8 * frame.pushed.len() as i64;
            if let Some(register) = register.filter(|it| is_pushing && *it != RSP && !frame.pushed.contains(it))
                && reader.eat("pushq", &[Argument::general(register, 8)])
            {
                frame.pushed.push(register);
                frame.depth += 8;
            } else if frame.pushed[..] == [RBP] && reader.eat("movq", &[Argument::general(RBP, 8), STACK]) {
                frame.pointer = Some(frame.depth);
            } else if let Some(bytes @ 1..) = number
                && reader.eat("subq", &[STACK, Argument::Immediate(bytes)])
            {
                frame.depth += bytes;
                if reader.offset() < body {
                    reader.eat("movq", &[Argument::at(Base::Register(RSP), 0), STACK]);
                }
            } else if let Some(bytes) = number
                && reader.eat("movl", &[Argument::general(0, 4), Argument::Immediate(bytes)])
            {
                // A function that probes the stack keeps every register.
                let (probe, _) = reader.relocation()?;
                reader.eat("callq", &[Argument::Target(probe)]).then_some(())?;
            } else {
                is_guarded = reader.eat("movq", &[R10, GUARD]) && reader.eat("movq", &[frame.guard()?, R10]);
                is_guarded.then_some(())?;
            }
        }
        (reader.offset() == body && is_guarded == claim.has_guard && frame.has_room(claim)).then_some(frame)
    }

    fn has_room(&self, claim: &CodeClaim<'_>) -> bool {
        let saved = 8 * self.pushed.len() as i64;
        let has_own = claim.lowest < -8;
        let used = if has_own { self.shift - claim.lowest } else { saved };
        let is_apart = !has_own || self.shift % 16 == 0 && self.shift + 8 >= saved;
        let below = if claim.outgoing == 0 && !self.is_dynamic {
            -i64::from(claim.red_zone)
        } else {
            i64::from(claim.outgoing.next_multiple_of(16))
        };
        is_apart && used + below <= self.depth && (!self.is_dynamic || self.pointer.is_some())
    }

    /// Whether a callee would find the stack aligned, and nothing below it.
    pub fn allows_call(&self, claim: &CodeClaim<'_>) -> bool {
        self.depth % 16 == 8 && (claim.lowest >= -8 || self.shift - claim.lowest <= self.depth)
    }

    pub fn may_write(&self, register: u8) -> bool {
        SCRATCH.contains(&register) || self.pushed.contains(&register) && (register != RBP || self.pointer.is_none())
    }

    /// The base and the displacement of the place this far from the stack pointer on entry.
    pub fn entry(&self, offset: i32) -> Option<(Base, i32)> {
        let (register, below) = if self.is_dynamic { (RBP, self.pointer?) } else { (RSP, self.depth) };
        Some((Base::Register(register), (i64::from(offset) + below).try_into().ok()?))
    }

    /// The same for the function's own objects and slots.
    pub fn own(&self, offset: i32) -> Option<(Base, i32)> {
        self.entry((i64::from(offset) - self.shift).try_into().ok()?)
    }

    fn guard(&self) -> Option<Argument> {
        self.own(-16).map(|(base, offset)| Argument::at(base, offset))
    }

    /// Reads the code after which the stack pointer and the saved registers are as they were on entry.
    pub fn leave(&self, reader: &mut Reader<'_>, claim: &CodeClaim<'_>, smashed: u32) -> Option<()> {
        if claim.has_guard {
            let is_compared = reader.eat("movq", &[R10, GUARD]) && reader.eat("cmpq", &[R10, self.guard()?]);
            (is_compared && reader.eat("jne", &[Argument::Target(Target::Label(smashed))])).then_some(())?;
        }
        let saved = 8 * self.pushed.len() as i64;
        let is_at_saved = if self.is_dynamic {
            let (base, offset) = self.entry(-saved as i32)?;
            reader.eat("leaq", &[STACK, Argument::at(base, offset)])
        } else {
            self.depth == saved || reader.eat("addq", &[STACK, Argument::Immediate(self.depth - saved)])
        };
        (is_at_saved && self.pushed.iter().rev().all(|register| reader.eat("popq", &[Argument::general(*register, 8)])))
            .then_some(())
    }
}
