//! How a function enters and leaves its frame, as its attributes and its module's flags ask.

use crate::error::CompileError;
use std::fmt::Write;
use truelow_core::function::{Attributes, Function};

/// The bytes below the stack pointer that signal handlers leave alone.
const RED_ZONE: u32 = 128;
/// The bytes below the return address that no object and no spill takes. A frame record goes there.
const RECORD: u32 = 8;
const PAGE: u32 = 4096;
/// Each probe is written out.
const MAX_PROBES: u32 = 4096;

pub struct Prologue {
    has_landing_pad: bool,
    has_record: bool,
    /// How far the stack pointer is lowered after that.
    bytes: u32,
    /// The most by which it may be lowered without touching the stack.
    step: u32,
}

fn is_set(flags: &Attributes, name: &str) -> bool {
    flags.get(name).is_some_and(|value| value != "0")
}

/// Tells the linker that the stack need not be executable, and which protections of control flow the code allows.
pub fn notes(flags: &Attributes) -> String {
    let mut text = String::from("\t.section .note.GNU-stack,\"\",@progbits\n");
    let features =
        u8::from(is_set(flags, "cf-protection-branch")) | u8::from(is_set(flags, "cf-protection-return")) << 1;
    if features != 0 {
        // One NT_GNU_PROPERTY_TYPE_0 note that holds GNU_PROPERTY_X86_FEATURE_1_AND, from the x86-64 psABI.
        text.push_str("\t.section .note.gnu.property,\"a\",@note\n\t.p2align 3\n\t.long 4, 16, 5\n\t.asciz \"GNU\"\n");
        _ = writeln!(text, "\t.long 0xc0000002, 4, {features}, 0");
    }
    text
}

/// The most by which the stack pointer may be lowered at once, for a frame of `bytes`.
fn probe_step(function: &Function, bytes: u32) -> Result<u32, CompileError> {
    let Some(probe) = function.attribute("probe-stack") else { return Ok(u32::MAX) };
    let guard = function.attribute("stack-probe-size").and_then(|size| size.parse().ok()).unwrap_or(PAGE);
    let step = (guard & !15).max(16);
    if bytes >= step && probe != "inline-asm" {
        return Err(CompileError::unsupported(format!("a frame of {bytes} bytes that `{probe}` must probe")));
    }
    if bytes / step > MAX_PROBES {
        return Err(CompileError::unsupported(format!("probing a frame of {bytes} bytes")));
    }
    Ok(step)
}

impl Prologue {
    /// For code that uses `depth` bytes below the stack pointer on entry.
    pub fn new(function: &Function, depth: u32) -> Result<Self, CompileError> {
        let has = |name| function.attribute(name).is_some();
        let has_record = match function.attribute("frame-pointer") {
            Some("all") => true,
            // The code calls nothing, and never uses %rbp.
            Some("none" | "non-leaf" | "non-leaf-no-reserve" | "reserved") => false,
            Some(other) => return Err(CompileError::unsupported(format!("the frame pointer `{other}`"))),
            None => function.attribute("no-frame-pointer-elim") == Some("true"),
        };
        let uses_stack = depth > RECORD;
        if uses_stack && (has("stackrealign") || has("alignstack")) {
            return Err(CompileError::unsupported("realigning the stack"));
        }
        // The large code model is the fourth, and lets constants lie beyond the reach of %rip.
        if function.module_flags.get("Code Model") == Some("4") {
            return Err(CompileError::unsupported("the large code model"));
        }
        let has_frame = depth > RED_ZONE || uses_stack && has("noredzone");
        let bytes = if has_frame { depth - RECORD * u32::from(has_record) } else { 0 };
        let has_landing_pad = is_set(&function.module_flags, "cf-protection-branch") && !has("nocf_check");
        Ok(Self { has_landing_pad, has_record, bytes, step: probe_step(function, bytes)? })
    }

    /// How far below its value on entry the stack pointer is in the body.
    pub fn displacement(&self) -> u32 {
        self.bytes + RECORD * u32::from(self.has_record)
    }

    fn adjust(text: &mut String, mnemonic: &str, bytes: u32, sign: &str) {
        // Writing to a string cannot fail.
        _ = writeln!(text, "\t{mnemonic} ${bytes}, %rsp\n\t.cfi_adjust_cfa_offset {sign}{bytes}");
    }

    pub fn enter(&self, text: &mut String) {
        text.push_str("\t.cfi_startproc\n");
        if self.has_landing_pad {
            text.push_str("\tendbr64\n");
        }
        if self.has_record {
            text.push_str("\tpushq %rbp\n\t.cfi_adjust_cfa_offset 8\n\t.cfi_offset %rbp, -16\n\tmovq %rsp, %rbp\n");
        }
        for _ in 0..self.bytes / self.step {
            Self::adjust(text, "subq", self.step, "");
            text.push_str("\tmovq %rsp, (%rsp)\n");
        }
        if !self.bytes.is_multiple_of(self.step) {
            Self::adjust(text, "subq", self.bytes % self.step, "");
        }
    }

    /// Takes the frame away, and then writes `farewell`, which returns. Code after that still has the frame.
    pub fn leave(&self, text: &mut String, farewell: &str, is_last: bool) {
        let needs_state = !is_last && self.displacement() > 0;
        if needs_state {
            text.push_str("\t.cfi_remember_state\n");
        }
        if self.bytes > 0 {
            Self::adjust(text, "addq", self.bytes, "-");
        }
        if self.has_record {
            text.push_str("\tpopq %rbp\n\t.cfi_adjust_cfa_offset -8\n\t.cfi_restore %rbp\n");
        }
        text.push_str(farewell);
        if needs_state {
            text.push_str("\t.cfi_restore_state\n");
        }
    }
}
