//! Runs one target's rules on a graph, and refuses to fire one that has no proof.

use super::cover::{Cover, cover};
use crate::check::check_cover;
use crate::claim::Gap;
use crate::error::CompileError;
use crate::graph::Graph;
use crate::matcher::{Firing, Matcher};
use crate::observer::{Event, Observer, Pass};
use crate::passes::rewrite::rewrite;
use crate::rulebook::RuleBook;
use std::sync::Arc;
use truelow_core::dag::NodeId;
use truelow_core::function::Function;
use truelow_core::lang::Definitions;
use truelow_core::mode::FloatMode;
use truelow_core::operation::Operation;
use truelow_semantics::target::Target;

pub struct Selector {
    pub target: Target,
    pub definitions: Definitions,
    pub matcher: Matcher,
    /// Whether each instruction is followed by the name of the rule that selected it.
    pub explain: bool,
    pub observer: Option<Observer>,
    modes: Vec<FloatMode>,
    unproven: Vec<Gap>,
}

impl Selector {
    pub fn new(target: Target, book: &RuleBook) -> Self {
        Self {
            definitions: book.definitions.clone(),
            matcher: Matcher::new(book, &target),
            explain: false,
            observer: None,
            modes: target.modes(),
            unproven: book.unproven.clone(),
            target,
        }
    }

    /// The mode in which `function` runs, if rules are proven in it.
    pub fn mode(&self, function: &Function) -> Result<FloatMode, CompileError> {
        let mode = self.target.mode_for(function.mode);
        if !self.modes.contains(&mode) {
            return Err(CompileError::unsupported(format!("the float mode ({mode})")));
        }
        Ok(mode)
    }

    pub fn tell(&self, event: Event<'_>) {
        if let Some(observer) = &self.observer {
            observer(&event);
        }
    }

    /// Says that `pass` has ended. `print` shows the function as it has left it.
    pub fn after(&self, pass: Pass, print: &dyn Fn() -> String) {
        self.tell(Event::Passed { pass, print });
    }

    pub fn rewrite(&self, graph: &mut Graph, roots: &mut [NodeId]) -> Result<(), CompileError> {
        self.tell(Event::Read { dag: &graph.dag, roots });
        let (mode, mut gap) = (graph.mode, None);
        let outcome = rewrite(&self.matcher, graph, roots, &mut |firing| gap = gap.or(self.gap(firing, mode)));
        refuse_gap(gap)?;
        if outcome? {
            self.tell(Event::OutOfFuel);
        }
        Ok(())
    }

    pub fn cover(
        &self,
        graph: &mut Graph,
        roots: &[NodeId],
        on_gap: &mut dyn FnMut(NodeId, &Operation) -> bool,
    ) -> Result<Cover<'_>, CompileError> {
        let (mode, mut gap) = (graph.mode, None);
        let mut note = |firing: &Firing| gap = gap.or(self.gap(firing, mode));
        let matches = cover(&self.matcher, graph, roots, &self.target, &mut note, on_gap);
        self.tell(Event::Selected { dag: &graph.dag, roots, matches: matches.as_deref().unwrap_or_default() });
        refuse_gap(gap)?;
        let matches = matches?;
        check_cover(graph, &matches, roots)?;
        Ok(matches)
    }

    fn gap(&self, firing: &Firing, mode: FloatMode) -> Option<&Gap> {
        let is_it =
            |gap: &&Gap| Arc::ptr_eq(&gap.rule, &firing.rule) && (gap.instance, gap.mode) == (firing.instance, mode);
        self.unproven.iter().find(is_it)
    }
}

fn refuse_gap(gap: Option<&Gap>) -> Result<(), CompileError> {
    let Some(Gap { rule, reason, .. }) = gap else { return Ok(()) };
    let place = format!("{}:{}", rule.source.name, rule.source.line(rule.span));
    Err(CompileError::unsupported(format!("firing a rule without a proof ({place}: {reason})")))
}
