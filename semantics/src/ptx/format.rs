//! How the operands of a defined instruction are laid out in PTX text.

use truelow_core::operation::Operation;
use truelow_core::spelling::{Bank, Format, Spelling};
use truelow_core::types::{Space, Type};

/// Several results stand in braces, except two predicates, which are written `p|q`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    /// `mnemonic d, a, b`
    Plain,
    /// `mnemonic d, {a, b}`
    Pack,
    /// `mnemonic d, [base+offset]`
    Load,
    /// `mnemonic [base+offset], a`, with several values in braces.
    Store,
    /// `mov.u32 d, %mnemonic`
    Special,
}

const LAYOUTS: [(&str, Layout); 5] = [
    ("ptx", Layout::Plain),
    ("ptx_pack", Layout::Pack),
    ("ptx_load", Layout::Load),
    ("ptx_store", Layout::Store),
    ("ptx_special", Layout::Special),
];

pub fn names() -> impl Iterator<Item = &'static str> {
    LAYOUTS.iter().map(|(name, _)| *name)
}

pub fn layout(spelling: &Spelling) -> Layout {
    LAYOUTS[spelling.format.row].1
}

pub fn lookup(name: &str, op: &Operation) -> Option<Format> {
    let row = LAYOUTS.iter().position(|(known, _)| *known == name)?;
    let operands: Vec<(Type, Bank)> = op.parameters.iter().map(|parameter| (parameter.ty, parameter.bank)).collect();
    let is_value = |ty: Type| !ty.is_memory() && ty != Type::Scc;
    let are_values = |operands: &[(Type, Bank)]| {
        operands.iter().all(|(ty, bank)| is_value(*ty) && matches!(bank, Bank::Vector | Bank::Immediate))
    };
    let gives_values = op.result_bank() == Bank::Vector && op.results.iter().all(|ty| is_value(*ty));
    let stored = operands.strip_prefix(&[
        (Type::Memory(Space::Flat), Bank::Vector),
        (Type::I64, Bank::Vector),
        (Type::I32, Bank::Immediate),
    ]);
    let fits = match LAYOUTS[row].1 {
        Layout::Plain | Layout::Pack => gives_values && !operands.is_empty() && are_values(&operands),
        Layout::Load => gives_values && stored.is_some_and(<[_]>::is_empty),
        Layout::Store => {
            op.result().is_memory() && stored.is_some_and(|values| !values.is_empty() && are_values(values))
        }
        Layout::Special => gives_values && operands.is_empty() && op.results == [Type::I32],
    };
    fits.then(|| Format { row, feature: "nvptx", ..Format::default() })
}
