//! Reads attributes as [`Promises`] and [`ValuePromises`].

use crate::ir::attribute_lists::Written;
use crate::ir::attributes::ValueAttributes;
use crate::ir::blocks::opcode;
use crate::ir::context::Context;
use crate::ir::cursor::{Cursor, group_number, unquote};
use crate::ir::fault::Parsed;
use crate::ir::lexer::Kind;
use crate::ir::treatment::{OF_FUNCTIONS, Treatment, listed};
use crate::mode::Denormals;
use crate::promise::{Capture, Captures, Locations, Permission, Promises, ValuePromises};

const READ: Permission = Permission { reads: true, writes: false };
const WRITE: Permission = Permission { reads: false, writes: true };

/// The keywords of functions that [`Promises::keywords`] holds.
#[rustfmt::skip]
const KEYWORDS: [&str; 13] = [
    "nounwind", "willreturn", "noreturn", "nofree", "nosync", "norecurse", "nocallback", "mustprogress", "speculatable",
    "convergent", "nobuiltin", "builtin", "returns_twice",
];

fn permission(word: &str) -> Option<Permission> {
    Some(match word {
        "none" | "readnone" => Permission::NONE,
        "read" | "readonly" => READ,
        "write" | "writeonly" => WRITE,
        "readwrite" => Permission::default(),
        _ => return None,
    })
}

impl<'a> Cursor<'a> {
    /// The tokens from here up to `end`, with spaces between them.
    pub(super) fn text_until(&self, end: usize) -> String {
        (self.position..end).map(|position| self.moved_to(position).peek()).collect::<Vec<_>>().join(" ")
    }

    /// Reads a word and a colon, if they come next.
    fn location(&mut self) -> Option<String> {
        if self.kind() != Kind::Label && !self.ahead(1).at(":") {
            return None;
        }
        let word = unquote(self.advance()).into_owned();
        self.eat(":");
        Some(word)
    }

    /// The attributes of a parameter, an argument or a result.
    pub(super) fn value_promises(&mut self, context: &Context<'a>) -> Parsed<(ValuePromises, ValueAttributes)> {
        let (mut promises, mut common) = (ValuePromises::default(), ValueAttributes::default());
        loop {
            let start = self.clone();
            if !self.value_attribute(&mut common)? {
                break;
            }
            start.value_promise(self.position, context, &mut promises)?;
        }
        let ValueAttributes { noundef, nonnull, noalias, returned, alignment, excluded_classes, .. } = common;
        let (ranges, alignment) = (common.range.iter().cloned().collect(), alignment.or(promises.alignment));
        Ok((
            ValuePromises { noundef, nonnull, noalias, returned, alignment, excluded_classes, ranges, ..promises },
            common,
        ))
    }

    /// Adds what the attribute from here to `end` says beyond [`ValueAttributes`].
    fn value_promise(&self, end: usize, context: &Context<'a>, into: &mut ValuePromises) -> Parsed<()> {
        let (mut inside, has_brackets) = (self.ahead(2), self.position + 1 < end);
        match self.peek() {
            "noundef" | "nonnull" | "noalias" | "returned" | "align" | "range" | "nofpclass" | "immarg" | "noext" => {}
            "dereferenceable" => into.dereferenceable = inside.number()?,
            "dereferenceable_or_null" => into.dereferenceable_or_null = inside.number()?,
            word if let Some(allowed) = permission(word) => into.access = into.access.and(allowed),
            "nocapture" => (into.captures, into.captures_in_result) = (Captures::NONE, Captures::NONE),
            "captures" => (into.captures, into.captures_in_result) = inside.captures()?,
            "writable" => into.writable = true,
            "dead_on_return" => into.dead_on_return = Some(if has_brackets { inside.number()? } else { u64::MAX }),
            "initializes" => into.initializes = inside.intervals()?,
            word @ ("zeroext" | "signext" | "inreg" | "nest" | "swiftself" | "swiftasync") => {
                into.passing.insert(word.to_string());
            }
            word @ ("byval" | "byref" | "sret") if has_brackets => {
                let shape = inside.shape(context)?;
                let size = context.layout.stride(&shape);
                into.passing.insert(format!("{word}({size})"));
                if word == "byval" {
                    into.by_value = Some(size);
                    into.copied_type = Some(shape.to_string());
                } else {
                    into.dereferenceable = into.dereferenceable.max(size);
                }
                if word == "sret" {
                    (into.writable, into.alignment) = (true, Some(context.layout.alignment(&shape)));
                }
            }
            word @ ("byval" | "byref" | "sret" | "inalloca" | "preallocated" | "swifterror" | "alignstack") => {
                return Err(self.ahead(1).unsupported(format!("the attribute `{word}`")));
            }
            _ => _ = into.others.insert(self.text_until(end)),
        }
        Ok(())
    }

    /// Inside `captures(...)`: what may be captured anywhere, and what in the result.
    fn captures(&mut self) -> Parsed<(Captures, Captures)> {
        let (mut anywhere, mut in_result) = (Captures::NONE, None);
        while self.kind() != Kind::Close {
            if self.location().is_some() {
                in_result = Some(Captures::NONE);
            }
            let captures = in_result.as_mut().unwrap_or(&mut anywhere);
            match self.peek() {
                "none" => {}
                "address" => captures.address = Capture::Whole,
                "address_is_null" => captures.address = captures.address.max(Capture::Part),
                "provenance" => captures.provenance = Capture::Whole,
                "read_provenance" => captures.provenance = captures.provenance.max(Capture::Part),
                _ => return Err(self.expected("a part of a pointer, such as `address`")),
            }
            self.pass();
            self.eat(",");
        }
        Ok((anywhere, in_result.unwrap_or(anywhere)))
    }

    /// Inside `initializes(...)`.
    fn intervals(&mut self) -> Parsed<Vec<(i64, i64)>> {
        let mut intervals = Vec::new();
        while self.eat("(") {
            let mut ends = [0; 2];
            for (end, after) in ends.iter_mut().zip([",", ")"]) {
                *end = i64::try_from(self.integer()?).map_err(|_| self.malformed("this offset is too large"))?;
                self.expect(after)?;
            }
            intervals.push((ends[0], ends[1]));
            self.eat(",");
        }
        Ok(intervals)
    }

    /// Inside `memory(...)`. A location that has no field makes the answer `None`.
    fn locations(&mut self) -> Parsed<Option<Locations>> {
        let mut locations = Locations::all(Permission::NONE);
        while self.kind() != Kind::Close {
            let location = self.location();
            let allowed = permission(self.peek()).ok_or_else(|| self.expected("an access kind, such as `read`"))?;
            match location.as_deref() {
                None => locations = Locations::all(allowed),
                Some("argmem") => locations.arguments = allowed,
                Some("inaccessiblemem") => locations.inaccessible = allowed,
                Some("errnomem") => locations.errno = allowed,
                // They are inaccessible memory too, so denying them along with that says nothing new.
                Some("target_mem0" | "target_mem1") if allowed == locations.inaccessible => {}
                Some(_) => return Ok(None),
            }
            self.pass();
            self.eat(",");
        }
        Ok(Some(locations))
    }

    /// Inside `denormal_fpenv(...)`: the modes of all types, and of `float`.
    pub(super) fn denormal_modes(&mut self) -> Option<(Denormals, Denormals)> {
        let (mut all, mut single) = (Denormals::KEPT, None);
        while self.kind() != Kind::Close {
            let location = self.location();
            let output = self.advance();
            let input = if self.eat("|") { self.advance() } else { output };
            let older = format!("{output},{input}").replace("preserve", "preserve-").replace("positive", "positive-");
            match location.as_deref() {
                None => all = Denormals::from_attribute(&older)?,
                Some("float") => single = Some(Denormals::from_attribute(&older)?),
                Some(_) => return None,
            }
            self.eat(",");
        }
        Some((all, single.unwrap_or(all)))
    }

    pub(super) fn at_function_attribute(&self) -> bool {
        let word = self.peek();
        match self.kind() {
            Kind::Hash => !word.starts_with("#dbg_"),
            Kind::Word => opcode(word).is_none() && listed(OF_FUNCTIONS, word).is_some(),
            kind => kind == Kind::Text,
        }
    }

    /// Reads one attribute of a function, or the name of a group, and gives where each attribute starts.
    pub(super) fn function_attribute(&mut self, context: &Context<'a>) -> Parsed<Vec<Cursor<'a>>> {
        let start = self.clone();
        Written::default().read(self)?;
        if start.kind() != Kind::Hash {
            return Ok(vec![start]);
        }
        let Some(group) = context.items.attribute_groups.get(group_number(start.peek())) else { return Ok(Vec::new()) };
        let (mut cursor, mut starts) = (context.outline.moved_to(*group + 1), Vec::new());
        while cursor.kind() != Kind::Close {
            starts.push(cursor.clone());
            cursor.attribute()?;
        }
        Ok(starts)
    }
}

/// Adds what the attributes at `starts` promise.
pub fn add_function_promises(starts: &[Cursor<'_>], into: &mut Promises) -> Parsed<()> {
    let mut has_memory = false;
    for start in starts {
        let (mut end, mut inside) = (start.clone(), start.ahead(2));
        let attribute = end.attribute()?;
        let (text, none) = (start.text_until(end.position), Locations::all(Permission::NONE));
        let any = Permission::default();
        let allowed = match start.peek() {
            "memory" if has_memory => return Err(end.unsupported("a second `memory` attribute")),
            "memory" => {
                has_memory = true;
                inside.locations()?.ok_or_else(|| end.unsupported(format!("the attribute `{text}`")))?
            }
            word if let Some(allowed) = permission(word) => Locations::all(allowed),
            "argmemonly" => Locations { arguments: any, ..none },
            "inaccessiblememonly" => Locations { inaccessible: any, ..none },
            "inaccessiblemem_or_argmemonly" => Locations { arguments: any, inaccessible: any, ..none },
            _ => Locations::default(),
        };
        into.memory = into.memory.and(allowed);
        match start.peek() {
            word if KEYWORDS.contains(&word) => _ = into.keywords.insert(word.to_string()),
            "allockind" => into.allocation_kind = unquote(inside.peek()).split(',').map(String::from).collect(),
            "allocsize" => {
                into.allocation_size = vec![inside.number()? as usize];
                if inside.eat(",") {
                    into.allocation_size.push(inside.number()? as usize);
                }
            }
            _ if attribute.name.starts_with("no-builtin") => _ = into.keywords.insert("nobuiltin".to_string()),
            _ => {}
        }
        let treatment = match attribute.is_string {
            true if start.vocabulary.is_idle(&attribute.name, &attribute.value) => Treatment::Harmless,
            true if attribute.name.starts_with("no-builtin-") => Treatment::Harmless,
            true => start.vocabulary.string_of_function(&attribute.name),
            false => listed(OF_FUNCTIONS, &attribute.name).unwrap_or(Treatment::Refused),
        };
        if matches!(treatment, Treatment::Promise | Treatment::Refused)
            && !KEYWORDS.contains(&start.peek())
            && !start.at("denormal_fpenv")
        {
            into.others.insert(text);
        }
    }
    Ok(())
}
