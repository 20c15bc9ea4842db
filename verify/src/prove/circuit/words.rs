//! The primitives as circuits. A word is its bits, the lowest first.

use super::gates::Gates;
use batsat::Lit;
use truelow_core::bits::Bits;
use truelow_core::float::FloatOp;
use truelow_core::term::Prim;
use truelow_core::types::FloatFormat;

pub type Word = Vec<Lit>;

/// What the bits of a float say of it.
struct Class {
    is_zero: Lit,
    is_subnormal: Lit,
    is_infinite: Lit,
    is_nan: Lit,
}

fn bits_of(value: &Bits) -> impl Iterator<Item = bool> {
    let bytes = value.bytes();
    (0..value.width() as usize).map(move |at| bytes[at / 8] >> (at % 8) & 1 == 1)
}

fn inverted(word: &[Lit]) -> Word {
    word.iter().map(|bit| !*bit).collect()
}

fn with_top(word: &[Lit], top: Lit) -> Word {
    [&word[..word.len() - 1], &[top]].concat()
}

fn top(word: &[Lit]) -> Lit {
    word[word.len() - 1]
}

pub fn has_circuit(prim: Prim) -> bool {
    match prim {
        Prim::UDiv | Prim::URem | Prim::Root | Prim::Float(FloatOp::WithinUlps(..), _) => false,
        Prim::Float(op, _) => op.is_test() || op.keeps_nan_bits(),
        _ => true,
    }
}

/// Whether a float operation without a circuit gives a NaN only if an operand is one.
pub fn makes_no_nan(op: FloatOp) -> bool {
    matches!(op, FloatOp::Convert(..) | FloatOp::ToIntegral(_) | FloatOp::Scale | FloatOp::FromInt { .. })
}

impl Gates {
    pub fn word(&self, value: &Bits) -> Word {
        bits_of(value).map(|bit| self.constant(bit)).collect()
    }

    /// An unknown word, which has this value for now.
    pub fn inputs(&mut self, value: &Bits) -> Word {
        bits_of(value).map(|bit| self.input(bit)).collect()
    }

    pub fn word_value(&self, word: &[Lit]) -> Bits {
        let number = |bits: &[Lit]| {
            Bits::new(bits.len() as u32, bits.iter().rfold(0, |all, bit| all << 1 | u128::from(self.value(*bit))))
        };
        word.chunks(128).map(number).reduce(|lower, upper| upper.concat(&lower)).expect("a word has bits")
    }

    fn each(&mut self, a: &[Lit], b: &[Lit], gate: impl Fn(&mut Self, Lit, Lit) -> Lit) -> Word {
        a.iter().zip(b).map(|(a, b)| gate(self, *a, *b)).collect()
    }

    fn either(&mut self, condition: Lit, then: &[Lit], otherwise: &[Lit]) -> Word {
        self.each(then, otherwise, |gates, then, otherwise| gates.choice(condition, then, otherwise))
    }

    fn sum(&mut self, a: &[Lit], b: &[Lit], mut carry: Lit) -> Word {
        let mut sum = Word::with_capacity(a.len());
        for (a, b) in a.iter().zip(b) {
            let half = self.xor(*a, *b);
            sum.push(self.xor(half, carry));
            carry = self.majority([*a, *b, carry]);
        }
        sum
    }

    fn product(&mut self, a: &[Lit], b: &[Lit]) -> Word {
        let no = self.constant(false);
        let mut total = vec![no; a.len()];
        for (place, bit) in b.iter().enumerate().filter(|(_, bit)| **bit != no) {
            let row: Word = a[..a.len() - place].iter().map(|own| self.and(*own, *bit)).collect();
            let upper = self.sum(&total[place..], &row, no);
            total[place..].copy_from_slice(&upper);
        }
        total
    }

    /// Towards the lowest bit.
    fn shifted(&mut self, word: &[Lit], amount: &[Lit], fill: Lit) -> Word {
        let stages = (word.len().next_power_of_two().ilog2() as usize).min(amount.len());
        let mut word = word.to_vec();
        for (stage, bit) in amount[..stages].iter().enumerate() {
            let moved: Word = (0..word.len()).map(|at| word.get(at + (1 << stage)).copied().unwrap_or(fill)).collect();
            word = self.either(*bit, &moved, &word);
        }
        let is_small = self.all(inverted(&amount[stages..]));
        self.either(is_small, &word, &vec![fill; word.len()])
    }

    pub fn equal(&mut self, a: &[Lit], b: &[Lit]) -> Lit {
        let same = self.each(a, b, |gates, a, b| !gates.xor(a, b));
        self.all(same)
    }

    fn less(&mut self, a: &[Lit], b: &[Lit]) -> Lit {
        a.iter().zip(b).fold(self.constant(false), |below, (a, b)| self.majority([!*a, *b, below]))
    }

    fn trailing_zeros(&mut self, word: &[Lit]) -> Word {
        let number = |gates: &Self, count: usize| gates.word(&Bits::new(word.len() as u32, count as u128));
        let mut count = number(self, word.len());
        for (place, bit) in word.iter().enumerate().rev() {
            count = self.either(*bit, &number(self, place), &count);
        }
        count
    }

    fn popcount(&mut self, word: &[Lit]) -> Word {
        let no = self.constant(false);
        let zero = vec![no; word.len()];
        word.iter().fold(zero.clone(), |count, bit| self.sum(&count, &zero, *bit))
    }

    fn class(&mut self, format: FloatFormat, word: &[Lit]) -> Class {
        let (fraction, exponent) = word[..word.len() - 1].split_at(format.fraction_bits() as usize);
        let [is_whole, is_least, is_greatest] =
            [inverted(fraction), inverted(exponent), exponent.to_vec()].map(|bits| self.all(bits));
        Class {
            is_zero: self.and(is_least, is_whole),
            is_subnormal: self.and(is_least, !is_whole),
            is_infinite: self.and(is_greatest, is_whole),
            is_nan: self.and(is_greatest, !is_whole),
        }
    }

    /// Requires what holds of the NaNs of float arithmetic: one in an operand gives one, and it is the default one.
    pub fn relate_nans(&mut self, op: FloatOp, format: FloatFormat, operands: &[&[Lit]], result: &[Lit]) {
        let Some(own) = op.result_format(format) else { return };
        let (is_nan, is_default) = (self.class(own, result).is_nan, self.equal(result, &self.word(&own.default_nan())));
        self.require(&[!is_nan, is_default]);
        let floats = operands.iter().enumerate().filter(|(position, _)| op.takes_float(*position));
        let are_numbers = floats.map(|(_, word)| !self.class(format, word).is_nan).collect();
        let are_numbers = self.all(are_numbers);
        self.require(&[are_numbers, is_nan]);
        if makes_no_nan(op) {
            self.require(&[!are_numbers, !is_nan]);
        }
    }

    /// Unsigned numbers of these bits are in the order of the floats, with -0 below +0.
    fn ranked(&mut self, word: &[Lit]) -> Word {
        let flipped: Word = word.iter().map(|bit| self.xor(*bit, top(word))).collect();
        with_top(&flipped, !top(word))
    }

    fn compared(&mut self, op: FloatOp, format: FloatFormat, a: &[Lit], b: &[Lit]) -> Lit {
        let [own, other] = [a, b].map(|word| self.class(format, word));
        let are_zeros = self.and(own.is_zero, other.is_zero);
        let holds = if op == FloatOp::Equal {
            let is_same = self.equal(a, b);
            self.or(is_same, are_zeros)
        } else {
            let [low, high] = if op == FloatOp::Less { [a, b] } else { [b, a] }.map(|word| self.ranked(word));
            let is_below = self.less(&low, &high);
            self.and(is_below, !are_zeros) ^ (op == FloatOp::LessOrEqual)
        };
        self.all(vec![holds, !own.is_nan, !other.is_nan])
    }

    fn float(&mut self, op: FloatOp, format: FloatFormat, a: &[Lit], b: &[Lit]) -> Word {
        match op {
            FloatOp::Neg => with_top(a, !top(a)),
            FloatOp::Abs => with_top(a, self.constant(false)),
            FloatOp::Flush => {
                let (is_subnormal, zero) = (self.class(format, a).is_subnormal, vec![self.constant(false); a.len()]);
                self.either(is_subnormal, &with_top(&zero, top(a)), a)
            }
            FloatOp::WithNan => {
                let [first, second] = [a, b].map(|word| self.class(format, word).is_nan);
                let are_nans = self.and(first, second);
                self.either(are_nans, b, a)
            }
            FloatOp::Less | FloatOp::LessOrEqual | FloatOp::Equal => vec![self.compared(op, format, a, b)],
            FloatOp::IsNan => vec![self.class(format, a).is_nan],
            FloatOp::IsInfinite => vec![self.class(format, a).is_infinite],
            FloatOp::IsZero => vec![self.class(format, a).is_zero],
            FloatOp::IsSubnormal => vec![self.class(format, a).is_subnormal],
            _ => unreachable!("{op:?} has no circuit"),
        }
    }

    /// For a primitive that [`has_circuit`].
    pub fn circuit(&mut self, prim: Prim, operands: &[&[Lit]]) -> Word {
        let (a, b, no) = (operands[0], operands[operands.len() - 1], self.constant(false));
        let reversed = |word: &[Lit]| word.iter().rev().copied().collect::<Word>();
        match prim {
            Prim::Not => inverted(a),
            Prim::And => self.each(a, b, Self::and),
            Prim::Or => self.each(a, b, Self::or),
            Prim::Xor => self.each(a, b, Self::xor),
            Prim::Add => self.sum(a, b, no),
            Prim::Sub => self.sum(a, &inverted(b), !no),
            Prim::Mul => self.product(a, b),
            Prim::Shl => reversed(&self.shifted(&reversed(a), b, no)),
            Prim::LShr => self.shifted(a, b, no),
            Prim::AShr => self.shifted(a, b, top(a)),
            Prim::Eq => vec![self.equal(a, b)],
            Prim::Ult => vec![self.less(a, b)],
            Prim::Slt => vec![self.less(&with_top(a, !top(a)), &with_top(b, !top(b)))],
            Prim::Ite => self.either(a[0], operands[1], b),
            Prim::Concat => [b, a].concat(),
            Prim::Extract { low, width } => a[low as usize..][..width as usize].to_vec(),
            Prim::SignExtend { width } => [a, &vec![top(a); width as usize - a.len()]].concat(),
            Prim::Popcount => self.popcount(a),
            Prim::LeadingZeros => self.trailing_zeros(&reversed(a)),
            Prim::TrailingZeros => self.trailing_zeros(a),
            Prim::Float(op, format) => self.float(op, format, a, b),
            Prim::UDiv | Prim::URem | Prim::Root => unreachable!("{prim:?} has no circuit"),
        }
    }
}
