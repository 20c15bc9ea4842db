//! Parses one item: a function, an opaque function, an operation, an instruction, a vector intrinsic or a rule.

use super::Result;
use super::ast::*;
use super::expression::Evaluator;
use super::syntax::Parser;
use crate::rule::RuleKind;
use crate::types::Type;

const MAX_PARAMETERS: usize = 16;
const MAX_LANES: u32 = 256;

/// Each with whether it is wanted.
type Features = Vec<(Name, bool)>;

impl Parser<'_, '_> {
    pub fn item(&mut self, evaluator: &mut Evaluator<'_>) -> Result<Item> {
        let item = match &self.name()?.text[..] {
            "fn" => {
                let (name, params) = (self.name()?, self.parameters()?);
                let assumptions = if self.eat("assumes") { self.separated(Self::text)? } else { Vec::new() };
                self.expect("=")?;
                Item::Function(FunctionItem { name, params, assumptions, body: self.expression()? })
            }
            "opaque" => Item::Opaque(self.opaque()?),
            "vector" => Item::Vector(self.vector(evaluator)?),
            "op" => Item::Operation(self.operation(false)?),
            "inst" => Item::Operation(self.operation(true)?),
            "combine" => Item::Rule(self.rule(RuleKind::Combine)?),
            "expand" => Item::Rule(self.rule(RuleKind::Expand)?),
            _ => Item::Rule(self.rule(RuleKind::Select)?),
        };
        if self.peek().is_some() { Err(self.expected("an operator or the next item")) } else { Ok(item) }
    }

    fn parameter(&mut self) -> Result<Param> {
        let lazy = self.eat("lazy");
        let name = self.name()?;
        Ok(Param { name, ty: if self.eat(":") { Some(self.name()?) } else { None }, lazy })
    }

    fn parameters(&mut self) -> Result<Vec<Param>> {
        self.expect("(")?;
        let params = self.list(")", Self::parameter)?;
        for (index, param) in params.iter().enumerate() {
            if index == MAX_PARAMETERS {
                return Err(self.source.error(param.name.span, format!("more than {MAX_PARAMETERS} parameters")));
            }
            if params[..index].iter().any(|earlier| earlier.name.text == param.name.text) {
                return Err(self.source.error(param.name.span, "two parameters have this name"));
            }
        }
        Ok(params)
    }

    fn opaque(&mut self) -> Result<OpaqueItem> {
        let (name, params) = (self.name()?, self.parameters()?);
        self.expect("->")?;
        let result = self.parameter()?;
        self.expect("witness")?;
        let witness = self.binding()?;
        self.expect("ensures")?;
        Ok(OpaqueItem { name, params, result, witness, ensures: self.expression()? })
    }

    fn vector_type(&mut self, evaluator: &mut Evaluator<'_>) -> Result<VectorType> {
        let name = self.name()?;
        let lane = evaluator.resolve_type(&name)?;
        let count = if self.eat("[") { Some(evaluator.static_number(&self.expression()?)?) } else { None };
        count.map_or(Ok(()), |_| self.expect("]"))?;
        match (lane, count) {
            (Type::Int(_) | Type::Float(_), None | Some(1..=MAX_LANES)) => Ok(VectorType { lane, count }),
            _ => Err(self.source.error(name.span, format!("a vector has 1 to {MAX_LANES} integer or float lanes"))),
        }
    }

    fn vector(&mut self, evaluator: &mut Evaluator<'_>) -> Result<VectorItem> {
        let name = Name { text: self.text()?, span: self.last_span() };
        self.expect("(")?;
        let (mut immediates, mut positions) = (Vec::new(), 0..);
        let params = self.list(")", |parser| {
            let name = parser.name()?;
            parser.expect(":")?;
            let ty = parser.vector_type(evaluator)?;
            let condition = parser.eat("if").then(|| parser.expression()).transpose()?;
            immediates.extend(positions.next().zip(condition));
            Ok((name, ty))
        })?;
        self.expect("->")?;
        let result = self.vector_type(evaluator)?;
        self.expect("=")?;
        Ok(VectorItem { name, params, immediates, result, body: self.expression()? })
    }

    /// An optional `on a, !b`.
    fn features(&mut self) -> Result<Features> {
        if !self.eat("on") {
            return Ok(Vec::new());
        }
        self.separated(|parser| {
            let wanted = !parser.eat("!");
            let name = parser.name()?;
            if !parser.features.contains(&&name.text[..]) {
                let message = format!("unknown feature `{}`; there are {}", name.text, parser.features.join(", "));
                return Err(parser.source.error(name.span, message));
            }
            Ok((name, wanted))
        })
    }

    fn operation(&mut self, is_instruction: bool) -> Result<OperationItem> {
        let (name, params) = (self.dotted_name()?, self.parameters()?);
        self.expect("->")?;
        let results = if is_instruction && self.eat("(") { self.list(")", Self::name)? } else { vec![self.name()?] };
        if results.is_empty() {
            return Err(self.source.error(self.last_span(), "an instruction has at least one result"));
        }
        let common = if is_instruction { self.features()? } else { Vec::new() };
        let (mut variables, mut spellings, mut assumptions, mut clauses) = (vec![], vec![], vec![], vec![]);
        let (mut commutes, mut intrinsic, mut evidence) = (false, None, None);
        while !self.eat("=") {
            if self.eat("commutes") {
                commutes = true;
            } else if self.eat("assumes") {
                assumptions.extend(self.separated(Self::text)?);
            } else if self.eat("let") {
                clauses.push(Clause::Let(self.binding()?));
            } else if self.eat("undefined") {
                self.expect("if")?;
                clauses.push(Clause::Undefined(self.expression()?));
            } else if is_instruction && self.eat("as") {
                let format = self.name()?;
                let mnemonic = if self.eat("(") { self.list(")", Self::text)?.concat() } else { name.text.clone() };
                let on = feature_test(&[common.clone(), self.features()?].concat());
                spellings.push(SpellingItem { format, mnemonic, on });
            } else if is_instruction && self.eat("evidence") {
                evidence = Some(self.text()?);
            } else if is_instruction {
                return Err(self.expected("`as`, `commutes`, `evidence`, `assumes`, `let`, `undefined if` or `=`"));
            } else if self.eat("where") {
                variables.extend(self.separated(|parser| {
                    let variable = parser.name()?;
                    parser.expect(":")?;
                    Ok((variable, parser.name()?))
                })?);
            } else if self.eat("intrinsic") {
                intrinsic = Some(self.text()?);
            } else if self.eat("requires") {
                clauses.push(Clause::Requires(self.expression()?));
            } else if self.eat("poison") {
                let flag = if self.at("if") { None } else { Some(self.name()?) };
                self.expect("if")?;
                clauses.push(Clause::Poison { flag, condition: self.expression()? });
            } else {
                return Err(self.expected("`where`, `commutes`, `let`, `poison if`, `undefined if` or `=`"));
            }
        }
        if is_instruction && spellings.is_empty() {
            return Err(self.source.error(name.span, "an instruction needs a format, such as `as vop3`"));
        }
        let body = self.expression()?;
        Ok(OperationItem {
            name,
            params,
            results,
            variables,
            commutes,
            intrinsic,
            spellings,
            evidence,
            assumptions,
            clauses,
            body,
        })
    }

    fn rule(&mut self, kind: RuleKind) -> Result<RuleItem> {
        let (name, on, pattern) = (self.name()?, self.features()?, self.expression()?);
        let (mut guards, mut preferences, mut hints) = (Vec::new(), Vec::new(), Vec::new());
        while !self.eat("=>") {
            if self.eat("if") {
                guards.push(self.expression()?);
            } else if self.eat("prefer") {
                preferences.push(self.expression()?);
            } else {
                return Err(self.expected("`if`, `prefer` or `=>`"));
            }
        }
        let replacement = self.expression()?;
        loop {
            hints.push(if self.eat("lemma") {
                HintItem::Lemma(self.expression()?)
            } else if self.eat("split") {
                HintItem::Split(self.expression()?)
            } else if self.eat("try") {
                HintItem::Try(self.separated(|parser| {
                    let leaf = parser.name()?;
                    parser.expect("=")?;
                    Ok((leaf, parser.expression()?))
                })?)
            } else {
                return Ok(RuleItem { kind, name, on, pattern, guards, preferences, replacement, hints });
            });
        }
    }
}
