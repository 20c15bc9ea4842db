//! The intrinsics that are effects, each as one instruction with its operands in place. This is a table; no proof
//! covers it.

use super::bulk;
use rustc_hash::FxHashMap;
use std::sync::LazyLock;
use truelow_core::types::Type;

/// An instruction in which `$0`, `$1` and so on stand for the results and then the arguments.
#[derive(Clone, Debug)]
pub struct Template {
    pub text: String,
    /// The feature that a target needs for it, and ten times the version of PTX.
    pub needs: (&'static str, u32),
}

/// An argument's type, and its value if it is a constant.
pub type Argument = (Type, Option<u64>);

const ANYWHERE: (&str, u32) = ("nvptx", 0);
const HOPPER: (&str, u32) = ("sm90", 80);

/// Name, signature, text and needs. A `*` in a name stands for the same word in the text. See [`fits`] for the letters.
#[rustfmt::skip]
const TABLE: [(&str, &str, &str, (&str, u32)); 25] = [
    ("trap", "=", "trap", ANYWHERE),
    ("nvvm.exit", "=", "exit", ANYWHERE),
    ("nvvm.barrier0", "=", "bar.sync 0", ANYWHERE),
    ("nvvm.bar.sync", "=r", "bar.sync $0", ANYWHERE),
    ("nvvm.barrier.cta.sync.aligned.all", "=r", "bar.sync $0", ANYWHERE),
    ("nvvm.barrier.cta.sync.aligned.count", "=rr", "bar.sync $0, $1", ANYWHERE),
    ("nvvm.barrier.cta.sync.all", "=r", "barrier.sync $0", ANYWHERE),
    ("nvvm.barrier.cta.red.popc.aligned.all", "r=rp", "bar.red.popc.u32 $0, $1, $2", ANYWHERE),
    ("nvvm.barrier.cta.red.*.aligned.all", "p=rp", "bar.red.*.pred $0, $1, $2", ANYWHERE),
    ("nvvm.bar.warp.sync", "=r", "bar.warp.sync $0", ANYWHERE),
    ("nvvm.membar.*", "=", "membar.*", ANYWHERE),
    ("nvvm.shfl.sync.*", "r=rrrr", "shfl.sync.*.b32 $0, $2, $3, $4, $1", ANYWHERE),
    ("nvvm.vote.ballot.sync", "r=rp", "vote.sync.ballot.b32 $0, $2, $1", ANYWHERE),
    ("nvvm.vote.*.sync", "p=rp", "vote.sync.*.pred $0, $2, $1", ANYWHERE),
    ("nvvm.activemask", "r=", "activemask.b32 $0", ANYWHERE),
    ("nvvm.nanosleep", "=r", "nanosleep.u32 $0", ANYWHERE),
    ("nvvm.read.ptx.sreg.*", "r=", "mov.u32 $0, %*", ANYWHERE),
    ("nvvm.read.ptx.sreg.clock64", "l=", "mov.u64 $0, %clock64", ANYWHERE),
    ("nvvm.read.ptx.sreg.globaltimer", "l=", "mov.u64 $0, %globaltimer", ANYWHERE),
    ("to.shared.cluster", "l=l", "cvta.to.shared::cluster.u64 $0, $1", HOPPER),
    ("nvvm.mbarrier.init.shared", "=ar", "mbarrier.init.shared.b64 [$0], $1", ("sm80", 70)),
    ("nvvm.fence.proxy.async", "=", "fence.proxy.async", HOPPER),
    ("nvvm.cp.async.bulk.commit.group", "=", "cp.async.bulk.commit_group", HOPPER),
    ("nvvm.cp.async.bulk.wait.group", "=n", "cp.async.bulk.wait_group $0", HOPPER),
    ("nvvm.cp.async.bulk.wait.group.read", "=n", "cp.async.bulk.wait_group.read $0", HOPPER),
];

/// What a `*` may stand for, by the start of the text.
#[rustfmt::skip]
const WORDS: [(&str, &[&str]); 5] = [
    ("bar.red", &["and", "or"]), ("membar", &["cta", "gl", "sys"]), ("shfl", &["up", "down", "bfly", "idx"]),
    ("vote", &["all", "any", "uni"]), ("mov", &["clock", "warpid", "nwarpid", "smid", "nsmid"]),
];

/// Whether each argument is what its letter says: a `p`redicate, of 16 (`h`), 32 (`r`) or 64 bits (`l`), an `a`ddress,
/// or a constant `n`umber or `f`lag.
pub fn fits(letters: &str, arguments: &[Argument]) -> bool {
    let fits = |(letter, (ty, value)): (char, &Argument)| match (letter, ty.width()) {
        ('p', 1) | ('h', 16) | ('r' | 'a', 32) | ('l' | 'a', 64) => true,
        ('n', 32) | ('f', 1) => value.is_some(),
        _ => false,
    };
    letters.len() == arguments.len() && letters.chars().zip(arguments).all(fits)
}

/// Each name in the table with its signature, other than those of bulk copies.
pub fn entries() -> impl Iterator<Item = (String, &'static str, Template)> {
    TABLE.into_iter().flat_map(|(name, signature, text, needs)| {
        let words = WORDS.iter().find(|(start, _)| text.starts_with(start) && name.contains('*'));
        let entry = move |word| (name.replace('*', word), signature, Template { text: text.replace('*', word), needs });
        words.map_or(&[""][..], |(_, words)| words).iter().copied().map(entry)
    })
}

/// The instruction for an intrinsic, if it has these types and constants.
pub fn template(name: &str, results: &[Type], arguments: &[Argument]) -> Option<Template> {
    static BY_NAME: LazyLock<FxHashMap<String, (&str, Template)>> =
        LazyLock::new(|| entries().map(|(name, signature, template)| (name, (signature, template))).collect());
    let Some((signature, template)) = BY_NAME.get(name) else {
        let text = bulk::instruction(name.strip_prefix("nvvm.cp.async.bulk.")?, arguments)?;
        return results.is_empty().then_some(Template { text, needs: HOPPER });
    };
    let (gives, takes) = signature.split_once('=')?;
    let results: Vec<Argument> = results.iter().map(|ty| (*ty, None)).collect();
    (fits(gives, &results) && fits(takes, arguments)).then(|| template.clone())
}
