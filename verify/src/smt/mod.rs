//! Writes terms as SMT-LIB over bit-vectors and floats.
//!
//! A term is defined in each view that its users need: as a truth value, as bits, or as a float. A chain of float
//! operations therefore never passes through bits. Every name is made here, so no user's text reaches a solver.

pub mod axioms;
mod floats;
pub mod narrow;
pub mod soft;

use crate::solver::{Logic, Script};
use rustc_hash::FxHashSet;
use truelow_core::bits::Bits;
use truelow_core::term::{Node, Prim, Term, Terms};
use truelow_core::types::FloatFormat;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum View {
    Truth,
    Bits,
    Float(FloatFormat),
}

/// A script, and the variable or call behind each value that it asks for.
pub struct Encoded {
    pub script: Script,
    pub unknowns: Vec<Term>,
}

struct Encoder<'a> {
    terms: &'a Terms,
    requested: FxHashSet<(Term, View)>,
    pending: Vec<(Term, View)>,
    /// Each command, after the term that it is about and its place among that term's commands.
    commands: Vec<(Term, u8, String)>,
    unknowns: Vec<Term>,
    logic: Logic,
}

/// The script that is satisfiable exactly when all of `assertions` can be true. They must have been through
/// [`axioms::axiomatise`].
pub fn encode(terms: &Terms, assertions: &[Term]) -> Encoded {
    let (requested, pending, commands, unknowns) = Default::default();
    let mut encoder = Encoder { terms, requested, pending, commands, unknowns, logic: Logic::Bits };
    let mut claims: Vec<String> = assertions.iter().map(|term| encoder.name(*term, View::Truth)).collect();
    while let Some((term, view)) = encoder.pending.pop() {
        encoder.define(term, view);
    }
    encoder.unknowns.sort();
    claims.extend(encoder.congruences());
    encoder.commands.sort();
    let definitions = encoder.commands.into_iter().map(|(_, _, command)| command);
    let commands = definitions.chain(claims.iter().map(|claim| format!("(assert {claim})"))).collect();
    let wanted = encoder.unknowns.iter().map(|term| (format!("b{}", term.index()), terms.width(*term))).collect();
    Encoded { script: Script { logic: encoder.logic, commands, wanted }, unknowns: encoder.unknowns }
}

fn literal(bits: &Bits) -> String {
    format!("(_ bv{} {})", bits.unsigned(), bits.width())
}

fn number(width: u32, value: u128) -> String {
    literal(&Bits::new(width, value))
}

fn slice(value: &str, low: u32, width: u32) -> String {
    format!("((_ extract {} {low}) {value})", low + width - 1)
}

/// The number of set bits among `count` of `value` from `low` up, and the width of that number.
fn popcount(value: &str, low: u32, count: u32) -> (String, u32) {
    if count == 1 {
        return (slice(value, low, 1), 1);
    }
    let width = count.ilog2() + 1;
    let [lower, upper] = [(low, count / 2), (low + count / 2, count - count / 2)].map(|(low, count)| {
        let (sum, sum_width) = popcount(value, low, count);
        format!("((_ zero_extend {}) {sum})", width - sum_width)
    });
    (format!("(bvadd {lower} {upper})"), width)
}

/// How many zeros come before the first one, counted from the top or from the bottom, by halving. `skipped` zeros
/// are known already, and `count` bits after them hold a one.
fn zeros(value: &str, width: u32, from_top: bool, skipped: u32, count: u32) -> String {
    if count == 1 {
        return number(width, skipped.into());
    }
    let half = count / 2;
    let near = slice(value, if from_top { width - skipped - half } else { skipped }, half);
    let (far_count, near_count) =
        (zeros(value, width, from_top, skipped + half, count - half), zeros(value, width, from_top, skipped, half));
    format!("(ite (= {near} {}) {far_count} {near_count})", number(half, 0))
}

impl Encoder<'_> {
    fn name(&mut self, term: Term, view: View) -> String {
        if self.requested.insert((term, view)) {
            self.pending.push((term, view));
        }
        match view {
            View::Truth => format!("t{}", term.index()),
            View::Bits => format!("b{}", term.index()),
            View::Float(format) => format!("f{}_{}", term.index(), format.exponent_bits()),
        }
    }

    fn bits(&mut self, term: Term) -> String {
        self.name(term, View::Bits)
    }

    fn truth(&mut self, term: Term) -> String {
        self.name(term, View::Truth)
    }

    fn define(&mut self, term: Term, view: View) {
        let (name, width) = (self.name(term, view), self.terms.width(term));
        let sort = match view {
            View::Truth => "Bool".to_string(),
            View::Bits => format!("(_ BitVec {width})"),
            View::Float(format) => self.float_sort(format),
        };
        let direct = match (self.terms.node(term), view) {
            (Node::Const(bits), View::Bits) => Some(literal(bits)),
            (Node::Var { .. } | Node::Call(..), View::Bits) => {
                self.terms.node(term).operands().iter().for_each(|arg| _ = self.bits(*arg));
                self.unknowns.push(term);
                return self.commands.push((term, 0, format!("(declare-const {name} {sort})")));
            }
            (Node::Prim(Prim::Float(op, format), args), _) => match (view, op.result_format(*format)) {
                (View::Bits, Some(result)) if !op.keeps_nan_bits() => {
                    let constraint = self.bits_of_float(term, result);
                    self.commands.push((term, 1, format!("(declare-const {name} {sort})")));
                    return self.commands.push((term, 2, format!("(assert {constraint})")));
                }
                _ => self.float_prim(*op, *format, args, view),
            },
            (Node::Prim(prim, args), _) => self.prim(*prim, args, view),
            _ => None,
        };
        let (place, body) = match (direct, view) {
            (Some(body), _) => (0, body),
            (None, View::Bits) => (3, format!("(ite {} #b1 #b0)", self.truth(term))),
            (None, View::Truth) => (3, format!("(= {} #b1)", self.bits(term))),
            (None, View::Float(format)) => (3, format!("({} {})", floats::to_fp(format), self.bits(term))),
        };
        self.commands.push((term, place, format!("(define-fun {name} () {sort} {body})")));
    }

    /// The primitive in `view`, unless that is made from another view of the same term.
    fn prim(&mut self, prim: Prim, args: &[Term], view: View) -> Option<String> {
        let width = self.terms.width(args[0]);
        let (function, operand_view) = match (prim, view) {
            (Prim::Ite, _) => {
                let (condition, then, otherwise) =
                    (self.truth(args[0]), self.name(args[1], view), self.name(args[2], view));
                return Some(format!("(ite {condition} {then} {otherwise})"));
            }
            (Prim::Not, View::Truth) => ("not", view),
            (Prim::And, View::Truth) => ("and", view),
            (Prim::Or, View::Truth) => ("or", view),
            (Prim::Xor, View::Truth) => ("xor", view),
            (Prim::Eq, View::Truth) => ("=", if width == 1 { view } else { View::Bits }),
            (Prim::Ult, View::Truth) => ("bvult", View::Bits),
            (Prim::Slt, View::Truth) => ("bvslt", View::Bits),
            (_, View::Truth | View::Float(_)) | (Prim::Eq | Prim::Ult | Prim::Slt | Prim::Float(..), _) => return None,
            (Prim::Not, _) => ("bvnot", view),
            (Prim::And, _) => ("bvand", view),
            (Prim::Or, _) => ("bvor", view),
            (Prim::Xor, _) => ("bvxor", view),
            (Prim::Add, _) => ("bvadd", view),
            (Prim::Sub, _) => ("bvsub", view),
            (Prim::Mul, _) => ("bvmul", view),
            (Prim::UDiv, _) => ("bvudiv", view),
            (Prim::URem, _) => ("bvurem", view),
            (Prim::Shl, _) => ("bvshl", view),
            (Prim::LShr, _) => ("bvlshr", view),
            (Prim::AShr, _) => ("bvashr", view),
            (Prim::Concat, _) => ("concat", view),
            (Prim::Extract { low, width }, _) => return Some(slice(&self.bits(args[0]), low, width)),
            (Prim::SignExtend { width: wider }, _) => {
                return Some(format!("((_ sign_extend {}) {})", wider - width, self.bits(args[0])));
            }
            (Prim::Root, _) => unreachable!("`axiomatise` has replaced it"),
            (Prim::Popcount, _) => {
                let (sum, sum_width) = popcount(&self.bits(args[0]), 0, width);
                return Some(format!("((_ zero_extend {}) {sum})", width - sum_width));
            }
            (Prim::LeadingZeros | Prim::TrailingZeros, _) => {
                let value = self.bits(args[0]);
                let count = zeros(&value, width, prim == Prim::LeadingZeros, 0, width);
                return Some(format!("(ite (= {value} {}) {} {count})", number(width, 0), number(width, width.into())));
            }
        };
        let operands: Vec<String> = args.iter().map(|arg| self.name(*arg, operand_view)).collect();
        Some(format!("({function} {})", operands.join(" ")))
    }

    /// Calls of one opaque function on equal arguments are equal.
    fn congruences(&mut self) -> Vec<String> {
        let mut claims = Vec::new();
        let calls: Vec<_> = (self.unknowns.iter())
            .filter_map(|term| {
                if let Node::Call(function, args) = self.terms.node(*term) {
                    Some((*term, function, args))
                } else {
                    None
                }
            })
            .collect();
        for (index, (call, function, args)) in calls.iter().enumerate() {
            for (other, _, other_args) in calls[..index].iter().filter(|(_, other, _)| other == function) {
                let mut equal = |a: Term, b: Term| format!("(= {} {})", self.bits(a), self.bits(b));
                let same: Vec<String> = args.iter().zip(*other_args).map(|(a, b)| equal(*a, *b)).collect();
                claims.push(format!("(=> (and true true {}) {})", same.join(" "), equal(*call, *other)));
            }
        }
        claims
    }
}
