//! The top level of a PTX module: its dialect, variables, functions and debugging sections.
//!
//! Whatever is not known here refuses the whole file. A function's body is only found, by its braces; it is read when
//! that function is asked for, so that what one function has does not refuse another.

use super::declaration::{Scalar, Variable, alignment};
use super::dialect::Dialect;
use super::lexer::{Cursor, Kind, Token, float, refusal};
use crate::code::Unsupported;
use crate::target::Target;
use rustc_hash::{FxHashMap, FxHashSet};
use truelow_core::variable::StateSpace;

/// The directives that tune a kernel's launch, with the most numbers that each takes.
#[rustfmt::skip]
const TUNING: [(&str, usize); 9] = [
    (".maxntid", 3), (".reqntid", 3), (".reqnctapercluster", 3), (".maxnreg", 1), (".minnctapersm", 1),
    (".maxnctapersm", 1), (".maxclusterrank", 1), (".explicitcluster", 0), (".blocksareclusters", 0),
];

#[derive(Clone)]
pub struct Header<'a> {
    pub line: u32,
    /// Its directive, or nothing.
    pub linkage: &'a str,
    pub is_kernel: bool,
    pub never_returns: bool,
    pub result: Option<Variable<'a>>,
    pub parameters: Vec<Variable<'a>>,
    /// A parameter or the result is a register or a handle.
    pub has_other_passing: bool,
    /// For each parameter that says what it points to: its name, the state space if it names one, and the alignment.
    pub pointees: Vec<(&'a str, Option<StateSpace>, u64)>,
    /// What it says of its launch, without the dots.
    pub tuning: Vec<(&'static str, Vec<u64>)>,
    /// The position of the `{` of its body.
    pub body: Option<usize>,
}

/// An element of an initializer: a number or a displaced address, of which the bits under `mask` count.
pub struct Element<'a> {
    pub symbol: Option<&'a str>,
    pub is_generic: bool,
    pub addend: u64,
    pub mask: u64,
}

/// A variable of the module.
pub struct Global<'a> {
    pub variable: Variable<'a>,
    pub space: StateSpace,
    pub elements: Vec<Element<'a>>,
}

pub struct Module<'a> {
    pub dialect: Dialect,
    pub functions: FxHashMap<&'a str, Header<'a>>,
    pub globals: Vec<Global<'a>>,
    /// The names of those, and of textures and the like.
    variables: FxHashSet<&'a str>,
    aliases: FxHashSet<&'a str>,
    files: FxHashSet<u64>,
    has_debug_info: bool,
}

/// Reads `.pragma`'s strings. The one that is known changes no result.
pub fn pragma(cursor: &mut Cursor<'_, '_>) -> Result<(), Unsupported> {
    for text in cursor.list(Cursor::string)? {
        if text != "nounroll" {
            return cursor.refuse(format!("the pragma `{text}`"));
        }
    }
    cursor.expect(";")
}

/// Reads a number, or an address with a displacement, perhaps under a mask of one byte.
fn initial_element<'a>(cursor: &mut Cursor<'_, 'a>) -> Result<Element<'a>, Unsupported> {
    let mut element = Element { symbol: None, is_generic: false, addend: 0, mask: u64::MAX };
    let is_masked = cursor.peek().kind == Kind::Number && cursor.ahead(1).text == "(";
    if is_masked {
        element.mask = cursor.number(u64::MAX)?;
        cursor.expect("(")?;
    }
    if let Some((bits, _)) = float(cursor.peek().text) {
        element.addend = bits;
        cursor.advance();
    } else {
        let mut has_number = true;
        if cursor.peek().text != "-" && cursor.peek().kind != Kind::Number {
            element.symbol = Some(cursor.identifier()?);
            element.is_generic = element.symbol == Some("generic") && cursor.eat("(");
            if element.is_generic {
                element.symbol = Some(cursor.identifier()?);
                cursor.expect(")")?;
            }
            has_number = cursor.eat("+") || cursor.peek().text == "-";
        }
        if has_number {
            let is_negative = cursor.eat("-");
            let size = cursor.number(u64::MAX)?;
            element.addend = if is_negative { size.wrapping_neg() } else { size };
        }
    }
    if is_masked {
        cursor.expect(")")?;
    }
    Ok(element)
}

fn initializer<'a>(cursor: &mut Cursor<'_, 'a>, variable: &Variable<'_>) -> Result<Vec<Element<'a>>, Unsupported> {
    let Some(length) = variable.length else { return Ok(vec![initial_element(cursor)?]) };
    cursor.expect("{")?;
    let elements = if cursor.peek().text == "}" { Vec::new() } else { cursor.list(initial_element)? };
    if length != 0 && elements.len() as u64 > length {
        return cursor.refuse("an initializer that is longer than its array");
    }
    cursor.expect("}")?;
    Ok(elements)
}

fn is_opaque_type(token: Token<'_>) -> bool {
    matches!(token.text, ".texref" | ".samplerref" | ".surfref")
}

impl<'a> Header<'a> {
    fn parameter(&mut self, cursor: &mut Cursor<'_, 'a>) -> Result<Variable<'a>, Unsupported> {
        if cursor.eat(".reg") {
            self.has_other_passing = true;
            return Variable::read(cursor);
        }
        cursor.expect(".param")?;
        let own_alignment = alignment(cursor)?;
        let is_handle = is_opaque_type(cursor.peek());
        let element = if is_handle { Scalar::HANDLE } else { Scalar::read(cursor)? };
        if !is_handle && !cursor.eat(".ptr") {
            return Variable::read_name(cursor, element, own_alignment);
        }
        let named = cursor.peek();
        let space = StateSpace::ALL.into_iter().find(|it| named.text.strip_prefix('.') == Some(it.name()));
        self.has_other_passing |= is_opaque_type(named);
        if space.is_some() || is_opaque_type(named) {
            cursor.advance();
        }
        // The manual's default.
        let pointee_alignment = alignment(cursor)?.unwrap_or(4);
        let variable = Variable::read_name(cursor, element, own_alignment)?;
        self.pointees.push((variable.name, space, pointee_alignment));
        Ok(variable)
    }

    /// Reads a list of parameters, if it is there.
    fn parameters(&mut self, cursor: &mut Cursor<'_, 'a>) -> Result<Vec<Variable<'a>>, Unsupported> {
        if !cursor.eat("(") || cursor.eat(")") {
            return Ok(Vec::new());
        }
        let parameters = cursor.list(|cursor| self.parameter(cursor))?;
        cursor.expect(")")?;
        Ok(parameters)
    }

    fn tuning(&mut self, cursor: &mut Cursor<'_, 'a>) -> Result<(), Unsupported> {
        while let Some((name, most)) = TUNING.into_iter().find(|(name, _)| cursor.eat(name)) {
            let numbers = if most > 0 { cursor.list(|cursor| cursor.number(u32::MAX.into()))? } else { Vec::new() };
            if numbers.len() > most {
                return cursor.refuse(format!("`{name}` with more than {most} numbers"));
            }
            self.tuning.push((&name[1..], numbers));
        }
        Ok(())
    }

    /// Reads a function from its `.func` or `.entry`, and gives its name too.
    fn read(cursor: &mut Cursor<'_, 'a>, linkage: &'a str) -> Result<(&'a str, Self), Unsupported> {
        let keyword = cursor.advance();
        let mut header = Self {
            line: keyword.line,
            linkage,
            is_kernel: keyword.text == ".entry",
            never_returns: false,
            result: None,
            parameters: Vec::new(),
            has_other_passing: false,
            pointees: Vec::new(),
            tuning: Vec::new(),
            body: None,
        };
        if !header.is_kernel && cursor.eat("(") {
            header.result = Some(header.parameter(cursor)?);
            cursor.expect(")")?;
        }
        let name = cursor.identifier()?;
        header.parameters = header.parameters(cursor)?;
        if header.is_kernel {
            header.tuning(cursor)?;
        } else if header.result.is_none() {
            header.never_returns = cursor.eat(".noreturn");
        }
        if cursor.eat(";") {
            return Ok((name, header));
        }
        if linkage == ".extern" {
            return cursor.refuse("a body for a function that is `.extern`");
        }
        header.body = Some(cursor.position);
        cursor.skip_block()?;
        Ok((name, header))
    }

    fn is_like(&self, other: &Self) -> bool {
        let traits =
            |it: &Self| (it.linkage, it.is_kernel, it.never_returns, it.has_other_passing, it.parameters.len());
        let mut pairs = self.result.iter().chain(&self.parameters).zip(other.result.iter().chain(&other.parameters));
        traits(self) == traits(other)
            && self.result.is_some() == other.result.is_some()
            && pairs.all(|(own, other)| own.is_like(other))
    }
}

impl<'a> Module<'a> {
    pub fn read(tokens: &[Token<'a>], chip: &Target) -> Result<Self, Unsupported> {
        let cursor = &mut Cursor { tokens, position: 0 };
        let mut module = Self {
            dialect: Dialect::read(cursor, chip)?,
            functions: FxHashMap::default(),
            globals: Vec::new(),
            variables: FxHashSet::default(),
            aliases: FxHashSet::default(),
            files: FxHashSet::default(),
            has_debug_info: false,
        };
        while cursor.peek().kind != Kind::End {
            module.item(cursor)?;
        }
        if module.dialect.is_debug && !module.has_debug_info {
            return cursor.refuse("the target option `debug` without the section `.debug_info`");
        }
        let is_missing = |(name, header): &(&&str, &Header<'_>)| {
            header.body.is_none() && header.linkage != ".extern" && !module.aliases.contains(*name)
        };
        match module.functions.iter().filter(is_missing).min_by_key(|(_, header)| header.line) {
            Some((name, header)) => refusal(header.line, format!("`{name}`, which is neither defined nor `.extern`,")),
            None => Ok(module),
        }
    }

    pub fn variable_numbers(&self) -> FxHashMap<String, usize> {
        self.globals.iter().enumerate().map(|(number, it)| (it.variable.name.to_string(), number)).collect()
    }

    fn item(&mut self, cursor: &mut Cursor<'_, 'a>) -> Result<(), Unsupported> {
        let linkage = [".visible", ".weak", ".extern", ".common"].into_iter().find(|it| cursor.eat(it)).unwrap_or("");
        match (linkage, cursor.peek().text) {
            (_, ".func" | ".entry") if linkage != ".common" => self.function(cursor, linkage),
            (_, ".global") | (".visible" | ".weak" | ".extern" | "", ".const" | ".shared") => {
                self.variable(cursor, linkage)
            }
            ("", _) if cursor.eat(".pragma") => pragma(cursor),
            ("", _) if cursor.eat(".alias") => self.alias(cursor),
            ("", _) if cursor.eat(".file") => self.file(cursor),
            ("", _) if cursor.eat(".section") => self.section(cursor),
            _ => cursor.expected("a function, a variable or a known directive"),
        }
    }

    fn function(&mut self, cursor: &mut Cursor<'_, 'a>, linkage: &'a str) -> Result<(), Unsupported> {
        let (name, header) = Header::read(cursor, linkage)?;
        let clashes = |earlier: &Header<'a>| earlier.body.is_some() || !earlier.is_like(&header);
        let is_taken = self.variables.contains(name) || self.aliases.contains(name);
        if is_taken || self.functions.get(name).is_some_and(clashes) {
            return refusal(header.line, format!("a second meaning of `{name}`"));
        }
        self.functions.insert(name, header);
        Ok(())
    }

    fn variable(&mut self, cursor: &mut Cursor<'_, 'a>, linkage: &str) -> Result<(), Unsupported> {
        let space = cursor.advance();
        if cursor.eat(".attribute") {
            ["(", ".managed", ")"].into_iter().try_for_each(|text| cursor.expect(text))?;
        }
        let name = if is_opaque_type(cursor.peek()) {
            cursor.advance();
            let name = cursor.identifier()?;
            if cursor.eat("=") {
                cursor.skip_block()?;
            }
            name
        } else {
            let (variable, mut elements) = (Variable::read(cursor)?, Vec::new());
            if space.text != ".shared" && linkage != ".extern" && cursor.eat("=") {
                elements = initializer(cursor, &variable)?;
            } else if variable.length == Some(0) && linkage != ".extern" {
                return cursor.refuse("an array without a length");
            }
            let space =
                StateSpace::ALL.into_iter().find(|it| it.name() == &space.text[1..]).unwrap_or(StateSpace::Global);
            self.globals.push(Global { variable: variable.clone(), space, elements });
            variable.name
        };
        if !self.variables.insert(name) || self.functions.contains_key(name) {
            return refusal(space.line, format!("a second meaning of `{name}`"));
        }
        cursor.expect(";")
    }

    fn alias(&mut self, cursor: &mut Cursor<'_, 'a>) -> Result<(), Unsupported> {
        let alias = cursor.identifier()?;
        cursor.expect(",")?;
        let original = cursor.identifier()?;
        let has_body = |name| self.functions.get(name).map(|header| header.body.is_some());
        if has_body(alias) != Some(false) || has_body(original) != Some(true) || !self.aliases.insert(alias) {
            return cursor.refuse("an alias that does not give a declared function the body of another");
        }
        cursor.expect(";")
    }

    fn file(&mut self, cursor: &mut Cursor<'_, 'a>) -> Result<(), Unsupported> {
        if !self.files.insert(cursor.number(i32::MAX as u64)?) {
            return cursor.refuse("a second `.file` of one number");
        }
        cursor.string()?;
        if cursor.eat(",") {
            cursor.number(u64::MAX)?;
            cursor.expect(",")?;
            cursor.number(u64::MAX)?;
        }
        Ok(())
    }

    /// DWARF's data, which makes no code.
    fn section(&mut self, cursor: &mut Cursor<'_, 'a>) -> Result<(), Unsupported> {
        if !cursor.peek().text.starts_with(".debug_") {
            return cursor.expected("a section of DWARF");
        }
        self.has_debug_info |= cursor.advance().text == ".debug_info";
        cursor.expect("{")?;
        while !cursor.eat("}") {
            if [".b8", ".b16", ".b32", ".b64"].into_iter().any(|it| cursor.eat(it)) {
                cursor.list(section_datum)?;
            } else {
                cursor.identifier()?;
                cursor.expect(":")?;
            }
        }
        Ok(())
    }
}

/// Reads a sum of numbers, labels and names of sections.
fn section_datum(cursor: &mut Cursor<'_, '_>) -> Result<(), Unsupported> {
    cursor.eat("-");
    loop {
        match cursor.peek() {
            Token { kind: Kind::Number, .. } => _ = cursor.number(u64::MAX)?,
            Token { text, .. } if text.starts_with(".debug_") => _ = cursor.advance(),
            _ => _ = cursor.identifier()?,
        }
        if !cursor.eat("+") && !cursor.eat("-") {
            return Ok(());
        }
    }
}
