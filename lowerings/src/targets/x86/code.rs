//! A machine function as it is written, with what is known of its registers' bits.

use super::bytes::{ByteSource, Register};
use crate::check::Masked;
use crate::claim::is_users;
use crate::machine::x86::{LaneOpcode, X86Opcode};
use crate::machine::{Anchor, Builder, Constant, InstId, Kind, MachineFunction, Operand, Origin, VReg, VRegInfo};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use truelow_core::types::Space;
use truelow_semantics::x86::Class;
use truelow_semantics::x86::form::{Form, Slot};

pub type Machine<'a> = MachineFunction<'a, X86Opcode>;

pub type Sources = SmallVec<[Operand; 7]>;

pub struct Code<'a> {
    pub builder: Builder<'a, X86Opcode>,
    /// By virtual register.
    pub registers: Vec<Register>,
    pub constants: Vec<u8>,
    /// Memory as the current block has left it so far.
    pub memory: VReg,
    pub masked: Vec<Masked>,
    /// An instruction with a choice is not written again with a mask.
    pub masks_no_choice: bool,
    /// The bytes of a mask register.
    mask_bytes: u32,
    pooled: FxHashMap<(Class, SmallVec<[u8; 32]>), VReg>,
    words: FxHashMap<u64, VReg>,
    addresses: FxHashMap<(Anchor, i32), VReg>,
}

impl std::ops::Index<VReg> for Code<'_> {
    type Output = Register;

    fn index(&self, register: VReg) -> &Register {
        &self.registers[register.index()]
    }
}

fn kind(class: Class) -> Kind {
    match class {
        Class::General => Kind::Scalar,
        Class::Vector => Kind::Vector,
        Class::Mask => Kind::Mask,
        Class::Mmx => Kind::Mmx,
        Class::Flags => Kind::Flags,
        Class::Immediate => unreachable!("no register is an immediate"),
    }
}

/// The bits of a result above which it is zero.
pub fn own_bits(form: &Form, slot: &Slot) -> u32 {
    match &form.op.memory {
        Some(used) if matches!(&form.op.name[..], "movzbl_load" | "movzwl_load") && !is_users(&form.op) => {
            8 * used.bytes
        }
        _ => slot.bits,
    }
}

impl<'a> Code<'a> {
    /// `constants` are the function's own.
    pub fn new(instructions: usize, constants: &[u8], mask_bytes: u32) -> Self {
        Self {
            builder: Builder::with_capacity(instructions),
            registers: Vec::with_capacity(16 + 2 * instructions),
            constants: constants.to_vec(),
            memory: VReg::entry_memory(Space::Flat),
            masked: Vec::new(),
            masks_no_choice: false,
            mask_bytes,
            pooled: FxHashMap::default(),
            words: FxHashMap::with_capacity_and_hasher(14, Default::default()),
            addresses: FxHashMap::default(),
        }
    }

    pub fn machine(&self) -> &Machine<'a> {
        &self.builder.function
    }

    /// A register of which nothing is known beyond its `own` bits.
    pub fn register(&mut self, class: Class, bytes: u32, own: u32) -> VReg {
        let bytes = if class == Class::Mask { self.mask_bytes } else { bytes };
        let register = self.builder.function.add_vreg(VRegInfo::new(kind(class), bytes));
        // The states of memory before it have no bits, and get its entry too.
        while self.registers.len() <= register.index() {
            self.registers.push(Register { class, own, settled: own, merged: None });
        }
        register
    }

    /// A register that may be returned with any contents.
    pub fn undefined(&mut self, class: Class) -> VReg {
        let register = self.register(class, 0, 0);
        self.builder.function.vregs[register.index()].constant = Some(Constant::Undefined);
        register
    }

    /// A constant of 8 bytes for a general register, or of a whole vector register.
    pub fn constant(&mut self, class: Class, bytes: &[u8]) -> VReg {
        if let (Class::General, Ok(word)) = (class, bytes.try_into()) {
            return self.word(u64::from_le_bytes(word));
        }
        let key = (class, SmallVec::from_slice(bytes));
        if let Some(register) = self.pooled.get(&key) {
            return *register;
        }
        let constant = match key.1[..].try_into() {
            Ok(word) => Constant::Bits(u64::from_le_bytes(word)),
            Err(_) => {
                let offset = self.constants.len().next_multiple_of(key.1.len());
                self.constants.resize(offset, 0);
                self.constants.extend(&key.1);
                Constant::Table(offset as u32)
            }
        };
        let register = self.register(class, key.1.len() as u32, 8 * key.1.len() as u32);
        self.builder.function.vregs[register.index()].constant = Some(constant);
        self.pooled.insert(key, register);
        register
    }

    fn word(&mut self, bits: u64) -> VReg {
        if let Some(register) = self.words.get(&bits) {
            return *register;
        }
        let register = self.register(Class::General, 8, 64);
        self.builder.function.vregs[register.index()].constant = Some(Constant::Bits(bits));
        self.words.insert(bits, register);
        register
    }

    pub fn address(&mut self, anchor: Anchor, offset: i32) -> VReg {
        if let Some(register) = self.addresses.get(&(anchor, offset)) {
            return *register;
        }
        let register = self.register(Class::General, 8, 64);
        self.builder.function.vregs[register.index()].constant = Some(Constant::Address(anchor, offset));
        self.addresses.insert((anchor, offset), register);
        register
    }

    /// Appends an instruction unless the block has an equal one. An access gets the current memory as a source.
    pub fn push(&mut self, opcode: LaneOpcode, mut sources: Sources, origin: Origin<'a>) -> InstId {
        let opcode = X86Opcode::from(opcode);
        let form = &opcode.lanes().expect("it was made so").form;
        if form.op.memory.is_some() {
            sources.push(Operand::of(self.memory));
        }
        let (earlier, key) = self.builder.find(&opcode, &sources);
        if let Some(earlier) = earlier {
            return earlier;
        }
        let mut results = SmallVec::<[Operand; 2]>::new();
        for slot in &form.results {
            let register = self.register(slot.class, slot.register_bytes() as u32, own_bits(form, slot));
            let entry = &mut self.registers[register.index()];
            entry.settled = form.settled_bits(slot);
            entry.merged = form.merged.map(|_| [ByteSource::Open; 16].into());
            results.push(Operand::of(register));
        }
        if form.op.result().is_memory() {
            self.memory = self.builder.function.add_vreg(VRegInfo::new(Kind::Memory(Space::Flat), 0));
            results.push(Operand::of(self.memory));
        }
        let id = self.builder.push(opcode, &results, &sources, origin);
        self.builder.group += 1;
        self.builder.remember(id, key);
        id
    }

    /// The first result of an instruction.
    pub fn result(&self, id: InstId) -> VReg {
        self.machine().results(id)[0].registers()[0]
    }

    /// Notes that something reads the lanes that `register` has merged.
    pub fn pin(&mut self, register: VReg) {
        if let Some(maker) = self.machine()[register].maker
            && let X86Opcode::Lanes(opcode) = &mut self.builder.function.insts[maker.index()].opcode
        {
            opcode.keeps_upper_lanes = true;
        }
    }

    /// The bytes of a general register. What lies above a narrow result may then be read, as copies keep all 64 bits.
    pub fn expose(&mut self, register: VReg) -> [ByteSource; 8] {
        let entry = &mut self.registers[register.index()];
        if entry.settled < 64 {
            entry.own = 64;
            entry.settled = 64;
        }
        std::array::from_fn(|byte| self.content(register, 8 * byte).0)
    }

    /// Byte or bit `index` of a register, and whether it is one of the merged lanes.
    pub fn content(&self, register: VReg, index: usize) -> (ByteSource, bool) {
        self[register].content(register, index)
    }
}
