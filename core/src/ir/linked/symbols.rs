//! What code must know of each symbol of a module, from its declaration or definition.

use crate::dag::{Node, NodeId, NodeKind};
use crate::effect::EffectKind;
use crate::function::{Area, Binding, Visibility};
use crate::ir::attribute_lists::Written;
use crate::ir::body::Body;
use crate::ir::context::{Context, Purpose};
use crate::ir::cursor::{Cursor, unquote};
use crate::ir::fault::Parsed;
use crate::ir::globals::{Global, binding};
use crate::ir::initializers::Image;
use crate::ir::lexer::Kind;
use crate::ir::outline::name_of;
use crate::ir::treatment::{OF_VALUES, listed};
use crate::linked::{PRIVATE_PREFIX, Reference, ThreadModel};
use crate::types::Type;
use rustc_hash::FxHashMap;

use std::sync::Arc;

/// The most bytes of a constant that is known by its contents.
const LARGEST_MATCHED: u64 = 1 << 16;

/// A leading \01 tells LLVM not to mangle the rest.
fn unmangled(name: &str) -> String {
    name.strip_prefix('\u{1}').unwrap_or(name).to_string()
}

/// Whether a backend may put its own knowledge in the place of a call.
fn is_library_name(name: &str) -> bool {
    name.starts_with("__") || ["mem", "str", "stp", "bc", "bzero", "sqrt"].iter().any(|start| name.starts_with(start))
}

/// Whether the result or a parameter of the declaration at `cursor` has an attribute other than `noundef`.
fn has_value_attributes(cursor: &Cursor<'_>) -> bool {
    let (mut cursor, mut is_named, mut depth) = (cursor.clone(), false, 0);
    while cursor.kind() != Kind::End {
        match cursor.kind() {
            Kind::Global => is_named = true,
            Kind::Open => depth += 1,
            Kind::Close if is_named && depth == 1 => break,
            Kind::Close => depth -= 1,
            Kind::Word if !cursor.at("noundef") && listed(OF_VALUES, cursor.peek()).is_some() => return true,
            _ => {}
        }
        cursor.pass();
    }
    false
}

impl<'a> Context<'a> {
    fn functions(&self) -> &FxHashMap<String, usize> {
        self.symbols.functions.get_or_init(|| {
            let definitions = self.items.definitions.iter().map(|(position, _)| position);
            let named = |position: &usize| {
                Some((unquote(name_of(&self.outline.moved_to(*position)).ok()?.peek()).into_owned(), *position))
            };
            self.items.declarations.iter().chain(definitions).filter_map(named).collect()
        })
    }

    pub fn is_named(&self, name: &str) -> bool {
        self.functions().contains_key(name) || self.items.globals.contains_key(name)
    }

    /// The symbol that the token at `at` names.
    pub fn reference(&self, at: &Cursor<'a>) -> Parsed<Arc<Reference>> {
        let name = unquote(at.peek());
        let global = self.items.globals.get(&name);
        if global.is_none() && !self.functions().contains_key(&name[..]) {
            return Err(at.malformed(format!("`{}` is not declared", at.peek())));
        }
        if let Some(construct) = global.and_then(|global| global.refusal.as_ref()) {
            return Err(at.ahead(1).unsupported(format!("`{}`, a variable with {construct},", at.peek())));
        }
        self.named_reference(&name)
    }

    /// The module's own symbol of this name, or else a library's function.
    pub fn named_reference(&self, name: &str) -> Parsed<Arc<Reference>> {
        if let Some(known) = self.symbols.references.borrow().get(name) {
            return Ok(known.clone());
        }
        let reference = Arc::new(match (self.items.globals.get(name), self.functions().get(name)) {
            (Some(global), _) => self.of_global(name, global),
            (None, Some(position)) => self.of_function(name, self.outline.moved_to(*position))?,
            (None, None) => Reference::external(name),
        });
        self.symbols.references.borrow_mut().insert(name.to_string(), reference.clone());
        Ok(reference)
    }

    fn is_executable(&self) -> bool {
        let level = |flag: &str| self.flags.all.get(flag).is_some_and(|level| level != "0");
        level("PIE Level") || !level("PIC Level")
    }

    fn of_global(&self, name: &str, global: &Global<'a>) -> Reference {
        let is_local = global.symbol().binding == Binding::Local;
        let is_nameless = global.is_variable() && (global.linkage == "private" || is_local && name.starts_with('.'));
        let is_optional = global.linkage == "extern_weak";
        // A linker lets no shared library count on the address of a symbol that it exports.
        let is_executable = self.is_executable();
        let is_bound = is_local || global.is_dso_local && is_executable || global.visibility != Visibility::Default;
        let thread_model = global.thread_model.map(|model| match model {
            "initialexec" | "localexec" => ThreadModel::Static,
            _ if is_executable => ThreadModel::Static,
            _ => ThreadModel::Dynamic,
        });
        let is_related = self.purpose == Purpose::Relation;
        Reference {
            name: match is_related {
                true => self.as_llc_names(name, global.linkage == "private"),
                false if is_nameless => format!("{PRIVATE_PREFIX}{}", global.shape),
                false => unmangled(name),
            },
            has_promises: global.kind != "global" || is_optional,
            area: (is_related && global.is_variable()).then(|| self.area_of(global)).flatten(),
            contents: (is_related && is_nameless).then(|| self.contents_of(global)).flatten(),
            is_near: is_bound && !is_optional && global.kind != "ifunc",
            is_defined: global.symbol().binding != Binding::Elsewhere,
            is_optional,
            visibility: global.visibility,
            thread_model,
            ..Reference::default()
        }
    }

    fn as_llc_names(&self, name: &str, is_private: bool) -> String {
        if is_private && !name.starts_with('\u{1}') { format!(".L{name}") } else { unmangled(name) }
    }

    fn area_of(&self, global: &Global<'a>) -> Option<Area> {
        let shape = self.outline.moved_to(global.shape).shape(self).ok()?;
        let alignment = global.alignment.unwrap_or_else(|| self.layout.alignment(&shape));
        Some(Area { size: self.layout.stride(&shape), alignment })
    }

    fn contents_of(&self, global: &Global<'a>) -> Option<Vec<u8>> {
        let is_fixed = global.kind == "constant" && !global.is_externally_initialized && global.thread_model.is_none();
        let size = self.area_of(global).filter(|_| is_fixed && global.has_unnamed_address)?.size;
        let mut initializer = self.outline.moved_to(global.value.filter(|_| (1..=LARGEST_MATCHED).contains(&size))?);
        let shape = self.outline.moved_to(global.shape).shape(self).ok()?;
        let mut image = Image::new(vec![0; size as usize], 0);
        let is_read = initializer.initializer(self, &shape, &mut image, 0).ok()?;
        (is_read && image.addresses.is_empty()).then_some(image.bytes)
    }

    fn of_function(&self, name: &str, mut cursor: Cursor<'a>) -> Parsed<Reference> {
        let is_declaration = cursor.advance() == "declare";
        let mut end = cursor.clone();
        let mut reference = Reference { name: unmangled(name), is_defined: !is_declaration, ..Reference::default() };
        reference.has_promises = !is_declaration || is_library_name(name) || has_value_attributes(&cursor);
        while cursor.kind() != Kind::Global {
            match cursor.peek() {
                "private" if self.purpose == Purpose::Relation => {
                    reference.name = self.as_llc_names(name, true);
                    reference.is_near = true;
                }
                "hidden" => reference.visibility = Visibility::Hidden,
                "protected" => reference.visibility = Visibility::Protected,
                "extern_weak" => reference.is_optional = true,
                "available_externally" => reference.is_defined = false,
                // The address of another file's function is the loader's to give, whatever the declaration hopes.
                "dso_local" => reference.is_near |= !is_declaration && self.is_executable(),
                word => reference.is_near |= binding(word) == Binding::Local,
            }
            cursor.skip();
        }
        reference.is_near |= reference.visibility != Visibility::Default && !reference.is_optional;
        if is_declaration {
            end.skip_declaration()?;
            cursor.skip();
            cursor.skip();
            let mut written = Written::default();
            while cursor.position < end.position {
                if cursor.kind() == Kind::Hash || matches!(cursor.peek(), "returns_twice" | "cold") {
                    written.read(&mut cursor)?;
                } else {
                    reference.has_promises |= cursor.kind() == Kind::Word && !cursor.peek().ends_with("unnamed_addr");
                    cursor.skip();
                }
            }
            let attributes = written.understood(self)?;
            reference.returns_twice = attributes.all.get("returns_twice").is_some();
            reference.is_cold = attributes.all.get("cold").is_some();
            reference.has_promises |= attributes.describe_callee();
        }
        Ok(reference)
    }

    /// What stands for a block's address. It is not null, and `indirectbr` is all that may use it otherwise.
    pub fn block_number(&self, function: &str, label: &str) -> u32 {
        let mut blocks = self.symbols.blocks.borrow_mut();
        let numbers = blocks.entry(function.to_string()).or_default();
        let next = numbers.len() as u32 + 1;
        *numbers.entry(label.to_string()).or_insert(next)
    }
}

impl Body<'_> {
    /// The address of a symbol; of a thread-local one, that of the running thread's copy.
    pub fn address_of(&mut self, reference: &Arc<Reference>) -> NodeId {
        let references = &mut self.linker.linked.references;
        let number = *self.linker.numbers.entry(Arc::as_ptr(reference)).or_insert_with(|| {
            references.push(reference.clone());
            references.len() - 1
        });
        let address = self.add(Node { kind: NodeKind::Reference(number), ty: Type::I64 });
        if reference.thread_model.is_none() {
            return address;
        }
        self.effect(EffectKind::Intrinsic("threadlocal.address".to_string()), &[address], &[Type::I64])[0]
    }
}
