//! Reads and checks the built-in files, and lays out what [`Prepared`](super::Prepared) reads.
//!
//! What start-up needs lies together at the end, so that it touches few pages.

use super::super::Result;
use super::super::definitions::{Definition, Definitions, Origin};
use super::super::items::Template;
use super::codec::Writer;
use super::{File, Files, Header, Index, Table, slot_of};
use crate::rule::{Head, Rule};
use crate::source::Source;
use crate::spelling::FeatureTest;
use std::sync::Arc;

/// What [`Prepared::new`](super::Prepared::new) takes for the files of `stages`, which are loaded into `definitions`.
pub fn prepare(mut definitions: Definitions, stages: &[Files]) -> Result<Vec<u8>> {
    let (mut rules, mut files, mut sets) = (Vec::new(), Vec::new(), Vec::new());
    for stage in stages {
        for (name, text) in *stage {
            let source = Source::built_in(name, text);
            definitions.name_items(&source, text, |definitions, kind, template| {
                rules.push((definitions.rule(&source, kind, &template, definitions.count())?, template));
                Ok(())
            })?;
            files.push((definitions.count(), rules.len()));
        }
        sets.push((definitions.count(), definitions.sets.clone()));
    }
    // Reading one may make an instance of another.
    definitions.signatures();
    let mut writer = Writer { bytes: Vec::new(), definitions: &definitions };
    let all: Vec<&Definition> = (0..definitions.count()).map(|position| definitions.at(position)).collect();
    let templates = put_templates(&mut writer, &all);
    let rule_templates: Vec<usize> = rules.iter().map(|(_, template)| writer.put(template)).collect();
    let records: Vec<usize> = all.iter().zip(templates).map(|(it, at)| put_definition(&mut writer, it, at)).collect();
    let instances: Vec<Vec<usize>> =
        rules.iter().map(|(rule, _)| rule.instances().iter().map(|it| writer.put(it)).collect()).collect();
    let mut tests = Vec::new();
    let heads: Vec<Table> =
        rules.iter().zip(instances).map(|((rule, _), at)| put_heads(&mut writer, rule, &at, &mut tests)).collect();
    let mut stages = Vec::new();
    for (count, sets) in sets {
        let mut sets: Vec<_> = sets.iter().map(|(name, members)| (name.clone(), members.clone())).collect();
        sets.sort_by(|a, b| a.0.cmp(&b.0));
        stages.push((count, writer.put(&sets)));
    }
    let tests: Vec<usize> = tests.iter().map(|test| writer.put(test)).collect();
    let (mut first, mut listed) = (0, Vec::new());
    for (definitions_end, end) in files {
        let start = writer.put(&(end - first));
        for index in first..end {
            let Rule { name, kind, span, roots, visible_definitions, .. } = &rules[index].0;
            writer.put(name);
            writer.put(&(*kind, *span));
            writer.put(roots);
            writer.put(&(*visible_definitions, (heads[index], rule_templates[index])));
        }
        listed.push(File { definitions_end, rules: start });
        first = end;
    }
    let mut names = definitions.names();
    names.sort_by_key(|(_, position)| *position);
    let header = Header {
        records: put_table(&mut writer, records),
        tests: put_table(&mut writer, tests),
        names: put_index(&mut writer, &names),
        intrinsics: put_index(&mut writer, &Vec::from_iter(definitions.intrinsics())),
        files: listed,
        stages,
    };
    let start = writer.put(&header);
    put_table(&mut writer, [start]);
    Ok(writer.bytes)
}

fn put_table(writer: &mut Writer<'_>, words: impl IntoIterator<Item = usize>) -> Table {
    let start = writer.bytes.len();
    for word in words {
        writer.bytes.extend(u32::try_from(word).expect("the built-in files are small").to_le_bytes());
    }
    Table { start, count: (writer.bytes.len() - start) / 4 }
}

fn put_index(writer: &mut Writer<'_>, entries: &[(&str, usize)]) -> Index {
    let mut slots = vec![0; (2 * entries.len() + 1).next_power_of_two()];
    for (name, position) in entries {
        let mut slot = slot_of(name, slots.len());
        while slots[slot] != 0 {
            slot = (slot + 1) % slots.len();
        }
        slots[slot] = writer.put(position);
        writer.put_bytes(name.as_bytes());
    }
    Index(put_table(writer, slots))
}

/// For each definition, where its item is and which copy of that it is.
fn put_templates(writer: &mut Writer<'_>, all: &[&Definition]) -> Vec<(usize, usize)> {
    let mut last: Option<(&Arc<Template<'static>>, usize)> = None;
    let mut places = Vec::new();
    for definition in all {
        let Origin::Text(template, copy) = &definition.origin else { unreachable!("it was only named") };
        let known = last.filter(|(known, _)| Arc::ptr_eq(known, template));
        let (_, start) = *last.insert(known.unwrap_or_else(|| (template, writer.put(&**template))));
        places.push((start, *copy));
    }
    places
}

fn put_definition(writer: &mut Writer<'_>, definition: &Definition, template: (usize, usize)) -> usize {
    let Some(signature) = definition.signature(writer.definitions) else { return writer.put(&(template, false)) };
    let mut made = signature.made();
    made.sort_by_key(|(_, op)| op.key);
    let made: Vec<_> = made.into_iter().map(|(types, op)| (types, writer.put(&*op))).collect();
    let start = writer.put(&(template, true));
    signature.put(writer);
    writer.put(&made);
    start
}

fn put_heads(writer: &mut Writer<'_>, rule: &Rule, offsets: &[usize], tests: &mut Vec<FeatureTest>) -> Table {
    let mut words = Vec::new();
    for (position, (instance, offset)) in rule.instances().iter().zip(offsets).enumerate() {
        let Head { operands, on, is_modifier, uniform_operands, .. } = Head::of(instance, position);
        let test = tests.iter().position(|known| known == on).unwrap_or_else(|| {
            tests.push(on.clone());
            tests.len() - 1
        });
        words.push(instance.root_operation().key as usize);
        words.extend(operands.map(|key| key as usize));
        words.extend([test << 3 | (uniform_operands as usize) << 1 | usize::from(is_modifier), *offset]);
    }
    put_table(writer, words)
}
