//! A function while it is built. Blocks, values and variables are indices, and block 0 is the entry.
//!
//! Instructions are kept as text with a hole for each operand, since what a variable holds is known only at the end.

use super::ty::Ty;
use rustc_hash::FxHashMap;

#[derive(Debug, Default)]
pub struct Body {
    pub blocks: Vec<BlockData>,
    pub values: Vec<ValueData>,
    pub variables: Vec<Ty>,
    /// The fixed stack slots, which go before the entry's instructions.
    pub slots: String,
    /// By block and variable, its latest value there.
    pub current: FxHashMap<(usize, usize), usize>,
    /// The values that variables have at the starts of blocks.
    pub inherited: Vec<Inherited>,
}

#[derive(Debug, Default)]
pub struct BlockData {
    pub parameters: Vec<usize>,
    pub text: String,
    /// Each operand, after its offset in `text`.
    pub holes: Vec<(usize, usize)>,
    /// The values that it gives to variables.
    pub assigned: Vec<usize>,
    /// Where it goes, once it has ended. Edges to one block have the same arguments.
    pub exits: Option<Vec<Exit>>,
}

#[derive(Debug)]
pub struct Exit {
    pub to: usize,
    pub arguments: Vec<usize>,
}

#[derive(Debug)]
pub struct ValueData {
    pub ty: Ty,
    pub source: Source,
}

#[derive(Debug)]
pub enum Source {
    /// With its text.
    Constant(String),
    /// An instruction or a parameter of this block.
    Block(usize),
    /// What a variable holds where all paths agree on it.
    Same(usize),
}

#[derive(Clone, Copy, Debug)]
pub struct Inherited {
    pub block: usize,
    pub variable: usize,
    pub value: usize,
}

impl Body {
    pub fn add_block(&mut self) -> usize {
        self.blocks.push(BlockData::default());
        self.blocks.len() - 1
    }

    pub fn add_value(&mut self, ty: Ty, source: Source) -> usize {
        self.values.push(ValueData { ty, source });
        self.values.len() - 1
    }

    /// What `variable` holds after the instructions that `block` has so far.
    pub fn read(&mut self, block: usize, variable: usize) -> usize {
        if let Some(value) = self.current.get(&(block, variable)) {
            return *value;
        }
        let value = self.add_value(self.variables[variable], Source::Block(block));
        self.inherited.push(Inherited { block, variable, value });
        self.current.insert((block, variable), value);
        value
    }

    pub fn exits(&self, block: usize) -> &[Exit] {
        self.blocks[block].exits.as_deref().unwrap_or_default()
    }

    /// The value that `value` stands for. It shortens the way for the next search.
    pub fn resolve(&mut self, mut value: usize) -> usize {
        let mut root = value;
        while let Source::Same(next) = self.values[root].source {
            root = next;
        }
        while let Source::Same(next) = &mut self.values[value].source {
            value = std::mem::replace(next, root);
        }
        root
    }
}
