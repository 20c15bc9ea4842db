//! DWARF's line table, in one unit that covers every function with positions in a source.

use super::relocating::Relocating;
use gimli::write::{Address, AttributeValue, DwarfUnit, FileId, LineProgram, LineString, Range, RangeList, Sections};
use gimli::{Encoding, Format, LineEncoding};
use rustc_hash::FxHashMap;
use std::sync::Arc;
use truelow_core::linked::Position;

const ENCODING: Encoding = Encoding { format: Format::Dwarf32, version: 4, address_size: 8 };

pub struct Lines {
    program: LineProgram,
    name: Arc<str>,
    files: FxHashMap<Arc<str>, FileId>,
    ranges: Vec<Range>,
}

fn string(text: &str) -> LineString {
    LineString::String(text.into())
}

impl Lines {
    /// The unit is named after the file of `first`.
    pub fn new(first: &Position) -> Self {
        let program = LineProgram::new(ENCODING, LineEncoding::default(), string("."), None, string(&first.file), None);
        Self { program, name: first.file.clone(), files: FxHashMap::default(), ranges: Vec::new() }
    }

    pub fn add<'a>(&mut self, start: Address, length: u64, rows: impl Iterator<Item = (u32, &'a Position)>) {
        let program = &mut self.program;
        program.begin_sequence(Some(start));
        for (offset, position) in rows {
            let add = || program.add_file(string(&position.file), program.default_directory(), None);
            let file = *self.files.entry(position.file.clone()).or_insert_with(add);
            let row = program.row();
            row.address_offset = offset.into();
            row.file = file;
            row.line = position.line.into();
            row.column = position.column.into();
            program.generate_row();
        }
        program.end_sequence(length);
        self.ranges.push(Range::StartLength { begin: start, length });
    }

    pub fn finish(self) -> gimli::write::Result<Sections<Relocating>> {
        let mut dwarf = DwarfUnit::new(ENCODING);
        dwarf.unit.line_program = self.program;
        let (root, ranges) = (dwarf.unit.root(), dwarf.unit.ranges.add(RangeList(self.ranges)));
        let entry = dwarf.unit.get_mut(root);
        entry.set(gimli::DW_AT_producer, AttributeValue::String("truelow".into()));
        entry.set(gimli::DW_AT_name, AttributeValue::String(self.name.as_bytes().into()));
        entry.set(gimli::DW_AT_low_pc, AttributeValue::Address(Address::Constant(0)));
        entry.set(gimli::DW_AT_ranges, AttributeValue::RangeListRef(ranges));
        let mut sections = Sections::new(Relocating::new());
        dwarf.write(&mut sections)?;
        Ok(sections)
    }
}
