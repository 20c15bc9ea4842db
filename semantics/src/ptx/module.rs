//! Reads a PTX file, as truelow or llc writes it, into variables and functions.
//!
//! Nothing is checked that ptxas checks. An instruction is given its meaning only when it runs.

use super::statement::{Atom, Class, Register, Statement};
use rustc_hash::FxHashMap;
use truelow_core::function::Area;
use truelow_core::variable::StateSpace;

#[derive(Default)]
pub struct Module<'a> {
    pub variables: Vec<Declaration<'a>>,
    pub functions: FxHashMap<&'a str, Routine<'a>>,
}

pub struct Declaration<'a> {
    pub name: &'a str,
    /// `None` for a parameter.
    pub space: Option<StateSpace>,
    pub area: Area,
    pub element_bytes: usize,
    /// Numbers, and addresses such as `generic(table)+4`.
    pub elements: Vec<&'a str>,
}

#[derive(Default)]
pub struct Routine<'a> {
    pub parameters: Vec<Declaration<'a>>,
    pub result: Option<Declaration<'a>>,
    /// Its local variables, and the parameters of the calls that it makes.
    pub variables: Vec<Declaration<'a>>,
    pub statements: Vec<Statement<'a>>,
    pub labels: FxHashMap<&'a str, usize>,
    /// The names of registers, each with its class and the depth of its scope. One such as `%f<7>` is a range.
    named: Vec<(&'a str, Class, usize)>,
    /// The number of each named register, by its declaration's count and its name.
    numbers: FxHashMap<(usize, &'a str), u32>,
    scopes: usize,
}

/// Numbers from here on are those of named registers.
const FIRST_NAMED: u32 = 1 << 31;

fn declaration(text: &str) -> Option<Declaration<'_>> {
    let (head, value) = text.split_once('=').unwrap_or((text, ""));
    let words: Vec<&str> = head.split_whitespace().collect();
    let (name, length) = words.last()?.split_once('[').unwrap_or((words.last()?, "1"));
    let element_bytes = words
        .iter()
        .find_map(|word| word.strip_prefix('.')?.strip_prefix(['b', 'u', 's', 'f'])?.parse::<usize>().ok())?
        / 8;
    let alignment = words.windows(2).find(|pair| pair[0] == ".align").and_then(|pair| pair[1].parse().ok());
    let size = length.trim_end_matches(']').parse().unwrap_or(0u64).checked_mul(element_bytes as u64)?;
    Some(Declaration {
        name,
        space: StateSpace::ALL
            .into_iter()
            .find(|space| words.iter().any(|word| word.strip_prefix('.') == Some(space.name()))),
        area: Area { size, alignment: alignment.unwrap_or(element_bytes as u64).max(1) },
        element_bytes,
        elements: value.split(['{', '}', ',']).map(str::trim).filter(|element| !element.is_empty()).collect(),
    })
}

impl<'a> Routine<'a> {
    /// Reads `(result) name(parameters)`.
    fn header(text: &'a str) -> Option<(&'a str, Self)> {
        let (result, rest) = match text.trim_start().strip_prefix('(') {
            Some(rest) => rest.split_once(')').map(|(result, rest)| (declaration(result), rest))?,
            None => (None, text),
        };
        let (name, rest) = rest.split_once('(')?;
        let parameters = rest.split_once(')')?.0.split(',').filter_map(declaration).collect();
        Some((name.trim(), Self { parameters, result, ..Self::default() }))
    }

    /// The register that `text` names under a declaration other than the usual ones, which [`Atom::parse`] knows.
    fn declared(&mut self, text: &'a str) -> Option<Register> {
        let stem = text.trim_end_matches(|c: char| c.is_ascii_digit());
        let is_it = |name: &str| name == text || name.split_once('<').is_some_and(|(prefix, _)| prefix == stem);
        let position = self.named.iter().rposition(|(name, _, depth)| *depth <= self.scopes && is_it(name))?;
        let next = FIRST_NAMED + self.numbers.len() as u32;
        Some(Register { class: self.named[position].1, number: *self.numbers.entry((position, text)).or_insert(next) })
    }

    /// Reads what stands between two semicolons.
    fn add(&mut self, mut text: &'a str) {
        loop {
            text = text.trim_start();
            if let Some(rest) = text.strip_prefix(['{', '}']) {
                self.scopes = if text.starts_with('{') { self.scopes + 1 } else { self.scopes.saturating_sub(1) };
                self.named
                    .iter_mut()
                    .filter(|(.., depth)| *depth > self.scopes)
                    .for_each(|(.., depth)| *depth = usize::MAX);
                text = rest;
                continue;
            }
            // These directives end with their line.
            if [".loc", ".file"]
                .iter()
                .any(|word| text.strip_prefix(word).is_some_and(|it| it.starts_with([' ', '\t'])))
            {
                text = text.split_once('\n').map_or("", |(_, rest)| rest);
                continue;
            }
            let is_label =
                |(label, _): &(&str, &str)| label.chars().all(|c| c.is_ascii_alphanumeric() || "_$".contains(c));
            let Some((label, rest)) = text.split_once(':').filter(is_label) else { break };
            self.labels.insert(label, self.statements.len());
            text = rest;
        }
        if let Some(registers) = text.strip_prefix(".reg") {
            let mut words = registers.split([' ', '\t', ',']).filter(|word| !word.is_empty());
            let bits = words.next().and_then(|ty| ty.get(2..)?.parse().ok()).unwrap_or(1);
            let class = Class::ALL.into_iter().find(|class| class.bits() == bits).unwrap_or(Class::B32);
            let is_usual =
                |name: &str| self.scopes <= 1 && name.split_once('<').is_some_and(|(it, _)| it == class.prefix());
            self.named.extend(words.filter(|name| !is_usual(name)).map(|name| (name, class, self.scopes)));
        } else if [".local", ".param", ".shared", ".pragma"].iter().any(|word| text.starts_with(word)) {
            self.variables.extend(declaration(text));
        } else if !text.is_empty() {
            let statement =
                Statement::parse_with(text, |word| self.declared(word).map_or(Atom::parse(word), Atom::Register));
            self.statements.push(statement);
        }
    }
}

/// `text` with each comment blanked, which [`Module::read`] needs.
pub fn without_comments(text: &str) -> String {
    text.lines().flat_map(|line| [line.split_once("//").map_or(line, |(code, _)| code), "\n"]).collect()
}

impl<'a> Module<'a> {
    pub fn read(text: &'a str) -> Result<Self, String> {
        let mut module = Self::default();
        let mut rest = text.split_once(".address_size 64").ok_or("the file has no `.address_size 64`")?.1;
        while let Some(end) = rest.find([';', '{', '=']) {
            let kind = [".func", ".entry"].into_iter().find_map(|keyword| rest[..end].split_once(keyword));
            let (Some((_, header)), b'{') = (kind, rest.as_bytes()[end]) else {
                let (item, after) = rest.split_once(';').ok_or("a declaration does not end")?;
                module.variables.extend(declaration(item).filter(|_| kind.is_none()));
                rest = after;
                continue;
            };
            let (name, mut routine) = Routine::header(header).ok_or("a function's header cannot be read")?;
            let mut depth = 0;
            let closes = |c: char| {
                depth += i32::from(c == '{') - i32::from(c == '}');
                depth == 0
            };
            let (body, after) = rest[end..].split_once(closes).ok_or("a function does not end")?;
            body.split(';').for_each(|item| routine.add(item));
            module.functions.insert(name, routine);
            rest = after;
        }
        Ok(module)
    }
}
