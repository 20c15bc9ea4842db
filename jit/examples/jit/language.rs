//! A small language in which everything is an expression on 64-bit integers, and its parser.
//!
//! ```text
//! program  = { "fn" NAME "(" [ NAME { "," NAME } ] ")" block }
//! block    = "{" expr { ";" expr } "}"                        the value of the last
//! expr     = NAME "=" expr | operand { OPERATOR operand }     with C's precedence
//! operand  = NUMBER | NAME | NAME "(" [ expr { "," expr } ] ")" | "(" expr ")"
//!          | "if" expr block [ "else" block ] | "while" expr block
//! ```
//!
//! Variables start as 0, and a missing `else` and a loop give 0. Dividing by zero is undefined, as in C.

#[derive(Clone, Copy)]
pub enum Operator {
    Xor,
    And,
    Equal,
    Unequal,
    Less,
    Greater,
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
}

/// Each with its precedence.
const OPERATORS: [(&str, Operator, u8); 11] = [
    ("^", Operator::Xor, 1),
    ("&", Operator::And, 2),
    ("==", Operator::Equal, 3),
    ("!=", Operator::Unequal, 3),
    ("<", Operator::Less, 4),
    (">", Operator::Greater, 4),
    ("+", Operator::Add, 5),
    ("-", Operator::Subtract, 5),
    ("*", Operator::Multiply, 6),
    ("/", Operator::Divide, 6),
    ("%", Operator::Remainder, 6),
];

pub enum Expr<'a> {
    Number(i64),
    /// Variables are numbered within their function, the parameters first.
    Get(usize),
    Set(usize, Box<Self>),
    Binary(Operator, Box<[Self; 2]>),
    Call(&'a str, Vec<Self>),
    If(Box<[Self; 3]>),
    While(Box<[Self; 2]>),
    Then(Box<[Self; 2]>),
}

pub struct Function<'a> {
    pub name: &'a str,
    pub parameters: usize,
    pub variables: usize,
    pub body: Expr<'a>,
}

pub fn parse(text: &str) -> Result<Vec<Function<'_>>, String> {
    let (mut parser, mut functions) = (Parser { rest: text, variables: Vec::new() }, Vec::new());
    while !parser.peek().is_empty() {
        functions.push(parser.function()?);
    }
    Ok(functions)
}

struct Parser<'a> {
    rest: &'a str,
    variables: Vec<&'a str>,
}

impl<'a> Parser<'a> {
    /// The next token, which is empty at the end.
    fn peek(&self) -> &'a str {
        let rest = self.rest.trim_start();
        let word = rest.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(rest.len());
        let sign = if rest.starts_with("==") || rest.starts_with("!=") { 2 } else { rest.ceil_char_boundary(1) };
        &rest[..word.max(sign)]
    }

    fn next(&mut self) -> &'a str {
        let token = self.peek();
        self.rest = &self.rest.trim_start()[token.len()..];
        token
    }

    fn eat(&mut self, token: &str) -> bool {
        let is_there = self.peek() == token;
        if is_there {
            self.next();
        }
        is_there
    }

    fn expect(&mut self, token: &str) -> Result<(), String> {
        if self.eat(token) { Ok(()) } else { Err(format!("expected `{token}`, found `{}`", self.peek())) }
    }

    fn name(&mut self) -> Result<&'a str, String> {
        let token = self.next();
        if token.starts_with(char::is_alphabetic) { Ok(token) } else { Err(format!("unexpected `{token}`")) }
    }

    /// What follows an opening bracket.
    fn list<T>(&mut self, item: fn(&mut Self) -> Result<T, String>) -> Result<Vec<T>, String> {
        let mut items = Vec::new();
        while !self.eat(")") {
            if !items.is_empty() {
                self.expect(",")?;
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn variable(&mut self, name: &'a str) -> usize {
        self.variables.iter().position(|known| *known == name).unwrap_or_else(|| {
            self.variables.push(name);
            self.variables.len() - 1
        })
    }

    fn function(&mut self) -> Result<Function<'a>, String> {
        self.expect("fn")?;
        let name = self.name()?;
        self.expect("(")?;
        self.variables = self.list(Self::name)?;
        let parameters = self.variables.len();
        let body = self.block()?;
        Ok(Function { name, parameters, variables: self.variables.len(), body })
    }

    fn block(&mut self) -> Result<Expr<'a>, String> {
        self.expect("{")?;
        let mut value = self.expression()?;
        while self.eat(";") {
            value = Expr::Then([value, self.expression()?].into());
        }
        self.expect("}")?;
        Ok(value)
    }

    fn expression(&mut self) -> Result<Expr<'a>, String> {
        self.above(0)
    }

    /// An expression whose operators bind more tightly than `floor`.
    fn above(&mut self, floor: u8) -> Result<Expr<'a>, String> {
        let mut left = self.operand()?;
        while let Some(&(_, operator, level)) = OPERATORS.iter().find(|it| it.0 == self.peek() && it.2 > floor) {
            self.next();
            left = Expr::Binary(operator, [left, self.above(level)?].into());
        }
        Ok(left)
    }

    fn operand(&mut self) -> Result<Expr<'a>, String> {
        if let Ok(number) = self.peek().parse() {
            self.next();
            return Ok(Expr::Number(number));
        }
        if self.eat("(") {
            let inner = self.expression()?;
            self.expect(")")?;
            return Ok(inner);
        }
        Ok(match self.name()? {
            "if" => {
                let (condition, then) = (self.expression()?, self.block()?);
                let otherwise = if self.eat("else") { self.block()? } else { Expr::Number(0) };
                Expr::If([condition, then, otherwise].into())
            }
            "while" => Expr::While([self.expression()?, self.block()?].into()),
            name if self.eat("(") => Expr::Call(name, self.list(Self::expression)?),
            name if self.eat("=") => Expr::Set(self.variable(name), self.expression()?.into()),
            name => Expr::Get(self.variable(name)),
        })
    }
}
