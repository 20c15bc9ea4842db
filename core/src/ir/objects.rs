//! The memory that a function brings with it: `alloca`s, local variables, and constants with their initializers.
//!
//! Each object gets the next aligned offset in its area. The graph knows the addresses but not the objects' bounds or
//! lifetimes, so a function that has any is `unmodelled`.

use super::body::Body;
use super::cursor::unquote;
use super::fault::Parsed;
use super::globals::Global;
use super::initializers::{Image, MAX_AREA_BYTES};
use super::operand::Operand;
use super::shape::Shape;
use crate::dag::NodeId;
use crate::function::{Area, Binding};
use crate::operation::Flags;
use crate::types::Type;
use smallvec::smallvec;

impl<'a> Body<'a> {
    fn place(&mut self, area: fn(&mut Self) -> &mut Area, shape: &Shape, count: u64, alignment: u64) -> Parsed<u64> {
        self.check_layout(shape)?;
        let size = self.context.layout.stride(shape).saturating_mul(count);
        if shape.count() > MAX_AREA_BYTES || size.saturating_add(alignment + area(self).size) > MAX_AREA_BYTES {
            return Err(self.unsupported(format!("more than {MAX_AREA_BYTES} bytes of variables")));
        }
        // An empty object still has an address of its own.
        Ok(area(self).place(size.max(1), alignment))
    }

    pub fn based(&mut self, base: &str, width: u32, offset: u64) -> Parsed<NodeId> {
        let base = self.op_with(base, Flags::NONE, &[], Some(Type::Int(width)))?;
        self.displaced(base, offset)
    }

    pub fn alloca(&mut self) -> Parsed<Operand> {
        self.note_beyond_graph(|| "`alloca`".to_string());
        if !self.cursor.at_type() {
            return Err(self.unsupported("this kind of `alloca`"));
        }
        let (shape, mut count) = (self.cursor.shape(self.context)?, 1);
        if self.cursor.ahead(1).at_type() && self.cursor.eat(",") {
            let number = self.operand()?.lanes.first().and_then(|lane| self.dag[*lane].as_const().cloned());
            let number = number.ok_or_else(|| self.unsupported("an `alloca` of a varying size"))?;
            count = u64::try_from(number.unsigned()).unwrap_or(u64::MAX);
        }
        let alignment = self.alignment(&shape)?;
        // Each round of a loop would need an object of its own.
        if self.cfg.has_loops && !self.blocks.is_empty() {
            return Err(self.unsupported("an `alloca` after the first block of a function with a loop"));
        }
        let pointer = self.allocated(&shape, count, alignment)?;
        self.allocas.add(pointer.lanes[0], &shape, count, self.context.layout.stride(&shape) * count);
        Ok(pointer)
    }

    /// Reads the address space of an `alloca`, and gives its address.
    fn allocated(&mut self, shape: &Shape, count: u64, alignment: u64) -> Parsed<Operand> {
        let has_space = self.cursor.ahead(1).peek() == "addrspace" && self.cursor.eat(",");
        let memory = &self.context.platform.memory;
        if memory.has_symbols {
            // The total only bounds the function's size: each variable is a symbol of its own.
            self.place(|body| &mut body.objects.private, shape, count, alignment)?;
            let (size, space) = (self.context.layout.stride(shape) * count, self.cursor.address_space()?);
            return self.local_variable(Area { size: size.max(1), alignment }, space);
        }
        let written = if has_space { Some(self.cursor.address_space()?) } else { None };
        let space = written.unwrap_or(0);
        let width = self.context.layout.pointer_width(space);
        let Some(stack) = memory.stacks.iter().find(|stack| stack.space == written && stack.pointer_width == width)
        else {
            return Err(self.unsupported("an `alloca` outside private memory"));
        };
        let offset =
            self.place(|body| &mut body.objects.private, shape, count, alignment.max(stack.least_alignment))?;
        let address = if self.is_related() {
            self.stack_symbol(Area { size: self.context.layout.stride(shape) * count, alignment }, width)
        } else {
            self.based(stack.base, width, offset)?
        };
        Ok(Operand { shape: Shape::Pointer { space, width }, lanes: smallvec![address] })
    }

    /// Reads the name of a global variable, as a pointer into `space`.
    pub fn global_address(&mut self, space: u32, width: u32) -> Parsed<NodeId> {
        let written = self.cursor.advance();
        let (name, construct) = (unquote(written), format!("the address of `{written}`"));
        if self.is_related_unplaced() {
            let (variable, own) = self.cursor.named_variable(self.context, &name, 0)?;
            return if own == space && space != 0 {
                self.symbol(&variable, space)
            } else {
                Err(self.unsupported(construct))
            };
        }
        self.note_unmodelled(construct.clone());
        let global = self.context.items.globals.get(&name).ok_or_else(|| self.unsupported(&construct))?;
        if global.is_variable() && global.space != space {
            return Err(self.invalid(format!("`{written}` is in address space {}", global.space)));
        }
        if self.context.platform.memory.has_loader
            && let Some(address) = self.late_address(&name, global, width)?
        {
            return Ok(address);
        }
        let offset = match self.placed.get(&name) {
            Some(offset) => *offset,
            None => {
                let offset = self.place_global(global)?.ok_or_else(|| self.unsupported(&construct))?;
                *self.placed.entry(name.clone()).or_insert(offset)
            }
        };
        if self.context.platform.memory.is_shared(space) {
            return Ok(self.number(Type::Int(width), offset.into()));
        }
        if !matches!(width, 32 | 64) {
            return Err(self.unsupported(construct));
        }
        let address = self.based("table_base", width, offset)?;
        if !global.has_unnamed_address {
            self.mark_copied(address, &name);
        }
        Ok(address)
    }

    /// The address of a variable that only the loader or the launch settles. `None` for any other symbol.
    fn late_address(&mut self, name: &str, global: &Global<'a>, width: u32) -> Parsed<Option<NodeId>> {
        let (context, is_shared) = (self.context, self.context.platform.memory.is_shared(global.space));
        let is_own = if is_shared { global.value.is_some() } else { global.kind == "constant" && global.is_final() };
        if is_own
            || !global.is_variable()
            || global.linkage == "extern_weak"
            || width != if is_shared { 32 } else { 64 }
        {
            return Ok(None);
        }
        let (variable, _) = self.cursor.named_variable(context, name, 0)?;
        if is_shared && variable.area.alignment > MAX_AREA_BYTES {
            return Ok(None);
        }
        if is_shared {
            self.objects.dynamic_alignment = self.objects.dynamic_alignment.max(variable.area.alignment);
            return (variable.area.size == 0).then(|| self.op("dynamic_local_base", &[])).transpose();
        }
        let objects = &mut self.objects;
        let offset = *self.placed.entry(name.to_string().into()).or_insert_with(|| {
            let offset = objects.table.place(8, 8);
            objects.table_bytes.resize(objects.table.size as usize, 0);
            objects.table_addresses.push((offset, variable));
            offset
        });
        let entry = self.based("table_base", 64, offset)?;
        self.loaded_address(entry).map(Some)
    }

    /// Whether the function's copy of the constant `name` is the only one, since nothing else can name it.
    pub fn has_only_copy(&self, name: &str) -> bool {
        let is_local = self.context.items.globals.get(name).is_some_and(|it| it.symbol().binding == Binding::Local);
        let own = self.mentions.get_or_init(|| self.cursor.mentions());
        // Its definition names it too.
        is_local && self.context.mentions(name) == own.get(name).map(|count| count + 1)
    }

    /// The offset of a variable in its area, if it is local or a constant.
    fn place_global(&mut self, global: &Global<'a>) -> Parsed<Option<u64>> {
        let context = self.context;
        let is_replaceable = context.flags.all.get("SemanticInterposition").is_some_and(|value| value != "0")
            && !global.is_dso_local
            && global.symbol().binding != Binding::Local;
        let is_usable =
            global.is_variable() && global.is_final() && global.refusal_alone().is_none() && !is_replaceable;
        let Some(value) = global.value.filter(|_| is_usable) else { return Ok(None) };
        let shape = context.outline.moved_to(global.shape).shape(context)?;
        let alignment = global.alignment.unwrap_or_else(|| context.layout.alignment(&shape));
        let mut initializer = context.outline.moved_to(value);
        if context.platform.memory.is_shared(global.space) && matches!(initializer.peek(), "undef" | "poison") {
            return self.place(|body| &mut body.objects.local, &shape, 1, alignment).map(Some);
        }
        let is_readable = context.platform.memory.space(global.space).is_some_and(|space| space.holds_copies);
        if global.kind != "constant" || !is_readable || context.layout.big_endian {
            return Ok(None);
        }
        let offset = self.place(|body| &mut body.objects.table, &shape, 1, alignment)?;
        let mut image = Image::new(std::mem::take(&mut self.objects.table_bytes), 0);
        image.bytes.resize(self.objects.table.size as usize, 0);
        let is_plain = initializer.initializer(context, &shape, &mut image, offset)?;
        self.objects.table_bytes = image.bytes;
        Ok(is_plain.then_some(offset))
    }
}
