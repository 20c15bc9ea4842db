//! Polynomial form, for wide multiplies.
//!
//! Each term becomes an integer polynomial that equals it modulo 2^width. Its unknowns are never negative: 32-bit
//! limbs of the terms that are not arithmetic, and the quotients of divisions by powers of two. An equation holds if
//! its sides differ by a multiple of 2^width, which either shows in the coefficients or is a question in linear
//! arithmetic once each product is taken as an unknown of its own. Hypotheses are not used.

use super::polynomial::{Monomial, Polynomial, rational, smt_number};
use crate::solver::{Answer, Logic, Script, SolverError, Solvers};
use num_rational::BigRational;
use num_traits::Zero;
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;
use std::time::Instant;
use truelow_core::float::two_to;
use truelow_core::term::{Node, Prim, Term, Terms};

const LIMB_BITS: u32 = 32;

#[derive(Default)]
struct Form {
    /// The greatest value of each unknown.
    limits: Vec<BigRational>,
    /// `floor(rest / 2^k)` for each rest and k.
    quotients: FxHashMap<(Polynomial, u32), u32>,
    modular: FxHashMap<Term, Polynomial>,
}

fn power(exponent: u32) -> BigRational {
    two_to(exponent as i32)
}

impl Form {
    fn unknown(&mut self, limit: BigRational) -> u32 {
        self.limits.push(limit);
        self.limits.len() as u32 - 1
    }

    fn limit(&self, monomial: &Monomial) -> BigRational {
        monomial.iter().map(|unknown| &self.limits[*unknown as usize]).product()
    }

    /// `floor(value / 2^bits)`: the multiples of 2^bits in the coefficients, and an unknown for what is left.
    fn floor(&mut self, value: &Polynomial, bits: u32) -> Polynomial {
        let divisor = power(bits);
        let whole: Polynomial =
            value.parts().map(|(monomial, factor)| (monomial.clone(), (factor / &divisor).floor())).collect();
        let rest = value.minus(&whole.scaled(&divisor));
        let greatest: BigRational = rest.parts().map(|(monomial, factor)| factor * self.limit(monomial)).sum();
        let limit = (greatest / &divisor).floor();
        if limit.is_zero() {
            return whole;
        }
        let known = self.quotients.get(&(rest.clone(), bits)).copied();
        let quotient = known.unwrap_or_else(|| self.unknown(limit));
        self.quotients.insert((rest, bits), quotient);
        whole.plus(&Polynomial::unknown(quotient))
    }

    /// The unsigned value of a term that has been translated.
    fn exact(&mut self, terms: &Terms, term: Term) -> Polynomial {
        let (value, width) = (self.modular[&term].clone(), terms.width(term));
        value.minus(&self.floor(&value, width).scaled(&power(width)))
    }

    fn translate(&mut self, terms: &Terms, term: Term) -> Option<Polynomial> {
        let (prim, args) = match terms.node(term) {
            Node::Const(bits) => return Some(Polynomial::constant(rational(bits.signed()))),
            Node::Prim(prim, args) => (*prim, args),
            _ => return None,
        };
        let (a, b) = (self.modular[&args[0]].clone(), self.modular[&args[args.len() - 1]].clone());
        let width = terms.width(args[0]);
        match prim {
            Prim::Add => Some(a.plus(&b)),
            Prim::Sub => Some(a.minus(&b)),
            Prim::Mul => a.times(&b),
            Prim::Not => Some(Polynomial::constant(rational(-1)).minus(&a)),
            Prim::Extract { low, .. } => Some(self.floor(&a, low)),
            Prim::Concat => Some(a.scaled(&power(terms.width(args[1]))).plus(&self.exact(terms, args[1]))),
            Prim::SignExtend { .. } => {
                let value = self.exact(terms, args[0]);
                Some(value.minus(&self.floor(&value, width - 1).scaled(&power(width))))
            }
            Prim::Ult => {
                let difference = self.exact(terms, args[0]).minus(&self.exact(terms, args[1]));
                Some(self.floor(&difference, width).scaled(&rational(-1)))
            }
            Prim::Ite => Some(b.plus(&self.exact(terms, args[0]).times(&self.modular[&args[1]].minus(&b))?)),
            // A mask of all zeros or all ones is a factor.
            Prim::And => [(args[0], b), (args[1], a)].into_iter().find_map(|(mask, other)| match terms.as_prim(mask) {
                Some((Prim::SignExtend { .. }, &[bit])) if terms.width(bit) == 1 => {
                    self.exact(terms, bit).times(&other)
                }
                _ => None,
            }),
            _ => None,
        }
    }

    /// An unknown value, in parts that end at each multiple of the limb size and at each of `cuts`.
    fn limbs(&mut self, width: u32, mut cuts: BTreeSet<u32>) -> Polynomial {
        cuts.extend((0..width).step_by(LIMB_BITS as usize).chain([width]));
        cuts.iter().zip(cuts.iter().skip(1)).fold(Polynomial::default(), |sum, (low, end)| {
            let limb = self.unknown(power(end - low) - rational(1));
            sum.plus(&Polynomial::unknown(limb).scaled(&power(*low)))
        })
    }

    /// The script that is unsatisfiable if `difference` is always a multiple of 2^width.
    fn script(&self, difference: &Polynomial, width: u32) -> Script {
        let name =
            |monomial: &Monomial| monomial.iter().fold("m".to_string(), |name, unknown| format!("{name}_{unknown}"));
        let mut monomials = BTreeSet::new();
        let mut text = |polynomial: &Polynomial| {
            polynomial.smt(false, |monomial| {
                monomials.insert(monomial.clone());
                name(monomial)
            })
        };
        let modulus = smt_number(&power(width), false);
        let mut claims = vec![format!("(assert (< 0 (- {} (* {modulus} wraps)) {modulus}))", text(difference))];
        let mut quotients: Vec<_> = self.quotients.iter().collect();
        quotients.sort_by_key(|(_, quotient)| **quotient);
        for ((rest, bits), quotient) in quotients {
            let remainder = text(&rest.minus(&Polynomial::unknown(*quotient).scaled(&power(*bits))));
            claims.push(format!(
                "(assert (and (<= 0 {remainder}) (< {remainder} {})))",
                smt_number(&power(*bits), false)
            ));
        }
        let mut commands = vec!["(declare-const wraps Int)".to_string()];
        for monomial in &monomials {
            commands.push(format!("(declare-const {} Int)", name(monomial)));
            commands.push(format!("(assert (<= 0 {} {}))", name(monomial), smt_number(&self.limit(monomial), false)));
        }
        commands.extend(claims);
        Script { logic: Logic::Integers, commands, wanted: Vec::new() }
    }
}

/// Whether `goal` is an equation that this method can prove.
pub fn prove(terms: &Terms, goal: Term, solvers: &Solvers, deadline: Instant) -> Result<bool, SolverError> {
    let Some((Prim::Eq, &[left, right])) = terms.as_prim(goal) else { return Ok(false) };
    let mut form = Form::default();
    let reachable = terms.reachable(&[left, right]);
    // Where each term is sliced, by its users or theirs. A limb that ends there needs no quotient.
    let mut cuts: FxHashMap<Term, BTreeSet<u32>> = FxHashMap::default();
    for term in reachable.iter().rev() {
        match terms.as_prim(*term) {
            Some((Prim::SignExtend { .. }, &[narrow])) => {
                _ = cuts.entry(narrow).or_default().insert(terms.width(narrow) - 1)
            }
            Some((Prim::Extract { low, width }, &[whole])) => {
                let own = cuts.get(term).cloned().unwrap_or_default();
                cuts.entry(whole).or_default().extend(own.into_iter().chain([0, width]).map(|cut| low + cut));
            }
            _ => {}
        }
    }
    for term in reachable {
        if Instant::now() > deadline {
            return Ok(false);
        }
        let polynomial = form
            .translate(terms, term)
            .unwrap_or_else(|| form.limbs(terms.width(term), cuts.remove(&term).unwrap_or_default()));
        form.modular.insert(term, polynomial);
    }
    let (difference, modulus) = (form.modular[&left].minus(&form.modular[&right]), power(terms.width(left)));
    let nearest_zero = |factor: &BigRational| factor - (factor / &modulus).round() * &modulus;
    let difference: Polynomial =
        difference.parts().map(|(monomial, factor)| (monomial.clone(), nearest_zero(factor))).collect();
    if difference.parts().all(|(_, factor)| factor.is_zero()) {
        return Ok(true);
    }
    Ok(solvers.solve(form.script(&difference, terms.width(left)), deadline)? == Answer::Unsat)
}
