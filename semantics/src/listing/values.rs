//! The values of symbols that count a function's resources: a number, another such symbol, or the `max` of some.

use super::tokens::Token;
use super::tokens::Token::{Mark, Name, Number};
use rustc_hash::FxHashMap;

/// How many symbols one value may lead to. A circle runs out of these.
const FUEL: u32 = 64;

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
        self.of_symbol(name, &mut { FUEL })
    }

    pub fn evaluated(&self, tokens: &[Token<'_>]) -> Option<u32> {
        self.of_tokens(tokens, &mut { FUEL })
    }

    fn of_symbol(&self, name: &str, fuel: &mut u32) -> Option<u32> {
        *fuel = fuel.checked_sub(1)?;
        self.of_tokens(self.0.get(name)?.as_deref()?, fuel)
    }

    fn of_tokens(&self, tokens: &[Token<'_>], fuel: &mut u32) -> Option<u32> {
        match tokens {
            [Name("max"), Mark('('), list @ .., Mark(')')] => {
                let mut operands = list.split(|token| *token == Mark(','));
                operands.try_fold(0, |most, operand| Some(self.of_operand(operand, fuel)?.max(most)))
            }
            operand => self.of_operand(operand, fuel),
        }
    }

    fn of_operand(&self, tokens: &[Token<'_>], fuel: &mut u32) -> Option<u32> {
        match tokens {
            [Number(number)] => u32::try_from(*number).ok(),
            [symbol] => self.of_symbol(symbol.symbol()?, fuel),
            _ => None,
        }
    }
}
