//! What the attributes of a function or a call mean.

use super::attributes::Effects;
use super::treatment::{OF_FUNCTIONS, Objection, Treatment, treatment};
use super::vocabulary::Vocabulary;
use crate::function::{Attributes, LARGEST_GROUP};
use crate::mode::{Denormals, FloatMode};
use rustc_hash::FxHashMap;
use std::borrow::Cow;

/// One attribute as it is written.
pub struct Attribute<'a> {
    pub name: Cow<'a, str>,
    pub is_string: bool,
    /// Of `memory`, the access kind for the arguments. Of another keyword, the first word in its brackets.
    pub value: Cow<'a, str>,
}

#[derive(Default)]
pub struct FunctionAttributes {
    pub all: Attributes,
    all_denormals: Option<Denormals>,
    single_denormals: Option<Denormals>,
    ieee: Option<bool>,
    clamp: Option<bool>,
    pub group_size: Option<u32>,
    pub directives: Vec<(&'static str, Vec<u32>)>,
    pub null_is_valid: bool,
    /// What may be done through the pointer parameters.
    pub allowed: Effects,
    pub objections: Vec<Objection>,
}

/// Numbers such as `1,256`. LLVM would read a leading zero as the start of another radix.
pub fn decimals(text: &str) -> Option<Vec<u32>> {
    let decimal = |digits: &str| {
        let is_plain = digits == "0" || digits.starts_with(|c: char| c.is_ascii_digit() && c != '0');
        digits.parse().ok().filter(|_| is_plain)
    };
    text.split(',').map(str::trim).map(decimal).collect()
}

fn truth(text: &str) -> Option<bool> {
    text.parse().ok()
}

impl FunctionAttributes {
    pub fn new(written: &[Attribute<'_>], vocabulary: &Vocabulary) -> Self {
        let entries = written.iter().map(|it| (it.name.to_string(), it.value.to_string())).collect();
        let mut attributes = Self { all: Attributes::new(entries), ..Self::default() };
        let last: FxHashMap<_, _> =
            written.iter().zip(0..).map(|(it, position)| ((&it.name, it.is_string), position)).collect();
        for (attribute, position) in written.iter().zip(0_usize..) {
            if last[&(&attribute.name, attribute.is_string)] == position {
                attributes.add(attribute, vocabulary);
            }
        }
        attributes
    }

    fn add(&mut self, Attribute { name, is_string, value }: &Attribute<'_>, vocabulary: &Vocabulary) {
        let treatment = match is_string {
            true if name.starts_with("no-builtin-") => Treatment::Harmless,
            true if name == "function-instrument" && value == "xray-never" => Treatment::Harmless,
            true => vocabulary.string_of_function(name),
            false => treatment(OF_FUNCTIONS, name),
        };
        if matches!(treatment, Treatment::Modelled | Treatment::Honoured)
            && self.understand(name, value, vocabulary).is_none()
        {
            let construct = format!("the attribute `{name}` with the value `{value}`");
            self.objections.push(Objection { treatment: Treatment::Refused, construct });
        }
        if !(*is_string && vocabulary.is_idle(name, value)) {
            self.objections.extend(Objection::to(treatment, || format!("the attribute `{name}`")));
        }
    }

    /// `None` for a value that has no meaning here.
    fn understand(&mut self, name: &str, value: &str, vocabulary: &Vocabulary) -> Option<()> {
        let launch = &vocabulary.launch;
        match name {
            "denormal-fp-math" => self.all_denormals = Some(Denormals::from_attribute(value)?),
            "denormal-fp-math-f32" => self.single_denormals = Some(Denormals::from_attribute(value)?),
            _ if name == vocabulary.ieee_attribute => self.ieee = Some(truth(value)?),
            _ if name == vocabulary.clamp_attribute => self.clamp = Some(truth(value)?),
            _ if name == launch.group_size_attribute => match decimals(value)?[..] {
                [least, most] if 1 <= least && least <= most && most <= LARGEST_GROUP => self.group_size = Some(most),
                _ => return None,
            },
            "null_pointer_is_valid" => self.null_is_valid = true,
            "null-pointer-is-valid" => self.null_is_valid |= truth(value)?,
            "readnone" | "readonly" | "writeonly" | "inaccessiblememonly" => self.allowed.restrict(name),
            "memory" => self.allowed.restrict(value),
            "stack-probe-size" | "stack-protector-buffer-size" | "align" => _ = decimals(value)?,
            _ if let Some(directive) = launch.directives.iter().find(|it| it.attribute == name) => {
                self.directives.push((directive.name, decimals(value).filter(|numbers| numbers.len() <= 3)?));
            }
            // A target reads the others from `all`.
            _ => {}
        }
        Some(())
    }

    /// Whether they limit what a function does to memory, or how it ends.
    pub fn describe_callee(&self) -> bool {
        let limits = ["memory", "readnone", "readonly", "writeonly", "argmemonly", "noreturn", "willreturn"];
        !self.objections.is_empty()
            || self.allowed != Effects::default()
            || limits.iter().any(|name| self.all.get(name).is_some())
    }

    /// A shader has the IEEE bit off unless it asks for it.
    pub fn mode(&self, is_shader: bool) -> FloatMode {
        let other = self.all_denormals.unwrap_or_default();
        FloatMode {
            single: self.single_denormals.unwrap_or(other),
            other,
            ieee: self.ieee.unwrap_or(!is_shader),
            clamp: self.clamp.unwrap_or(true),
            ..FloatMode::IEEE
        }
    }
}
