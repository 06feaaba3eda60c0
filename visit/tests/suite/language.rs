//! A small language of functions, statements and expressions, written as s-expressions.

use jibe_visit::laws::Generate;
use jibe_visit::{Arena, Flags, Id, Interner, Ir, List, ListId, Node};

pub const PRODUCT: Flags = Flags::new::<0>();

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Node, Generate)]
#[node(tracked)]
pub struct Name(pub char);

#[derive(Clone, Copy, Debug, Node, Generate)]
pub enum Expr {
    Number(i64),
    Variable(Id<Name>),
    #[node(unique)]
    Random,
    Neg(Id<Expr>),
    Add(Id<Expr>, Id<Expr>),
    #[node(flags = PRODUCT)]
    Mul(Id<Expr>, Id<Expr>),
    Let(Id<Name>, Id<Expr>, Id<Expr>),
    Block(ListId<Id<Statement>>),
}

#[derive(Clone, Copy, Debug, Node, Generate)]
pub struct Statement {
    pub value: Id<Expr>,
    #[node(side)]
    pub line: u32,
}

#[derive(Clone, Debug, Node, Generate)]
pub struct Function {
    pub name: String,
    pub body: Id<Expr>,
}

#[derive(Clone, Debug, Node, Generate)]
pub struct Program(pub Vec<Id<Function>>);

#[derive(Clone, Default, Ir)]
pub struct Context {
    name: Interner<Name>,
    expr: Arena<Expr>,
    statement: Arena<Statement>,
    statements: Arena<List<Id<Statement>>>,
    function: Arena<Function>,
    program: Arena<Program>,
}

impl Context {
    /// `(+ 1 x)`, `(* a b)`, `(- a)`, `(let x a b)`, `(do a b …)`, and `?` for `Random`.
    pub fn parse(&mut self, text: &str) -> Id<Expr> {
        let spaced = text.replace('(', " ( ").replace(')', " ) ");
        self.next_expr(&mut spaced.split_whitespace()).unwrap()
    }

    fn next_expr<'a>(&mut self, words: &mut impl Iterator<Item = &'a str>) -> Option<Id<Expr>> {
        let expr = match words.next()? {
            ")" => return None,
            "?" => Expr::Random,
            "(" => {
                let head = words.next()?;
                let parts: Vec<_> = std::iter::from_fn(|| self.next_expr(words)).collect();
                match (head, &parts[..]) {
                    ("-", &[a]) => Expr::Neg(a),
                    ("+", &[a, b]) => Expr::Add(a, b),
                    ("*", &[a, b]) => Expr::Mul(a, b),
                    ("let", &[x, a, b]) if let Expr::Variable(x) = self[x] => Expr::Let(x, a, b),
                    _ => self.block(parts),
                }
            }
            word if let Ok(number) = word.parse() => Expr::Number(number),
            word => Expr::Variable(self.add(Name(word.chars().next()?))),
        };
        Some(self.add(expr))
    }

    pub fn block(&mut self, values: Vec<Id<Expr>>) -> Expr {
        let statements: Vec<_> = values
            .into_iter()
            .zip(1..)
            .map(|(value, line)| self.add(Statement { value, line }))
            .collect();
        Expr::Block(self.list(statements))
    }

    pub fn show(&self, expr: Id<Expr>) -> String {
        match self[expr] {
            Expr::Number(number) => number.to_string(),
            Expr::Variable(name) => self[name].0.to_string(),
            Expr::Random => "?".to_owned(),
            Expr::Neg(a) => format!("(- {})", self.show(a)),
            Expr::Add(a, b) => format!("(+ {} {})", self.show(a), self.show(b)),
            Expr::Mul(a, b) => format!("(* {} {})", self.show(a), self.show(b)),
            Expr::Let(x, a, b) => format!("(let {} {} {})", self[x].0, self.show(a), self.show(b)),
            Expr::Block(body) => {
                let values = self[body].iter().map(|&it| format!(" {}", self.show(self[it].value)));
                format!("(do{})", values.collect::<String>())
            }
        }
    }

    /// A line `name = body` for each function.
    pub fn parse_program(&mut self, text: &str) -> Id<Program> {
        let functions = text.lines().filter_map(|line| line.split_once('=')).map(|(name, body)| {
            let body = self.parse(body);
            self.add(Function { name: name.trim().to_owned(), body })
        });
        let program = Program(functions.collect());
        self.add(program)
    }

    pub fn show_program(&self, program: Id<Program>) -> String {
        let line =
            |&it: &Id<Function>| format!("{} = {}\n", self[it].name, self.show(self[it].body));
        self[program].0.iter().map(line).collect()
    }
}

/// A context with one expression.
pub fn parsed(text: &str) -> (Context, Id<Expr>) {
    let mut cx = Context::default();
    let root = cx.parse(text);
    (cx, root)
}
