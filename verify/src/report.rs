//! The verdict on one rule or function, as text and as JSON.

use crate::prove::Method;
use crate::validate::scene::Scene;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use truelow_core::bits::Bits;
use truelow_core::operation::Scalar;
use truelow_core::types::Type;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Proven,
    Refuted,
    Unknown,
    Unsupported,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Report {
    pub name: String,
    pub verdict: Verdict,
    /// Empty where nothing was decided.
    pub method: String,
    pub seconds: f64,
    pub assumptions: BTreeSet<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
    /// Where `validate` runs the compiler: the file of the IR, and the flags that its `RUN` line has given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub flags: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub instances: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub counterexample: Option<Counterexample>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub depends_on_approximation: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// For `unknown`: no run with at most so many rounds of each loop is a counterexample.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bound: Option<u32>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
    /// Under `--all-widths`, for each variable that stands for integer types.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub widths: BTreeMap<String, Widths>,
    /// In a shard: which job of the whole run this is, from 1, and how many there are.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub job: Option<(usize, usize)>,
    #[serde(skip)]
    pub view: View,
}

/// How much of a counterexample the text has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum View {
    #[default]
    Whole,
    /// Without the values between the inputs and the results.
    Brief,
}

/// The widths at which a rule has each verdict, and those at which it has no instance.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Widths {
    pub proven: Vec<u32>,
    pub refuted: Vec<u32>,
    pub unknown: Vec<u32>,
    pub skipped: Vec<u32>,
}

/// What is wrong with the replacement.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Difference {
    UndefinedBehaviour,
    Poison,
    Value,
    Memory,
    Footprint,
    /// Assembly breaks a rule of its chip or of the calling convention.
    Fault,
    /// Calls or ordered accesses are others, or in another order.
    Event,
}

/// A run of both sides by the interpreter.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Counterexample {
    pub differs: Difference,
    /// Which instance and float mode, where that matters.
    pub context: Vec<String>,
    pub inputs: Vec<Shown>,
    pub source: Vec<Shown>,
    pub target: Vec<Shown>,
    /// For assembly: the entry of `target` at which the run seems to go wrong.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub first_wrong: Option<Shown>,
    #[serde(skip)]
    pub scene: Option<Box<Scene>>,
    /// What differs, as the source has it and as the target has it.
    pub expected: Shown,
    pub actual: Shown,
}

impl Counterexample {
    /// With no context and no traces.
    pub(crate) fn new(differs: Difference, inputs: Vec<Shown>, [expected, actual]: [Shown; 2]) -> Self {
        let (context, source, target) = (Vec::new(), Vec::new(), Vec::new());
        Self { differs, context, inputs, source, target, first_wrong: None, scene: None, expected, actual }
    }
}

/// One value of a run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Shown {
    pub name: String,
    #[serde(rename = "type")]
    pub ty: String,
    /// Absent for poison, and for what is not a number.
    pub hex: Option<String>,
    pub value: String,
}

/// How an attempt at a proof ended.
#[derive(Clone, Debug)]
pub enum Finding {
    Proven(BTreeSet<Method>),
    /// With whether the fault goes away under ideal approximations, if there are any.
    Refuted(Box<Counterexample>, Option<bool>),
    Unknown(String),
    Unsupported(String),
}

impl Finding {
    /// The finding on two things that must both hold.
    pub fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::Proven(a), Self::Proven(b)) => Self::Proven(&a | &b),
            (refuted @ Self::Refuted(..), _) | (_, refuted @ Self::Refuted(..)) => refuted,
            (Self::Proven(_), doubt) | (doubt, _) => doubt,
        }
    }

    pub fn is_refuted(&self) -> bool {
        matches!(self, Self::Refuted(..))
    }
}

impl Report {
    pub fn new(name: &str, finding: Finding, seconds: f64) -> Self {
        let (verdict, mut method, mut counterexample, mut depends_on_approximation, mut reason);
        (method, counterexample, depends_on_approximation, reason) = (String::new(), None, None, None);
        match finding {
            Finding::Proven(mut methods) => {
                if methods.len() > 1 {
                    methods.remove(&Method::Normalisation);
                }
                verdict = Verdict::Proven;
                method = methods.iter().rev().map(Method::to_string).collect::<Vec<_>>().join(", ");
            }
            Finding::Refuted(found, depends) => {
                (verdict, method) = (Verdict::Refuted, "replayed counterexample".to_string());
                (reason, depends_on_approximation) = (Some(found.differs.to_string()), depends);
                counterexample = Some(*found);
            }
            Finding::Unknown(why) => (verdict, reason) = (Verdict::Unknown, Some(why)),
            Finding::Unsupported(why) => (verdict, reason) = (Verdict::Unsupported, Some(why)),
        }
        let (name, seconds, assumptions) = (name.to_string(), (seconds * 1000.0).round() / 1000.0, BTreeSet::new());
        Self {
            name,
            verdict,
            method,
            seconds,
            assumptions,
            target: None,
            file: None,
            flags: None,
            instances: None,
            counterexample,
            depends_on_approximation,
            reason,
            bound: None,
            warnings: Vec::new(),
            widths: BTreeMap::new(),
            job: None,
            view: View::Whole,
        }
    }

    /// What it is about, beside its target.
    pub fn subject(&self) -> String {
        let file = self.file.as_ref().map(|file| format!(" in {file}")).unwrap_or_default();
        let flags = self.flags.as_ref().map(|flags| format!(" with {flags}")).unwrap_or_default();
        [&self.name[..], &file, &flags].concat()
    }
}

impl Shown {
    pub fn bits(name: impl Into<String>, ty: Type, bits: &Bits) -> Self {
        Self { name: name.into(), ty: ty.to_string(), hex: Some(bits.to_string()), value: ty.show(bits) }
    }

    pub fn words(name: impl Into<String>, ty: impl ToString, value: impl Into<String>) -> Self {
        Self { name: name.into(), ty: ty.to_string(), hex: None, value: value.into() }
    }

    pub fn scalar(name: impl Into<String>, ty: Type, scalar: &Scalar<Bits>) -> Self {
        if scalar.poison.is_true() { Self::words(name, ty, "poison") } else { Self::bits(name, ty, &scalar.bits) }
    }

    /// The value without its name.
    pub fn reading(&self) -> String {
        self.hex.as_ref().map_or(self.value.clone(), |hex| format!("{hex} ({})", self.value))
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(&format!("{self:?}").to_lowercase())
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::UndefinedBehaviour => "the target has undefined behaviour where the source has none",
            Self::Poison => "the target is poison where the source is not",
            Self::Value => "the value differs",
            Self::Memory => "memory differs",
            Self::Footprint => "the target touches memory that the source does not",
            Self::Fault => "the code breaks a rule of the chip or of the calling convention",
            Self::Event => "calls or ordered accesses differ",
        })
    }
}

impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{:<11} {}", self.verdict, self.subject().escape_debug())?;
        self.target.iter().try_for_each(|target| write!(out, " on {target}"))?;
        match &self.reason {
            Some(reason) => write!(out, ": {reason}")?,
            None => write!(out, " ({})", self.method)?,
        }
        self.bound.iter().try_for_each(|rounds| write!(out, "; no fault within {rounds} rounds of each loop"))?;
        self.warnings.iter().try_for_each(|warning| write!(out, "\n  warning: {warning}"))?;
        let Some(found) = &self.counterexample else { return Ok(()) };
        found.context.iter().try_for_each(|line| write!(out, "\n  with {line}"))?;
        let parts = [("inputs", &found.inputs), ("source", &found.source), ("target", &found.target)];
        for (heading, values) in if self.view == View::Whole { &parts[..] } else { &parts[..1] } {
            if !values.is_empty() {
                write!(out, "\n  {heading}")?;
            }
            values
                .iter()
                .try_for_each(|shown| write!(out, "\n    {}: {} = {}", shown.name, shown.ty, shown.reading()))?;
        }
        write!(
            out,
            "\n  {}: expected {}, found {}",
            found.expected.name,
            found.expected.reading(),
            found.actual.reading()
        )?;
        if let Some(wrong) = &found.first_wrong {
            write!(out, "\n  first wrong at line {}: {} = {}", wrong.name, wrong.ty, wrong.reading())?;
        }
        match self.depends_on_approximation {
            Some(true) => out
                .write_str("\n  This rests on an approximation's permitted error: a correctly rounded result passes."),
            Some(false) => out.write_str("\n  It fails with correctly rounded approximations too."),
            None => Ok(()),
        }
    }
}
