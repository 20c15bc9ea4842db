//! What a kernel's metadata says of its source and its arguments, and metadata as text. Source: "Code Object V5 Metadata"
//! in LLVM's AMDGPU user guide.

use crate::emit::amdhsa::map;
use crate::targets::amdgpu::Job;
use rmpv::Value;
use std::fmt::{self, Write};
use truelow_core::function::{Function, Parameter};
use truelow_core::ir::Shape;
use truelow_semantics::call_layout::is_reference;
use truelow_semantics::gcn::operands::{Generation, Limits};
use truelow_semantics::target::Target;

type Entries = Vec<(&'static str, Value)>;

/// The implicit arguments that have an x, a y and a z: kind, offset and size.
const HIDDEN: [(&str, u64, u64); 4] =
    [("block_count", 0, 4), ("group_size", 12, 2), ("remainder", 18, 2), ("global_offset", 40, 8)];
const GRID_DIMENSIONS: u64 = 64;

/// The pointers among them, each with the attribute by which a kernel does without it.
const SERVICES: [(&str, u64, &str); 5] = [
    ("hostcall_buffer", 80, "amdgpu-no-hostcall-ptr"),
    ("multigrid_sync_arg", 88, "amdgpu-no-multigrid-sync-arg"),
    ("heap_v1", 96, "amdgpu-no-heap-ptr"),
    ("default_queue", 104, "amdgpu-no-default-queue"),
    ("completion_action", 112, "amdgpu-no-completion-action"),
];
const DYNAMIC_LOCAL_SIZE: u64 = 120;
const APERTURES: [(&str, u64); 2] = [("private_base", 192), ("shared_base", 196)];
const QUEUE: u64 = 200;

const SPACES: [&str; 6] = ["generic", "global", "region", "local", "constant", "private"];
const QUALIFIERS: [(&str, &str); 4] =
    [("const", ".is_const"), ("restrict", ".is_restrict"), ("volatile", ".is_volatile"), ("pipe", ".is_pipe")];

/// The keys whose strings are the user's. Other strings are single words.
const FREE_TEXT: [&str; 4] = [".name", ".symbol", ".type_name", ".language"];

fn described<'f>(function: &'f Function, kind: &str) -> &'f [String] {
    function.descriptions.iter().find(|(known, _)| known == kind).map_or(&[], |(_, words)| words)
}

fn numbers(words: &[String], count: usize) -> Option<Value> {
    let all: Vec<Value> = words.iter().map_while(|word| word.parse::<u32>().ok().map(Value::from)).collect();
    (all.len() == count).then_some(Value::Array(all))
}

fn argument(offset: u64, size: u64, kind: &str) -> Entries {
    vec![(".offset", offset.into()), (".size", size.into()), (".value_kind", kind.into())]
}

fn explicit_argument(function: &Function, position: usize, slot: &Parameter, offset: u64) -> Option<Value> {
    let word = |kind: &str| described(function, kind).get(position).map_or("", String::as_str);
    let has_qualifier = |name: &str| word("kernel_arg_type_qual").split(' ').any(|it| it == name);
    let space =
        if let (Shape::Pointer { space, .. }, false) = (&slot.shape, is_reference(slot)) { Some(*space) } else { None };
    let kind = match (word("kernel_arg_base_type"), space) {
        _ if has_qualifier("pipe") => "pipe",
        (ty, _) if ty.starts_with("image") && ty.ends_with("_t") && space.is_some() => "image",
        ("sampler_t", _) => "sampler",
        ("queue_t", _) => "queue",
        (_, Some(3)) => "dynamic_shared_pointer",
        (_, Some(_)) => "global_buffer",
        (_, None) => "by_value",
    };
    let mut entries = argument(offset, slot.in_memory.as_ref()?.0.size, kind);
    let own_name = slot.name.strip_prefix('%').filter(|name| !name.bytes().all(|byte| byte.is_ascii_digit()));
    let texts = [
        (".name", Some(word("kernel_arg_name")).filter(|name| !name.is_empty()).or(own_name)),
        (".type_name", Some(word("kernel_arg_type")).filter(|name| !name.is_empty())),
        (
            ".address_space",
            space
                .filter(|_| kind.ends_with("buffer") || kind.ends_with("pointer"))
                .and_then(|it| SPACES.get(it as usize).copied()),
        ),
        (
            ".access",
            Some(word("kernel_arg_access_qual")).filter(|it| ["read_only", "write_only", "read_write"].contains(it)),
        ),
        (
            ".actual_access",
            match slot.own_access {
                Some([_, false]) => Some("read_only"),
                Some([false, true]) => Some("write_only"),
                _ => None,
            },
        ),
    ];
    entries.extend(texts.into_iter().filter_map(|(key, text)| Some((key, text?.into()))));
    entries.extend((space == Some(3)).then(|| (".pointee_align", slot.pointee_alignment.into())));
    entries.extend(QUALIFIERS.iter().filter(|(name, _)| has_qualifier(name)).map(|(_, key)| (*key, true.into())));
    Some(map(entries))
}

fn hidden_arguments(job: &Job<'_>, start: u64, limits: Limits) -> Vec<Value> {
    let hidden = |kind: &str, offset: u64, size: u64| map(argument(start + offset, size, &format!("hidden_{kind}")));
    let (function, mut arguments) = (job.function, Vec::new());
    for (kind, offset, size) in HIDDEN {
        let axes = (0..).zip(["x", "y", "z"]);
        arguments.extend(axes.map(|(index, axis)| hidden(&format!("{kind}_{axis}"), offset + index * size, size)));
    }
    arguments.push(hidden("grid_dims", GRID_DIMENSIONS, 2));
    let services = SERVICES.iter().filter(|(.., promise)| function.attribute(promise).is_none());
    arguments.extend(services.map(|(kind, offset, _)| hidden(kind, *offset, 8)));
    let takes_local = function.parameters.iter().any(|slot| matches!(slot.shape, Shape::Pointer { space: 3, .. }));
    if takes_local || function.objects.dynamic_alignment > 0 {
        arguments.push(hidden("dynamic_lds_size", DYNAMIC_LOCAL_SIZE, 4));
    }
    if limits.generation < Generation::Gfx9 {
        arguments.extend(APERTURES.map(|(kind, offset)| hidden(kind, offset, 4)));
    }
    arguments.extend(job.layout.kernel_inputs.named("queue_ptr").map(|_| hidden("queue_ptr", QUEUE, 8)));
    arguments
}

pub fn of_source(job: &Job<'_>, name: &str, limits: Limits) -> Entries {
    let (function, layout) = (job.function, job.layout);
    let slots = function.parameters.iter().zip(&layout.segment.0).enumerate();
    let mut arguments: Vec<Value> =
        slots.filter_map(|(position, (slot, offset))| explicit_argument(function, position, slot, *offset)).collect();
    arguments.extend(layout.implicit_offset.into_iter().flat_map(|start| hidden_arguments(job, start, limits)));
    let version = numbers(described(function, "opencl.ocl.version"), 2);
    let entries = [
        (".name", Some(name.into())),
        (".symbol", Some(format!("{name}.kd").into())),
        (".language", version.is_some().then(|| "OpenCL C".into())),
        (".language_version", version),
        (".max_flat_workgroup_size", Some(function.group_size.into())),
        (".reqd_workgroup_size", function.required_group.map(|sizes| sizes.into_iter().collect())),
        (".workgroup_size_hint", numbers(described(function, "work_group_size_hint"), 3)),
        (".uniform_work_group_size", (function.attribute("uniform-work-group-size") == Some("true")).then(|| 1.into())),
        (".args", Some(Value::Array(arguments))),
    ];
    entries.into_iter().filter_map(|(key, value)| Some((key, value?))).collect()
}

/// Writes the value of `key` in YAML.
fn write_yaml(out: &mut String, key: &str, value: &Value) -> fmt::Result {
    match (value, value.as_str()) {
        (_, Some(text)) if FREE_TEXT.contains(&key) => {
            out.write_str("!str \"")?;
            for c in text.chars() {
                // The assembler strips its comments from the YAML too, so punctuation is escaped.
                match c.is_ascii_alphanumeric() || matches!(c, '_' | '.') {
                    true => out.write_char(c)?,
                    false => write!(out, "\\U{:08x}", u32::from(c))?,
                }
            }
            out.write_char('"')
        }
        (_, Some(word)) => out.write_str(word),
        (Value::Map(entries), _) => {
            let entries = entries.iter().filter_map(|(key, value)| Some((key.as_str()?, value)));
            out.write_str("{ ")?;
            for (position, (key, value)) in entries.enumerate() {
                out.extend([if position == 0 { "" } else { ", " }, key, ": "]);
                write_yaml(out, key, value)?;
            }
            out.write_str(" }")
        }
        _ => write!(out, "{value}"),
    }
}

fn write_kernel(out: &mut String, kernel: &Entries) -> fmt::Result {
    for (position, (key, value)) in kernel.iter().enumerate() {
        out.extend([if position == 0 { "  - " } else { "    " }, key, ":"]);
        match value {
            Value::Array(all) if *key == ".args" && !all.is_empty() => {
                for argument in all {
                    out.write_str("\n      - ")?;
                    write_yaml(out, "", argument)?;
                }
            }
            _ => {
                out.write_char(' ')?;
                write_yaml(out, key, value)?;
            }
        }
        out.write_char('\n')?;
    }
    Ok(())
}

/// The directive for one kernel.
pub fn text(kernel: &Entries, target: &Target) -> String {
    let mut text = String::from("\t.amdgpu_metadata\n---\namdhsa.version: [1, 2]\n");
    // Writing to a string cannot fail.
    _ = writeln!(text, "amdhsa.target: amdgcn-amd-amdhsa--{}\namdhsa.kernels:", target.name());
    _ = write_kernel(&mut text, kernel);
    text + "...\n\t.end_amdgpu_metadata\n"
}
