//! Records what keeps a function from a verdict or from being compiled, where the reader can still go on.

use super::body::Body;
use super::context::{Purpose, TargetLayout};
use super::fault::{Fault, Parsed};
use super::function_attributes::FunctionAttributes;
use super::platform::ExtraNans;
use super::shape::Shape;
use super::treatment::{Objection, Treatment};
use crate::dag::Node;
use crate::types::Type;

impl Body<'_> {
    pub fn note_unmodelled(&mut self, construct: String) {
        self.unmodelled.get_or_insert((construct, self.origin));
    }

    /// It is read to be related to its machine code.
    pub fn is_related(&self) -> bool {
        self.context.purpose == Purpose::Relation
    }

    /// The same, for a target whose own code has a place for each variable and leaves out fences that it does not need.
    pub fn is_related_unplaced(&self) -> bool {
        self.is_related() && self.context.platform.memory.has_loader
    }

    /// Its promises are forgotten as they are read, without a note.
    pub fn forgets_promises(&self) -> bool {
        self.context.platform.is_linked && !self.is_related()
    }

    /// [`Self::note_unmodelled`], which makes no text unless it is the first.
    pub fn note_forgotten(&mut self, construct: impl FnOnce() -> String) {
        if self.unmodelled.is_none() {
            self.note_unmodelled(construct());
        }
    }

    /// Notes what only a relation to machine code models.
    pub fn note_beyond_graph(&mut self, construct: impl FnOnce() -> String) {
        if !self.is_related() {
            self.note_forgotten(construct);
        }
    }

    pub fn note_loose(&mut self, construct: String) {
        self.loose.get_or_insert((construct, self.origin));
    }

    pub fn note_uncompilable(&mut self, construct: String) {
        self.uncompilable.get_or_insert((construct, self.origin));
    }

    pub(super) fn raise(&mut self, objection: &Objection) -> Parsed<()> {
        let Objection { treatment, construct } = objection;
        match treatment {
            _ if self.is_understood(objection) => {}
            Treatment::Modelled | Treatment::Harmless | Treatment::Honoured => {}
            Treatment::Promise if self.unmodelled.is_some() => {}
            Treatment::Promise => self.note_unmodelled(construct.clone()),
            Treatment::Demand => self.note_uncompilable(construct.clone()),
            Treatment::Convention if self.context.purpose == Purpose::Meaning => {}
            Treatment::Convention | Treatment::Refused => return Err(self.unsupported(construct)),
        }
        Ok(())
    }

    pub fn treat(&mut self, treatment: Treatment, construct: impl FnOnce() -> String) -> Parsed<()> {
        if treatment == Treatment::Promise && self.unmodelled.is_some() {
            return Ok(());
        }
        match Objection::to(treatment, construct) {
            Some(objection) => self.raise(&objection),
            None => Ok(()),
        }
    }

    /// Refuses a type whose size or offsets in the module's data layout are not those of the target, which llc uses.
    pub fn check_layout(&self, shape: &Shape) -> Parsed<()> {
        match &self.context.target_layout {
            TargetLayout::Other(other) if !self.context.layout.agrees_on(shape, other) => Err(self.disputed(shape)),
            _ => Ok(()),
        }
    }

    /// The same where its alignment matters too.
    pub fn check_alignment(&self, shape: &Shape) -> Parsed<()> {
        match &self.context.target_layout {
            TargetLayout::Other(other) if self.context.layout.alignment(shape) != other.alignment(shape) => {
                Err(self.disputed(shape))
            }
            _ => self.check_layout(shape),
        }
    }

    fn disputed(&self, shape: &Shape) -> Fault {
        self.unsupported(format!("`{shape}` in a data layout that contradicts the target's"))
    }

    /// Notes a broken promise not to read a launch value, and gives the function's `launch_bound`.
    pub fn check_launch(
        &mut self,
        attributes: &FunctionAttributes,
        required_group: Option<[u32; 3]>,
        directives: &[(&str, Vec<u32>)],
    ) -> Option<String> {
        let launch = &self.context.vocabulary.launch;
        let operations = self.dag.nodes().iter().filter_map(Node::operation);
        let is_launch_value = |name: &&String| launch.values.iter().any(|start| name.starts_with(start));
        let read: Vec<String> = operations
            .filter(|op| op.parameters.is_empty())
            .map(|op| &op.name)
            .filter(is_launch_value)
            .cloned()
            .collect();
        for promise in read.iter().filter_map(|name| (launch.promise_not_to_read)(name)) {
            if attributes.all.get(&promise).is_some() {
                self.note_unmodelled(format!("the attribute `{promise}` on a function that reads it"));
            }
        }
        // A target's convention gives the ids their bounds in a work-group of the greatest size.
        let is_size_missing = self.context.purpose == Purpose::Meaning && attributes.group_size.is_some();
        let is_bounded = required_group.is_some()
            || is_size_missing
            || attributes.all.get(launch.group_count_attribute).is_some()
            || !directives.is_empty();
        let stated = || {
            let bounds = [launch.group_size_attribute, launch.group_count_attribute].map(|it| attributes.all.get(it));
            format!("{bounds:?} {required_group:?} {directives:?}")
        };
        (is_bounded && !read.is_empty()).then(stated)
    }

    /// On an architecture that truelow does not know, arithmetic may give NaNs that the definitions lack.
    pub fn check_nans(&mut self) {
        let may_give_nan = |node: &Node| {
            matches!(node.ty, Type::Float(_))
                && node.operation().is_some_and(|op| !op.choices.is_empty() && op.name != "freeze")
        };
        if self.context.platform.extra_nans == ExtraNans::Unknown && self.dag.nodes().iter().any(may_give_nan) {
            self.note_unmodelled("float arithmetic under this triple, whose NaNs are not known,".to_string());
        }
    }
}
