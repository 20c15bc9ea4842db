//! The constraints of one path, the comparison that forks it, and the unknowns that stand for floors, quotients,
//! roots, roundings and reciprocals. Each constraint on a new unknown is true of the value that it stands for.

use super::Stop;
use super::number::Number;
use crate::prove::polynomial::{Polynomial, rational};
use crate::solver::{Answer, Logic, Script, Solvers};
use num_rational::BigRational;
use num_traits::{Signed, Zero};
use rustc_hash::FxHashMap;
use std::time::{Duration, Instant};
use truelow_core::float::two_to;
use truelow_core::types::FloatFormat;

const QUESTION_LIMIT: Duration = Duration::from_secs(2);

/// Asks the solver, and remembers its answers: a path is replayed from its start, and must fork the same way again.
pub struct Oracle<'s> {
    solvers: &'s Solvers,
    deadline: Instant,
    answers: FxHashMap<String, bool>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Definition {
    Floor(Polynomial, BigRational),
    Quotient(Polynomial, Polynomial),
    Rounding(Polynomial, FloatFormat),
    Root(Polynomial),
}

pub struct Path<'p, 's> {
    oracle: &'p mut Oracle<'s>,
    /// The side taken at each fork.
    decisions: &'p mut Vec<bool>,
    forks: usize,
    unknowns: u32,
    constraints: Vec<String>,
    is_negative: FxHashMap<Polynomial, bool>,
    defined: FxHashMap<Definition, Number>,
    /// The unknowns for floors and quotients.
    integers: Vec<Polynomial>,
    /// For the unknown of each rounding: the number that it rounds, which is not negative, and the format.
    roundings: FxHashMap<Polynomial, (Polynomial, FloatFormat)>,
}

/// `polynomial relation 0` in SMT-LIB.
fn compare(relation: &str, polynomial: &Polynomial) -> String {
    let factors = |monomial: &crate::prove::polynomial::Monomial| {
        monomial.iter().map(|unknown| format!("x{unknown}")).collect::<Vec<_>>().join(" ")
    };
    format!("({relation} {} 0.0)", polynomial.smt(true, factors))
}

impl<'s> Oracle<'s> {
    pub fn new(solvers: &'s Solvers, deadline: Instant) -> Self {
        Self { solvers, deadline, answers: FxHashMap::default() }
    }
}

impl<'p, 's> Path<'p, 's> {
    pub fn new(oracle: &'p mut Oracle<'s>, decisions: &'p mut Vec<bool>) -> Self {
        let (constraints, is_negative, defined, integers, roundings) = Default::default();
        Self { oracle, decisions, forks: 0, unknowns: 0, constraints, is_negative, defined, integers, roundings }
    }

    /// Whether `constraint` may hold on this path. No answer counts as yes.
    fn allows(&mut self, constraint: &str) -> Result<bool, Stop> {
        if Instant::now() > self.oracle.deadline {
            return Err(Stop::OutOfTime);
        }
        let claim = format!("(assert (and true {} {constraint}))", self.constraints.join(" "));
        if let Some(answer) = self.oracle.answers.get(&claim) {
            return Ok(*answer);
        }
        let declarations = (0..self.unknowns).map(|unknown| format!("(declare-const x{unknown} Real)"));
        let script =
            Script { logic: Logic::Reals, commands: declarations.chain([claim.clone()]).collect(), wanted: Vec::new() };
        let deadline = self.oracle.deadline.min(Instant::now() + QUESTION_LIMIT);
        let answer = self.oracle.solvers.solve(script, deadline).map_err(Stop::Solver)? != Answer::Unsat;
        self.oracle.answers.insert(claim, answer);
        Ok(answer)
    }

    fn assume_at_most(&mut self, smaller: &Polynomial, larger: &Polynomial) {
        self.constraints.push(compare("<=", &smaller.minus(larger)));
    }

    /// Takes both sides in turn.
    pub fn fork(&mut self) -> bool {
        if self.forks == self.decisions.len() {
            self.decisions.push(true);
        }
        self.forks += 1;
        self.decisions[self.forks - 1]
    }

    pub fn less(&mut self, x: &Number, y: &Number) -> Result<bool, Stop> {
        let Number { polynomial, least, greatest, is_integer, .. } = x.minus(y);
        if greatest.is_negative() || !least.is_negative() {
            return Ok(greatest.is_negative());
        }
        if let Some(known) = self.is_negative.get(&polynomial) {
            return Ok(*known);
        }
        let below =
            if is_integer { compare("<=", &polynomial.shifted(rational(1))) } else { compare("<", &polynomial) };
        let not_below = compare(">=", &polynomial);
        let is_below = if !self.allows(&below)? {
            // Integrality may be all that rules the other side out, so the solver has to be told.
            if is_integer && self.allows(&compare("<", &polynomial))? {
                self.constraints.push(not_below);
            }
            false
        } else if !self.allows(&not_below)? {
            self.constraints.extend(is_integer.then_some(below));
            true
        } else {
            let side = self.fork();
            self.constraints.push(if side { below } else { not_below });
            side
        };
        self.is_negative.insert(polynomial, is_below);
        Ok(is_below)
    }

    pub fn equal(&mut self, x: &Number, y: &Number) -> Result<bool, Stop> {
        Ok(!self.less(x, y)? && !self.less(y, x)?)
    }

    fn unknown(&mut self, least: BigRational, greatest: BigRational, is_integer: bool, gap: BigRational) -> Number {
        self.unknowns += 1;
        Number::new(Polynomial::unknown(self.unknowns - 1), least, greatest, is_integer, gap)
    }

    /// Any integer in this range.
    pub fn integer(&mut self, least: BigRational, greatest: BigRational) -> Number {
        let number = self.unknown(least.clone(), greatest.clone(), true, rational(1));
        self.assume_at_most(&Polynomial::constant(least), &number.polynomial);
        self.assume_at_most(&number.polynomial, &Polynomial::constant(greatest));
        number
    }

    fn define(
        &mut self,
        definition: Definition,
        make: impl FnOnce(&mut Self) -> Result<Number, Stop>,
    ) -> Result<Number, Stop> {
        if let Some(known) = self.defined.get(&definition) {
            return Ok(known.clone());
        }
        let number = make(self)?;
        self.defined.insert(definition, number.clone());
        Ok(number)
    }

    /// `f(x)` for an `f` with `f(-x) = -f(x)`, which then sees no negative number.
    pub fn odd(
        &mut self,
        x: &Number,
        f: impl FnOnce(&mut Self, Number) -> Result<Number, Stop>,
    ) -> Result<Number, Stop> {
        let is_negative = self.less(x, &Number::integer(0))?;
        let size = if is_negative { x.negated() } else { x.clone() };
        let result = f(self, size.within(&rational(0), &size.greatest))?;
        Ok(if is_negative { result.negated() } else { result })
    }

    /// `floor(x / divisor)` for a positive whole divisor.
    pub fn floor(&mut self, x: &Number, divisor: BigRational) -> Result<Number, Stop> {
        let (least, greatest) = ((&x.least / &divisor).floor(), (&x.greatest / &divisor).floor());
        if least == greatest {
            return Ok(Number::constant(least));
        }
        if x.is_integer && divisor == rational(1) {
            return Ok(x.clone());
        }
        self.define(Definition::Floor(x.polynomial.clone(), divisor.clone()), |path| {
            let floor = path.unknown(least.clone(), greatest, true, rational(1));
            let multiple = floor.polynomial.scaled(&divisor);
            path.assume_at_most(&multiple, &x.polynomial);
            let over = x.polynomial.minus(&multiple).shifted(-divisor);
            path.constraints.push(if x.is_integer {
                compare("<=", &over.shifted(rational(1)))
            } else {
                compare("<", &over)
            });
            path.assume_at_most(&Polynomial::constant(least), &floor.polynomial);
            path.integers.push(floor.polynomial.clone());
            Ok(floor)
        })
    }

    /// `floor(x / y)` for integers with `x >= 0` and `y > 0`.
    pub fn quotient(&mut self, x: &Number, y: &Number) -> Result<Number, Stop> {
        self.define(Definition::Quotient(x.polynomial.clone(), y.polynomial.clone()), |path| {
            let quotient = path.unknown(rational(0), x.greatest.clone(), true, rational(1));
            let multiple = quotient.times(y)?.polynomial;
            path.assume_at_most(&multiple, &x.polynomial);
            path.assume_at_most(&x.polynomial.shifted(rational(1)), &multiple.plus(&y.polynomial));
            path.assume_at_most(&Polynomial::default(), &quotient.polynomial);
            path.integers.push(quotient.polynomial.clone());
            Ok(quotient)
        })
    }

    /// `x` rounded to nearest. Unsupported unless overflow and underflow are ruled out.
    pub fn round(&mut self, x: &Number, format: FloatFormat) -> Result<Number, Stop> {
        let exact = Number::constant(two_to(format.fraction_bits() as i32 + 1));
        if x.is_integer && !self.less(x, &exact.negated())? && !self.less(&exact, x)? {
            return Ok(x.within(&-&exact.least, &exact.least));
        }
        if x.greatest_magnitude() > two_to(format.max_exponent()) || x.gap < two_to(format.min_exponent()) {
            return Err(Stop::Unsupported);
        }
        let (down, up) = (rational(1) - exact.least.recip(), rational(1) + exact.least.recip());
        self.odd(x, |path, x| {
            path.define(Definition::Rounding(x.polynomial.clone(), format), |path| {
                let rounded = path.unknown(&x.least * &down, &x.greatest * &up, x.is_integer, &x.gap * &down);
                path.assume_at_most(&x.polynomial.scaled(&down), &rounded.polynomial);
                path.assume_at_most(&rounded.polynomial, &x.polynomial.scaled(&up));
                path.roundings.insert(rounded.polynomial.clone(), (x.polynomial.clone(), format));
                Ok(rounded.representable(format))
            })
        })
    }

    /// `x < y` for two floats. Rounding reaches a power of two only from half a step below it.
    pub fn float_less(&mut self, x: &Number, y: &Number) -> Result<bool, Stop> {
        let is_power =
            |value: &BigRational| [value.numer(), value.denom()].iter().all(|it| it.magnitude().count_ones() == 1);
        if let Some((exact, format)) = self.roundings.get(&x.polynomial).cloned()
            && let Some(power) = y.polynomial.as_constant().filter(|value| value.is_positive() && is_power(value))
        {
            let midpoint = &power * (rational(1) - two_to(-(format.fraction_bits() as i32) - 2));
            if !self.allows(&compare(">=", &exact.shifted(-midpoint)))? {
                return Ok(true);
            }
        }
        self.less(x, y)
    }

    /// `x / y` over the reals. Unsupported unless both are positive.
    pub fn ratio(&mut self, x: &Number, y: &Number) -> Result<Number, Stop> {
        if !x.least.is_positive() || !y.least.is_positive() {
            return Err(Stop::Unsupported);
        }
        let least = &x.least / &y.greatest;
        let ratio = self.unknown(least.clone(), &x.greatest / &y.least, false, least);
        self.constraints.push(compare("=", &ratio.times(y)?.polynomial.minus(&x.polynomial)));
        Ok(ratio)
    }

    /// A number within `ulps` of `1 / x`, for an `x` that is not zero. Unsupported unless `1 / x` is normal.
    pub fn reciprocal(&mut self, x: &Number, format: FloatFormat, ulps: u32) -> Result<Number, Stop> {
        let error = rational(ulps) * two_to(-(format.fraction_bits() as i32));
        let (down, up) = (rational(1) - &error, rational(1) + &error);
        if x.gap.is_zero() || x.greatest_magnitude().is_zero() || !down.is_positive() {
            return Err(Stop::Unsupported);
        }
        if x.greatest_magnitude() > two_to(-format.min_exponent()) {
            return Err(Stop::Unsupported);
        }
        let gap = &down / x.greatest_magnitude();
        self.odd(x, |path, x| {
            let reciprocal = path.unknown(rational(0), &up / &x.gap, false, gap);
            let product = reciprocal.times(&x)?.polynomial;
            path.assume_at_most(&Polynomial::constant(down), &product);
            path.assume_at_most(&product, &Polynomial::constant(up));
            Ok(reciprocal.representable(format))
        })
    }

    /// The floor of the square root of an integer. Unsupported if that may be negative.
    pub fn whole_root(&mut self, x: &Number) -> Result<Number, Stop> {
        if !x.is_integer || x.least.is_negative() {
            return Err(Stop::Unsupported);
        }
        self.define(Definition::Root(x.polynomial.clone()), |path| {
            let root = path.unknown(rational(0), rational(x.greatest.to_integer().sqrt()), true, rational(1));
            let next = root.plus(&Number::integer(1));
            path.assume_at_most(&root.times(&root)?.polynomial, &x.polynomial);
            path.assume_at_most(&x.polynomial.shifted(rational(1)), &next.times(&next)?.polynomial);
            path.assume_at_most(&Polynomial::default(), &root.polynomial);
            path.integers.push(root.polynomial.clone());
            Ok(root)
        })
    }

    /// A float within a factor of two of `1 / sqrt(x)`, known only by its range. Unsupported unless `x` is at least 1.
    pub fn about_reciprocal_root(&mut self, x: &Number, format: FloatFormat) -> Result<Number, Stop> {
        if self.less(x, &Number::integer(1))? || x.greatest < rational(1) {
            return Err(Stop::Unsupported);
        }
        let least = rational(2 * (x.greatest.to_integer().sqrt() + 1)).recip();
        Ok(self.unknown(least.clone(), rational(2), false, least).representable(format))
    }

    /// A number within `ulps` of `1 / sqrt(x)`. Unsupported unless `x` is at least 1 and that is normal.
    pub fn reciprocal_root(&mut self, x: &Number, format: FloatFormat, ulps: u32) -> Result<Number, Stop> {
        let (error, root) =
            (rational(ulps) * two_to(-(format.fraction_bits() as i32)), self.about_reciprocal_root(x, format)?);
        if error > two_to(-1) || root.least < two_to(format.min_exponent()) {
            return Err(Stop::Unsupported);
        }
        let [down, up] = [rational(1) - &error, rational(1) + &error].map(|it| Polynomial::constant(&it * &it));
        let product = root.times(&root)?.times(x)?.polynomial;
        self.assume_at_most(&down, &product);
        self.assume_at_most(&product, &up);
        self.assume_at_most(&Polynomial::default(), &root.polynomial);
        Ok(root)
    }

    /// The last resort on a path with a false goal: the difference of two floors or quotients is an integer.
    pub fn is_impossible(&mut self) -> Result<bool, Stop> {
        let integers = self.integers.clone();
        for (index, later) in integers.iter().enumerate().rev() {
            'pairs: for earlier in integers[..index].iter().rev() {
                let difference = later.minus(earlier);
                let near = (-3..=3).map(|value| compare("=", &difference.shifted(rational(-value))));
                let tails =
                    [compare("<=", &difference.shifted(rational(4))), compare(">=", &difference.shifted(rational(-4)))];
                for case in near.chain(tails) {
                    if self.allows(&case)? {
                        continue 'pairs;
                    }
                }
                return Ok(true);
            }
        }
        Ok(false)
    }
}
