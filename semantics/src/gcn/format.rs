//! GCN's instruction formats, as data. Sources: the CLRX documentation, and LLVM's AMDGPU assembler syntax.

use super::caches::Access;
use crate::instruction::Instruction;
use std::ops::RangeInclusive;
use truelow_core::spelling::{Format, Role, Spelling};

/// Which operands a form can encode.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    /// 32 bits: the first source is anything, a literal too; the others are vector registers, and every mask is VCC.
    Short,
    /// 64 bits: any source can be a scalar register or an inline constant, and have modifiers; no literal.
    Long,
    /// Scalar registers, inline constants and one literal.
    Scalar,
    /// Each operand is a register of its own bank.
    Fixed,
}

/// The part of the chip that runs an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    Vector,
    Scalar,
    ScalarMemory,
    VectorMemory,
    /// Vector memory at an address that may be local.
    Flat,
    Local,
    Interpolation,
}

/// The part of the vector unit that computes a result. CDNA forwards only the plain one's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pipe {
    Plain,
    Dot,
    Matrix,
}

/// One way to write an instruction.
#[derive(Debug, PartialEq, Eq)]
pub struct Form {
    pub suffix: &'static str,
    pub encoding: Encoding,
    /// `{n}` is operand n, counting results first, and `{n.}` and `{n~}` the same as a channel and as DPP's control.
    /// `<...>` is left out
    /// where its operand is 0. If this is empty, the operands other than SCC and M0 follow each other.
    pub template: &'static str,
}

pub struct Row {
    name: &'static str,
    /// See [`truelow_core::spelling::signature`].
    signatures: &'static [&'static str],
    pub unit: Unit,
    pub pipe: Pipe,
    /// The shortest first.
    pub forms: &'static [Form],
    pub modifiers: &'static [Role],
    /// What each immediate can hold, read as signed. The last range serves any further ones.
    pub immediates: &'static [RangeInclusive<i64>],
    /// The source that is in the result's register.
    pub tied: Option<usize>,
    /// The result may not be in a source's register.
    pub keeps_sources: bool,
    /// A mask source is VCC, and is not written.
    pub implies_vcc: bool,
    role: Role,
}

const ALL_MODIFIERS: &[Role] =
    &[Role::Negate, Role::Magnitude, Role::Clamp, Role::Scale(1), Role::Scale(2), Role::Scale(-1)];

const fn form(encoding: Encoding, template: &'static str) -> Form {
    Form { suffix: "", encoding, template }
}

const SHORT: Form = Form { suffix: "_e32", encoding: Encoding::Short, template: "" };
const SHORT_OR_LONG: &[Form] = &[SHORT, Form { suffix: "_e64", encoding: Encoding::Long, template: "" }];

const VOP: Row = Row {
    name: "",
    signatures: &[],
    unit: Unit::Vector,
    pipe: Pipe::Plain,
    forms: SHORT_OR_LONG,
    modifiers: ALL_MODIFIERS,
    immediates: &[],
    tied: None,
    keeps_sources: false,
    implies_vcc: false,
    role: Role::Plain,
};
const VOP3: Row = Row { forms: &[form(Encoding::Long, "")], ..VOP };
const PLAIN: Row = Row { modifiers: &[], forms: &[form(Encoding::Fixed, "")], ..VOP };
const MADK: Row =
    Row { name: "madk", forms: &[form(Encoding::Short, "")], immediates: &[-(1 << 31)..=(1 << 31) - 1], ..PLAIN };
const SOP: Row = Row { unit: Unit::Scalar, forms: &[form(Encoding::Scalar, "")], ..PLAIN };
const SOPK: Row = Row { name: "sopk", unit: Unit::Scalar, immediates: &[-0x8000..=0x7fff], ..PLAIN };
const SMRD: Row = Row { name: "smrd", signatures: &["S=GSI"], unit: Unit::ScalarMemory, ..PLAIN };
const BUFFER: Row = Row { unit: Unit::VectorMemory, immediates: &[0..=4095], ..PLAIN };
const HALF_LOAD: Row = Row { tied: Some(2), ..BUFFER };
const DS: Row = Row { name: "ds", unit: Unit::Local, immediates: &[0..=0xffff], ..PLAIN };
const VINTRP: Row = Row { name: "vintrp", unit: Unit::Interpolation, immediates: &[0..=32, 0..=3], ..PLAIN };

const ATOMIC: Row = Row { unit: Unit::VectorMemory, role: Role::Atomic, ..PLAIN };
const ANY_ATOMIC: Row = Row { immediates: &[-4096..=4095], ..ATOMIC };
const ANY_DS_ATOMIC: Row = Row { role: Role::Atomic, ..DS };

const LANES: Row = Row { role: Role::CrossLane, ..PLAIN };
const PERMUTE: Row = Row { signatures: &["V=VVSS"], tied: Some(0), ..LANES };
const MATRIX: Row = Row { signatures: &["V=VVV"], pipe: Pipe::Matrix, tied: Some(2), keeps_sources: true, ..LANES };

const TERNARY: Row = Row { signatures: &["V=VVV"], ..PLAIN };
const DOT: Row = Row { pipe: Pipe::Dot, ..TERNARY };

macro_rules! written {
    ($template:literal) => {
        &[form(Encoding::Fixed, $template)]
    };
}

#[rustfmt::skip]
const ROWS: &[Row] = &[
    Row { name: "vop1", signatures: &["V=V"], ..VOP },
    Row { name: "vop1", signatures: &["S=V"], ..PLAIN },
    Row { name: "vop2", signatures: &["V=VV", "V=VVM"], ..VOP },
    // The long form of a carry is VOP3b.
    Row { name: "vop2", signatures: &["VM=VV", "VM=VVM"], modifiers: &[], ..VOP },
    Row { name: "vopc", signatures: &["M=VV"], ..VOP },
    Row { name: "vop3", signatures: &["V=VV", "V=VVV"], ..VOP3 },
    Row { name: "vop3", signatures: &["V=VVVM"], implies_vcc: true, forms: &[form(Encoding::Long, "{0}, {1}, {2}, {3}")], ..VOP3 },
    // The scalar destination takes the place of the abs bits.
    Row { name: "vop3b", signatures: &["VM=VV", "VM=VVV"], modifiers: &[Role::Negate], ..VOP3 },
    Row { name: "mac", signatures: &["V=VVV"], tied: Some(2), forms: &[Form { template: "{0}, {1}, {2}", ..SHORT }], ..PLAIN },
    Row { signatures: &["V=VVI", "V=VIV"], ..MADK },
    Row { signatures: &["V=VIIZ"], keeps_sources: true, forms: written!("{0}, {1}, attr{2}.{3.}"), ..VINTRP },
    Row { signatures: &["V=VVIIZ"], tied: Some(0), keeps_sources: true, forms: written!("{0}, {2}, attr{3}.{4.}"), ..VINTRP },

    // VOP3P on pairs. The second source may give one of its halves to both lanes.
    Row { name: "pair", signatures: &["V=VV", "V=VVV"], ..PLAIN },
    Row { name: "pair_low", signatures: &["V=VV"], forms: written!("{0}, {1}, {2} op_sel_hi:[1,0]"), ..PLAIN },
    Row { name: "pair_low", signatures: &["V=VVV"], forms: written!("{0}, {1}, {2}, {3} op_sel_hi:[1,0,1]"), ..PLAIN },
    Row { name: "pair_high", signatures: &["V=VV"], forms: written!("{0}, {1}, {2} op_sel:[0,1]"), ..PLAIN },
    Row { name: "pair_high", signatures: &["V=VVV"], forms: written!("{0}, {1}, {2}, {3} op_sel:[0,1,0]"), ..PLAIN },
    Row { name: "pair_negated", signatures: &["V=VV"], forms: written!("{0}, {1}, {2} neg_lo:[0,1] neg_hi:[0,1]"), ..PLAIN },

    // The first factor is the low or the high half of a register.
    Row { name: "mix_lf", forms: written!("{0}, {1}, {2}, {3} op_sel_hi:[1,0,0]"), ..TERNARY },
    Row { name: "mix_hf", forms: written!("{0}, {1}, {2}, {3} op_sel:[1,0,0] op_sel_hi:[1,0,0]"), ..TERNARY },

    // From GFX11 on, the bit that would negate a factor says that it is signed.
    Row { name: "dot", ..DOT },
    Row { name: "dot_uu", ..DOT },
    Row { name: "dot_su", forms: written!("{0}, {1}, {2}, {3} neg_lo:[1,0,0]"), ..DOT },
    Row { name: "dot_us", forms: written!("{0}, {1}, {2}, {3} neg_lo:[0,1,0]"), ..DOT },
    Row { name: "dot_ss", forms: written!("{0}, {1}, {2}, {3} neg_lo:[1,1,0]"), ..DOT },
    Row {
        name: "truth_table", signatures: &["V=VVVI"], immediates: &[0..=0xff],
        forms: &[form(Encoding::Long, "{0}, {1}, {2}, {3}< bitop3:{4}>")], ..PLAIN
    },

    // SOP1 and SOP2 on lane masks.
    Row { name: "sop", signatures: &["M=M", "MC=M", "MC=MM", "M=MMC"], ..SOP },
    Row { name: "sop1", signatures: &["S=S", "SC=S"], ..SOP },
    Row { name: "sop2", signatures: &["S=SS", "SC=SS", "S=SSC", "SC=SSC"], ..SOP },
    Row { name: "sopc", signatures: &["C=SS"], ..SOP },
    Row { signatures: &["S=I", "C=SI"], ..SOPK },
    Row { signatures: &["S=SI"], tied: Some(0), forms: written!("{0}, {2}"), ..SOPK },
    Row { signatures: &["SC=SI"], tied: Some(0), forms: written!("{0}, {3}"), ..SOPK },
    Row { name: "sopk_unsigned", signatures: &["C=SI"], immediates: &[0..=0xffff], ..SOPK },
    Row { name: "barrier", signatures: &["L=L"], role: Role::Barrier, ..SOP },
    Row { name: "barrier", signatures: &["G=G"], role: Role::Ordering, ..SOP },
    Row { name: "barrier_signal", signatures: &["L=L"], role: Role::Barrier, forms: written!("-1"), ..SOP },
    Row { name: "barrier_signal", signatures: &["G=G"], role: Role::Ordering, ..SOP },
    Row { name: "call", signatures: &["C="], role: Role::Call, ..SOP },
    Row { name: "scalar_mac", signatures: &["S=SSS"], tied: Some(2), forms: &[form(Encoding::Scalar, "{0}, {1}, {2}")], ..SOP },
    Row { name: "scalar_update", signatures: &["S=SS"], tied: Some(0), forms: &[form(Encoding::Scalar, "{0}, {2}")], ..SOP },
    Row { name: "sop3", signatures: &["S=SSS"], ..SOP },

    Row { immediates: &[0..=0xff], ..SMRD },
    Row { signatures: &["S=GSS"], ..SMRD },
    Row { name: "smrd_literal", immediates: &[0x100..=(1 << 30) - 1], ..SMRD },
    Row { name: "smem", immediates: &[0..=0xf_ffff], ..SMRD },
    Row { name: "smem", signatures: &["S=GSSI"], immediates: &[0..=0xf_ffff], forms: written!("{0}, {1}, {2}< offset:{3}>"), ..SMRD },

    // MUBUF through the scratch descriptor in s[0:3]. A scalar operand is the stack pointer.
    Row { name: "scratch", signatures: &["V=PV", "P=PVV"], forms: written!("{0}, {1}, s[0:3], 0 offen"), ..BUFFER },
    Row { name: "scratch", signatures: &["V=PVI", "P=PVVI"], forms: written!("{0}, {1}, s[0:3], 0 offen< offset:{2}>"), ..BUFFER },
    Row { name: "scratch", signatures: &["V=PSI", "P=PVSI"], forms: written!("{0}, off, s[0:3], {1}< offset:{2}>"), ..BUFFER },
    Row { name: "scratch", signatures: &["V=PVS", "P=PVVS"], forms: written!("{0}, {1}, s[0:3], {2} offen"), ..BUFFER },
    // Private memory that the hardware sets up itself.
    Row { name: "flat_scratch", signatures: &["V=PVI"], forms: written!("{0}, {1}, off< offset:{2}>"), ..BUFFER },
    Row { name: "flat_scratch", signatures: &["P=PVVI"], forms: written!("{1}, {0}, off< offset:{2}>"), ..BUFFER },
    Row { name: "flat_scratch", signatures: &["V=PSI"], forms: written!("{0}, off, {1}< offset:{2}>"), ..BUFFER },
    Row { name: "flat_scratch", signatures: &["P=PVSI"], forms: written!("off, {0}, {1}< offset:{2}>"), ..BUFFER },
    Row { name: "flat_scratch", signatures: &["V=PVS"], forms: written!("{0}, {1}, {2}"), ..BUFFER },
    Row { name: "flat_scratch", signatures: &["P=PVVS"], forms: written!("{1}, {0}, {2}"), ..BUFFER },
    Row { name: "flat_scratch", signatures: &["V=PVSI"], forms: written!("{0}, {1}, {2}< offset:{3}>"), ..BUFFER },
    Row { name: "flat_scratch", signatures: &["P=PVVSI"], forms: written!("{1}, {0}, {2}< offset:{3}>"), ..BUFFER },
    Row { name: "flat_scratch", signatures: &["V=PI"], forms: written!("{0}, off, off< offset:{1}>"), ..BUFFER },
    Row { name: "flat_scratch", signatures: &["P=PVI"], forms: written!("off, {0}, off< offset:{1}>"), ..BUFFER },
    Row { name: "addr64", signatures: &["V=GVSI", "G=GVVSI"], forms: written!("{0}, {1}, {2}, 0 addr64< offset:{3}>"), ..BUFFER },
    Row {
        name: "mtbuf", signatures: &["V=GVSI", "G=GVVSI"],
        forms: written!("{0}, {1}, {2}, 0 format:[BUF_DATA_FORMAT_32,BUF_NUM_FORMAT_UINT] offen< offset:{3}>"), ..BUFFER
    },
    Row { name: "flat", signatures: &["V=GV", "G=GVV"], unit: Unit::Flat, ..BUFFER },
    Row { name: "flat", signatures: &["V=GVI", "G=GVVI"], unit: Unit::Flat, forms: written!("{0}, {1}< offset:{2}>"), ..BUFFER },
    Row { name: "global", signatures: &["V=GVI", "G=GVVI"], immediates: &[-4096..=4095], forms: written!("{0}, {1}, off< offset:{2}>"), ..BUFFER },
    // A scalar base and an unsigned index in each lane.
    Row { name: "global", signatures: &["V=GVSI", "G=GVVSI"], immediates: &[-4096..=4095], forms: written!("{0}, {1}, {2}< offset:{3}>"), ..BUFFER },

    // A load into one half of a register.
    Row { signatures: &["V=LVIV"], tied: Some(2), forms: written!("{0}, {1}< offset:{2}>"), ..DS },
    Row { signatures: &["V=LVI", "V=LVIZ", "L=LVVI", "L=LVVIZ"], forms: written!("{0}, {1}< offset:{2}>"), ..DS },
    Row { signatures: &["V=LVII", "V=LVIIZ"], immediates: &[0..=0xff], forms: written!("{0}, {1}< offset0:{2}>< offset1:{3}>"), ..DS },
    Row { signatures: &["L=LVVVII", "L=LVVVIIZ"], immediates: &[0..=0xff], forms: written!("{0}, {1}, {2}< offset0:{3}>< offset1:{4}>"), ..DS },

    // With `glc` or `sc0`, an update returns the old value.
    Row { name: "atomic_addr64", signatures: &["V=GVVS"], tied: Some(1), forms: written!("{0}, {1}, {3}, 0 addr64 glc"), ..ATOMIC },
    Row { name: "atomic_flat", signatures: &["V=GVV"], unit: Unit::Flat, forms: written!("{0}, {1}, {2} glc"), ..ATOMIC },
    Row { name: "atomic_flat_scoped", signatures: &["V=GVV"], unit: Unit::Flat, forms: written!("{0}, {1}, {2} sc0"), ..ATOMIC },
    Row { name: "atomic_flat_hinted", signatures: &["V=GVV"], unit: Unit::Flat, forms: written!("{0}, {1}, {2} th:TH_ATOMIC_RETURN"), ..ATOMIC },
    Row { name: "atomic_global", signatures: &["V=GVV"], forms: written!("{0}, {1}, {2}, off glc"), ..ATOMIC },
    Row { name: "atomic_scoped", signatures: &["V=GVV"], forms: written!("{0}, {1}, {2}, off sc0"), ..ATOMIC },
    Row { name: "atomic_hinted", signatures: &["V=GVV"], forms: written!("{0}, {1}, {2}, off th:TH_ATOMIC_RETURN"), ..ATOMIC },
    Row { name: "atomic_ds_swapped", signatures: &["V=LVVV"], unit: Unit::Local, forms: written!("{0}, {1}, {3}, {2}"), ..ATOMIC },
    // Other compilers' updates, with or without a result. The emulator takes off the word that asks for it.
    Row { name: "atomic_any_global", signatures: &["V=GVVI"], forms: written!("{0}, {1}, {2}, off< offset:{3}>"), ..ANY_ATOMIC },
    Row { name: "atomic_any_global", signatures: &["V=GVVSI"], forms: written!("{0}, {1}, {2}, {3}< offset:{4}>"), ..ANY_ATOMIC },
    Row { name: "atomic_silent_global", signatures: &["V=GVVI"], forms: written!("{1}, {2}, off< offset:{3}>"), ..ANY_ATOMIC },
    Row { name: "atomic_silent_global", signatures: &["V=GVVSI"], forms: written!("{1}, {2}, {3}< offset:{4}>"), ..ANY_ATOMIC },
    Row { name: "atomic_any_flat", signatures: &["V=GVVI"], unit: Unit::Flat, forms: written!("{0}, {1}, {2}< offset:{3}>"), ..ANY_ATOMIC },
    Row { name: "atomic_silent_flat", signatures: &["V=GVVI"], unit: Unit::Flat, forms: written!("{1}, {2}< offset:{3}>"), ..ANY_ATOMIC },
    Row { name: "atomic_any_ds", signatures: &["V=LVVI"], forms: written!("{0}, {1}, {2}< offset:{3}>"), ..ANY_DS_ATOMIC },
    Row { name: "atomic_any_ds", signatures: &["V=LVVVI"], forms: written!("{0}, {1}, {2}, {3}< offset:{4}>"), ..ANY_DS_ATOMIC },
    Row { name: "atomic_silent_ds", signatures: &["V=LVVVI"], forms: written!("{1}, {2}, {3}< offset:{4}>"), ..ANY_DS_ATOMIC },
    Row { name: "atomic_silent_ds", signatures: &["V=LVVI"], forms: written!("{1}, {2}< offset:{3}>"), ..ANY_DS_ATOMIC },
    Row { name: "fence", signatures: &["C="], unit: Unit::Scalar, forms: written!("vmcnt(0) expcnt(0) lgkmcnt(0)"), ..ATOMIC },
    Row { name: "atomic_ds", signatures: &["V=LVV", "V=LVVZ", "V=LVVV", "V=LVVVZ"], unit: Unit::Local, ..ATOMIC },

    Row { name: "lanes_vop3", signatures: &["V=VV"], modifiers: &[], role: Role::CrossLane, ..VOP3 },
    Row { name: "lanes_ds", signatures: &["V=VV"], unit: Unit::Local, ..LANES },
    Row { name: "lanes_swizzle", signatures: &["V=VI"], role: Role::CrossLane, forms: written!("{0}, {1}< offset:{2}>"), ..DS },
    Row { name: "lanes_vop1", signatures: &["V=V"], ..LANES },
    Row { name: "lanes_read", signatures: &["S=VS"], ..LANES },
    Row { name: "lanes_ballot", signatures: &["S=V"], forms: written!("{0}, 0, {1}"), ..LANES },
    Row {
        name: "lanes_dpp", signatures: &["V=VVIIII"], tied: Some(0), immediates: &[0..=0x16f, 0..=15, 0..=15, 0..=1],
        forms: written!("{0}, {2} {3~} row_mask:{4} bank_mask:{5}< bound_ctrl:{6}>"), ..LANES
    },
    Row { name: "lanes_permute_00", forms: written!("{0}, {2}, {3}, {4}"), ..PERMUTE },
    Row { name: "lanes_permute_01", forms: written!("{0}, {2}, {3}, {4} op_sel:[0,1]"), ..PERMUTE },
    Row { name: "lanes_permute_10", forms: written!("{0}, {2}, {3}, {4} op_sel:[1,0]"), ..PERMUTE },
    Row { name: "lanes_permute_11", forms: written!("{0}, {2}, {3}, {4} op_sel:[1,1]"), ..PERMUTE },

    Row { name: "matrix", ..MATRIX },
    Row { name: "matrix_uu", ..MATRIX },
    Row { name: "matrix_su", forms: written!("{0}, {1}, {2}, {3} neg_lo:[1,0,0]"), ..MATRIX },
    Row { name: "matrix_us", forms: written!("{0}, {1}, {2}, {3} neg_lo:[0,1,0]"), ..MATRIX },
    Row { name: "matrix_ss", forms: written!("{0}, {1}, {2}, {3} neg_lo:[1,1,0]"), ..MATRIX },
    Row {
        name: "matrix", signatures: &["V=VVVIII"], immediates: &[0..=7, 0..=15, 0..=7],
        forms: written!("{0}, {1}, {2}, {3}< cbsz:{4}>< abid:{5}>< blgp:{6}>"), ..MATRIX
    },

    // Only other compilers write these: any mix of widths, and loads into one half of a register.
    Row { name: "long_choice", signatures: &["V=VVM"], ..VOP3 },
    Row { name: "mix", signatures: &["V=VVV"], modifiers: &[Role::Negate, Role::Magnitude, Role::Clamp], ..VOP3 },
    Row { name: "flat", signatures: &["V=GVIV"], unit: Unit::Flat, forms: written!("{0}, {1}< offset:{2}>"), ..HALF_LOAD },
    Row { name: "global", signatures: &["V=GVIV"], immediates: &[-4096..=4095], forms: written!("{0}, {1}, off< offset:{2}>"), ..HALF_LOAD },
    Row {
        name: "global", signatures: &["V=GVSIV"], immediates: &[-4096..=4095], tied: Some(3),
        forms: written!("{0}, {1}, {2}< offset:{3}>"), ..BUFFER
    },
    Row { name: "flat_scratch", signatures: &["V=PVIV"], forms: written!("{0}, {1}, off< offset:{2}>"), ..HALF_LOAD },
    Row { name: "flat_scratch", signatures: &["V=PSIV"], forms: written!("{0}, off, {1}< offset:{2}>"), ..HALF_LOAD },
    Row { name: "flat_scratch", signatures: &["V=PIV"], tied: Some(1), forms: written!("{0}, off, off< offset:{1}>"), ..BUFFER },
];

pub fn names() -> impl Iterator<Item = &'static str> {
    ROWS.iter().map(|row| row.name)
}

pub fn lookup(name: &str, signature: &str) -> Option<Format> {
    let row = ROWS.iter().position(|row| row.name == name && row.signatures.contains(&signature))?;
    Some(Format { row, feature: "gcn", role: ROWS[row].role, modifiers: ROWS[row].modifiers })
}

pub fn row(spelling: &Spelling) -> &'static Row {
    &ROWS[spelling.format.row]
}

pub fn form_of(instruction: &Instruction) -> &'static Form {
    &row(instruction.spelled()).forms[instruction.form]
}

pub fn unit_of(instruction: &Instruction) -> Unit {
    row(instruction.spelled()).unit
}

/// What it does through the caches of vector memory, if anything.
pub fn cached_access(instruction: &Instruction) -> Option<Access> {
    match instruction.op.role() {
        _ if !matches!(unit_of(instruction), Unit::VectorMemory | Unit::Flat) => None,
        Role::Atomic => Some(Access::Update),
        _ if instruction.results.is_empty() => Some(Access::Store),
        _ => Some(Access::Load),
    }
}

impl Row {
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The range of the instruction's immediate number `index`.
    pub fn immediate(&self, index: usize) -> &RangeInclusive<i64> {
        &self.immediates[index.min(self.immediates.len() - 1)]
    }
}
