//! The values of symbols that count a function's resources: expressions of numbers and other such symbols.
//!
//! Where a function of llvm-mc's depends on the chip, the value is the least that it can be.

use super::tokens::Token;
use super::tokens::Token::{Mark, Name, Number};
use rustc_hash::FxHashMap;

/// The fewest and the most scalar registers that a chip adds to the numbered ones.
const EXTRA_SCALARS: [i64; 2] = [0, 6];
/// How many parts one value may lead to. A circle runs out of these.
const FUEL: u32 = 512;

/// What each symbol is set to. `None` if it is set twice, since its value then depends on where it is read.
#[derive(Default)]
pub struct Values<'a>(FxHashMap<&'a str, Option<Vec<Token<'a>>>>);

impl<'a> Values<'a> {
    pub fn assign(&mut self, name: &'a str, value: Option<Vec<Token<'a>>>) {
        self.0.entry(name).and_modify(|known| *known = None).or_insert(value);
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    pub fn count(&self, name: &str) -> Option<u32> {
        self.evaluated(&[Name(name)])
    }

    pub fn evaluated(&self, tokens: &[Token<'_>]) -> Option<u32> {
        let least = EXTRA_SCALARS.map(|extra| Evaluation { values: self, fuel: FUEL, extra }.expression(tokens));
        u32::try_from(least.into_iter().min()??).ok()
    }
}

struct Evaluation<'v, 'a> {
    values: &'v Values<'a>,
    fuel: u32,
    /// The value of `extrasgprs`.
    extra: i64,
}

/// The positions of these marks outside parentheses, but not of a leading one.
fn marks(tokens: &[Token<'_>], wanted: &str) -> Vec<usize> {
    let mut depth = 0;
    let is_outer = |at: &usize| {
        depth += i32::from(tokens[*at] == Mark('(')) - i32::from(tokens[*at] == Mark(')'));
        let follows_operand = *at > 0 && !matches!(tokens[at - 1], Mark(mark) if mark != ')');
        depth == 0 && follows_operand && matches!(tokens[*at], Mark(mark) if wanted.contains(mark))
    };
    (0..tokens.len()).filter(is_outer).collect()
}

impl Evaluation<'_, '_> {
    fn expression(&mut self, tokens: &[Token<'_>]) -> Option<i64> {
        self.fuel = self.fuel.checked_sub(1)?;
        if let Some(at) = ["+-", "&|", "*/"].into_iter().find_map(|level| marks(tokens, level).pop()) {
            let (a, b) = (self.expression(&tokens[..at])?, self.expression(&tokens[at + 1..])?);
            return match tokens[at] {
                Mark('+') => a.checked_add(b),
                Mark('-') => a.checked_sub(b),
                Mark('&') => Some(a & b),
                Mark('|') => Some(a | b),
                Mark('*') => a.checked_mul(b),
                _ => a.checked_div(b),
            };
        }
        match tokens {
            [Number(number)] => i64::try_from(*number).ok(),
            [symbol] => self.expression(self.values.0.get(symbol.symbol()?)?.as_deref()?),
            [Mark('~'), rest @ ..] => Some(!self.expression(rest)?),
            [Mark('('), inner @ .., Mark(')')] => self.expression(inner),
            [Name(function), Mark('('), list @ .., Mark(')')] => self.function(function, list),
            _ => None,
        }
    }

    fn function(&mut self, name: &str, list: &[Token<'_>]) -> Option<i64> {
        let (mut start, mut args) = (0, Vec::new());
        for end in marks(list, ",").into_iter().chain([list.len()]) {
            args.push(self.expression(&list[start..end])?);
            start = end + 1;
        }
        match (name, &args[..]) {
            ("max", _) | ("totalnumvgprs", [_, _]) => args.into_iter().max(),
            ("or", _) => Some(args.into_iter().fold(0, |all, it| all | it)),
            ("alignto", &[value, unit]) if value >= 0 && unit > 0 => Some(value.checked_add(unit - 1)? / unit * unit),
            ("extrasgprs", _) => Some(self.extra),
            _ => None,
        }
    }
}
