//! What a compiler tells an observer of its work, for drawing graphs and for counting the rules that fire.

use crate::matcher::Match;
use truelow_core::dag::{Dag, NodeId};

/// A function is one graph, or on NVPTX several. Each is first read and later selected.
pub enum Event<'a> {
    Function(&'a str),
    Read { dag: &'a Dag, roots: &'a [NodeId] },
    Selected { dag: &'a Dag, roots: &'a [NodeId], matches: &'a [(NodeId, Match<'a>)] },
}

pub type Observer = Box<dyn Fn(&Event<'_>) + Send + Sync>;
