//! A function's definition around its body: linkage, convention, parameters, attributes and properties.

use super::annotations::{annotated_directives, unknown_annotation};
use super::attribute_lists::Written;
use super::attributes::ValueAttributes;
use super::body::Body;
use super::context::{Annotation, Context, Purpose};
use super::cursor::Cursor;
use super::fault::Parsed;
use super::function_attributes::FunctionAttributes;
use super::globals::binding;
use super::lexer::Kind;
use super::outline::body_start;
use super::platform::ExtraNans;
use super::treatment::{Objection, Treatment};
use crate::function::{Binding, Convention, Function, LARGEST_GROUP, Linkage, Placement, Visibility};
use std::rc::Rc;

/// What stands before the result's type.
#[derive(Default)]
struct Prefix {
    linkage: Linkage,
    convention: Option<String>,
    is_shader: bool,
    result: ValueAttributes,
}

/// What stands between the parameters and the body.
struct Suffix {
    attributes: Rc<FunctionAttributes>,
    placement: Placement,
    required_group: Option<[u32; 3]>,
    descriptions: Vec<(String, Vec<String>)>,
}

fn prefix(cursor: &mut Cursor<'_>) -> Parsed<Prefix> {
    let mut prefix = Prefix::default();
    while !cursor.at_type() {
        match cursor.peek() {
            word @ ("private"
            | "internal"
            | "linkonce"
            | "linkonce_odr"
            | "weak"
            | "weak_odr"
            | "available_externally") => prefix.linkage.binding = binding(word),
            "hidden" => prefix.linkage.visibility = Visibility::Hidden,
            "protected" => prefix.linkage.visibility = Visibility::Protected,
            "external" | "default" | "dso_local" | "dso_preemptable" | "dllexport" | "dllimport" | "ccc" => {}
            _ if cursor.value_attribute(&mut prefix.result)? => continue,
            word if cursor.kind() == Kind::Word && cursor.ahead(1).kind() != Kind::Global => {
                let treatment = cursor.vocabulary.convention(word);
                if treatment == Treatment::Refused {
                    let number = if word == "cc" { format!(" {}", cursor.ahead(1).peek()) } else { String::new() };
                    return Err(cursor.ahead(1).unsupported(format!("the calling convention `{word}{number}`")));
                }
                prefix.is_shader = treatment == Treatment::Modelled;
                prefix.convention = Some(word.to_string());
            }
            _ => return Err(cursor.expected("a type")),
        }
        cursor.pass();
    }
    Ok(prefix)
}

impl<'a> Body<'a> {
    fn suffix(&mut self, cursor: &mut Cursor<'a>, name: &str, linkage: Linkage) -> Parsed<Suffix> {
        let (mut written, mut placement, mut required_group) = (Written::default(), Placement::default(), None);
        let mut descriptions = if self.is_kernel { self.context.language() } else { Vec::new() };
        while cursor.position < self.cursor.position {
            let start = cursor.clone();
            match cursor.advance() {
                "unnamed_addr" | "local_unnamed_addr" => {}
                "addrspace" => {
                    *cursor = start;
                    if cursor.address_space()? != 0 {
                        self.note_uncompilable("a function outside address space 0".to_string());
                    }
                }
                "section" => placement.section = Some(cursor.name(Kind::Text, "a section's name")?.into_owned()),
                "align" => placement.alignment = cursor.power_of_two()?,
                "comdat" => {
                    let comdat = cursor.comdat_name(name.to_string().into())?;
                    placement.has_own_group = self.joins_comdat(&comdat, name, linkage);
                }
                word @ ("partition" | "gc") => {
                    let treatment = if word == "gc" { Treatment::Convention } else { Treatment::Demand };
                    cursor.name(Kind::Text, "a string")?;
                    self.raise(&Objection { treatment, construct: format!("`{word}`") })?;
                }
                "personality" if self.context.platform.is_linked => {
                    self.linker.linked.personality = cursor.symbol_operand(self.context)?
                }
                // Only `invoke` and the pads use it, which are then refused.
                "personality" => {
                    cursor.skip_type()?;
                    cursor.skip_constant()?;
                }
                word @ ("prefix" | "prologue") => return Err(self.unsupported(format!("`{word}` data"))),
                kind if start.kind() == Kind::Metadata => {
                    if kind == "!dbg" && self.context.platform.is_linked {
                        self.linker.linked.start = self.context.position(cursor);
                    }
                    if kind == "!reqd_work_group_size" {
                        required_group = Some(self.group_sizes(cursor)?);
                    }
                    if self.is_kernel && (kind.starts_with("!kernel_arg_") || kind == "!work_group_size_hint") {
                        descriptions.push((kind[1..].to_string(), self.context.words(cursor)));
                    }
                    self.treat(cursor.vocabulary.attachment(&kind[1..]), || format!("the metadata `{kind}`"))?;
                    cursor.skip_node()?;
                }
                _ => {
                    *cursor = start;
                    written.read(cursor)?;
                }
            }
        }
        let attributes = written.understood(self.context)?;
        if let Some(alignment) = attributes.all.get("align") {
            let bytes = alignment.parse().ok().filter(|bytes: &u64| bytes.is_power_of_two());
            placement.alignment = bytes.ok_or_else(|| self.unsupported(format!("the alignment {alignment}")))?;
        }
        Ok(Suffix { attributes, placement, required_group, descriptions })
    }

    /// Whether the function needs a section group of its name. A weak or local one can do without another's.
    fn joins_comdat(&mut self, comdat: &str, name: &str, linkage: Linkage) -> bool {
        match self.context.items.comdats.get(comdat).copied() {
            Some("any") if comdat == name && linkage.binding != Binding::Local => return true,
            Some("any") if linkage.binding != Binding::Global => {}
            Some("nodeduplicate") => {}
            _ => self.note_uncompilable(format!("the comdat `{comdat}`")),
        }
        false
    }

    fn group_sizes(&self, node: &Cursor<'a>) -> Parsed<[u32; 3]> {
        let operands = self.context.operands(node).unwrap_or_default();
        let sizes: Option<Vec<u32>> = operands.iter().map(|typed| typed.ahead(1).peek().parse().ok()).collect();
        sizes.and_then(|sizes| sizes.try_into().ok()).ok_or_else(|| self.unsupported("this `!reqd_work_group_size`"))
    }

    /// Raises what the module, the annotations and the attributes have against the function.
    fn objections(&mut self, attributes: &FunctionAttributes, annotations: &[Annotation<'a>]) -> Parsed<()> {
        let (context, header) = (self.context, self.origin);
        for objection in &attributes.objections {
            self.raise(objection)?;
        }
        if let Some(known) = context.platform.threads.annotations
            && let Some(key) = unknown_annotation(annotations, known, context.vocabulary.launch.directives)
        {
            return Err(self.unsupported(format!("the annotation `{key}`")));
        }
        if self.is_kernel
            && let Some(construct) = context.platform.system.foreign_kernel
        {
            self.treat(Treatment::Convention, || construct.to_string())?;
        }
        for (objection, line) in &context.flags.objections {
            self.origin.line = *line;
            self.raise(objection)?;
        }
        self.origin = header;
        Ok(())
    }
}

/// Reads the definition whose first token after `define` is at `cursor`.
pub fn function<'a>(mut cursor: Cursor<'a>, context: &'a Context<'a>, is_for_proof: bool) -> Parsed<Function> {
    let (header, body_start) = (cursor.origin(), body_start(&cursor.moved_to(cursor.position - 1))?);
    let start = cursor.clone();
    let Prefix { linkage, mut convention, is_shader, result: result_attributes } = prefix(&mut cursor)?;
    let mut result = result_attributes.parameter(cursor.value_shape(context)?);
    let name = cursor.name(Kind::Global, "the function's name")?.into_owned();
    let mut body = Body::new(body_start, context, result.shape.clone(), result_attributes.clone());
    body.is_for_proof = is_for_proof;
    if body.forgets_promises() {
        body.note_unmodelled("a part of a linked program".to_string());
    }
    body.origin = header;
    let annotations = context.annotations.get(&name[..]).map_or(&[][..], Vec::as_slice);
    let (platform, vocabulary) = (&context.platform, context.vocabulary);
    if let Some(known) = platform.threads.annotations
        && annotations.iter().any(|(key, number)| key == known.kernel_key && *number == Some(1))
    {
        convention = Some(known.kernel_convention.to_string());
    }
    let is_kernel = convention.as_deref().is_some_and(|keyword| vocabulary.kernel_conventions.contains(&keyword));
    body.is_kernel = convention.as_deref() == Some(platform.calls.kernel_convention);
    if platform.calls.passes_in_memory {
        result = body.passed(&result.shape, &result_attributes)?;
    } else if platform.calls.may_return_in_memory {
        body.check_layout(&result.shape)?;
        result.in_memory = context.layout.in_memory(&result.shape);
    }
    let (parameters, denormals) = if body.steps.is_some() {
        cursor.skip();
        body.step_parameters(&start)?
    } else {
        (body.parameters(&mut cursor)?, None)
    };
    body.origin = header;
    let Suffix { attributes, placement, required_group, descriptions } = body.suffix(&mut cursor, &name, linkage)?;
    body.objections(&attributes, annotations)?;
    body.null_is_valid = attributes.null_is_valid;
    let mut directives = attributes.directives.clone();
    directives.extend(annotated_directives(annotations, vocabulary.launch.directives));

    body.allocas.are_watched = ["ssp", "sspstrong", "sspreq"].iter().any(|name| attributes.all.get(name).is_some());
    body.linker.name.clone_from(&name);
    body.read_blocks()?;
    body.origin = header;
    body.check_pointer_uses(attributes.allowed);
    body.linker.linked.needs_protector = body.allocas.are_due_a_protector(&attributes.all);
    if body.linker.linked.needs_protector && !platform.is_linked {
        body.note_uncompilable("a stack protector".to_string());
    }
    let mut launch_bound = None;
    if context.purpose != Purpose::Compile {
        launch_bound = body.check_launch(&attributes, required_group, &directives);
        body.check_nans();
    }
    let mut mode = attributes.mode(is_shader);
    mode.any_nan_payload = platform.extra_nans == ExtraNans::AnyQuiet;
    if body.steps.is_some() {
        body.finish_steps(&mut mode, denormals)?;
    }
    Ok(Function {
        has_apertures: body.has_apertures(),
        descriptions,
        name,
        linkage,
        placement,
        convention: Convention { keyword: convention, is_kernel },
        parameters,
        result,
        mode,
        attributes: attributes.all.clone(),
        module_flags: context.flags.all.clone(),
        is_for_darwin: platform.system.is_darwin,
        dag: body.dag,
        blocks: body.blocks,
        origins: body.origins,
        names: body.names,
        unmodelled: body.unmodelled,
        loose: body.loose,
        uncompilable: body.uncompilable,
        launch_bound,
        aliasing: body.aliasing,
        undefs: body.undefs,
        objects: body.objects,
        constant_loads: body.constant_loads,
        vector_loads: body.vector_loads,
        group_size: attributes.group_size.unwrap_or(LARGEST_GROUP),
        required_group,
        directives,
        symbols: body.symbols,
        vectors: body.vectors,
        linked: platform.is_linked.then(|| body.linker.linked.into()),
        steps: body.steps,
    })
}
