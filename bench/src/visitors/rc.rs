//! Sail's design in Rust: `Rc` trees, a visitor that gives back the same pointer where nothing
//! changed, and `ptr_eq` to tell. It has the nodes that `.ir` files use.
//!
//! It gets every advantage that keeps the design: static dispatch, interned names, slices for
//! lists, and all the sharing that Jibe's parser finds.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use jibe::ir;

#[derive(Clone, Copy, PartialEq)]
pub struct Symbol(u32);

pub fn symbol(spelling: &str) -> Symbol {
    thread_local!(static SYMBOLS: RefCell<HashMap<String, u32>> = RefCell::default());
    SYMBOLS.with_borrow_mut(|symbols| {
        let next = symbols.len() as u32;
        Symbol(*symbols.entry(spelling.to_owned()).or_insert(next))
    })
}

#[derive(Clone, Copy, PartialEq)]
pub enum Name {
    Source(Symbol),
    Other(ir::Name),
}

#[derive(PartialEq)]
pub enum Ctyp {
    Plain(ir::Ctyp),
    Named(Symbol, Rc<[Rc<Ctyp>]>),
    Tuple(Rc<[Rc<Ctyp>]>),
    Container(Option<u32>, Rc<Ctyp>),
}

#[derive(PartialEq)]
pub enum Cval {
    Id(Name, Rc<Ctyp>),
    Member(Symbol, Rc<Ctyp>),
    Lit(ir::Literal, Rc<Ctyp>),
    Ref(Name, Rc<Ctyp>),
    Tuple(Rc<[Rc<Cval>]>, Rc<Ctyp>),
    Struct(Rc<[(Symbol, Rc<Cval>)]>, Rc<Ctyp>),
    CtorKind(Rc<Cval>, Symbol),
    CtorUnwrap(Rc<Cval>, Symbol, Rc<Ctyp>),
    TupleMember(Rc<Cval>, u32),
    Call(ir::Op, Rc<[Rc<Cval>]>),
    Field(Rc<Cval>, Symbol, Rc<Ctyp>),
}

#[derive(PartialEq)]
pub enum Clexp {
    Id(Name, Rc<Ctyp>),
    Field(Rc<Clexp>, Symbol, Rc<Ctyp>),
    Addr(Rc<Clexp>),
    Tuple(Rc<Clexp>, u32),
}

type Location = Option<ir::LocationId>;

#[derive(PartialEq)]
pub enum Instr {
    Decl(Rc<Ctyp>, Name, Location),
    Init(Rc<Ctyp>, Name, Rc<Cval>, Location),
    Jump(Rc<Cval>, (ir::Label, Location)),
    Funcall(Rc<Clexp>, Symbol, Rc<[Rc<Ctyp>]>, Rc<[Rc<Cval>]>, Location),
    Extern(Rc<Clexp>, Rc<Ctyp>, Symbol, Rc<[Rc<Ctyp>]>, Rc<[Rc<Cval>]>, Location),
    Copy(Rc<Clexp>, Rc<Cval>, Location),
    Undefined(Rc<Ctyp>, Location),
    End(Name, Location),
    Plain(ir::Instr),
}

#[derive(Clone, PartialEq)]
pub struct Body(pub Rc<[Rc<Instr>]>);

#[derive(PartialEq)]
pub enum Cdef {
    Register(Name, Rc<Ctyp>, Body),
    Enum(Symbol, Rc<[Symbol]>),
    Aggregate(Symbol, Rc<[(Symbol, Rc<Ctyp>)]>),
    Let(Rc<[(Name, Rc<Ctyp>)]>, Body),
    Val(Symbol, Rc<[Rc<Ctyp>]>, Rc<Ctyp>),
    Fundef(Symbol, Rc<[Name]>, Body),
    Pragma(ir::CdefKind),
}

pub type Module = Rc<[Rc<Cdef>]>;

#[allow(dead_code, reason = "the three visitors do not use every action")]
pub enum Action<T> {
    SkipChildren,
    ChangeTo(T),
    DoChildren,
    DoChildrenPost(Box<dyn FnOnce()>),
    ChangeDoChildrenPost(T, Box<dyn FnOnce(T) -> T>),
}
use Action::*;

macro_rules! visitor {
    ($($hook:ident($seen:ty) -> $subject:ty),*) => {
        pub trait Visitor {
            $(fn $hook(&mut self, _: &$seen) -> Action<$subject> { DoChildren })*
        }

        impl Visitor for Identity {
            $(fn $hook(&mut self, _: &$seen) -> Action<$subject> {
                self.0 += 1;
                DoChildren
            })*
        }
    };
}

visitor! {
    ident(Symbol) -> Symbol, name(Name) -> Name, ctyp(Rc<Ctyp>) -> Rc<Ctyp>,
    cval(Rc<Cval>) -> Rc<Cval>, clexp(Rc<Clexp>) -> Rc<Clexp>, instr(Rc<Instr>) -> Rc<Instr>,
    instrs([Rc<Instr>]) -> Vec<Rc<Instr>>, cdef(Rc<Cdef>) -> Rc<Cdef>
}

pub struct Identity(pub u64);

pub struct Rename {
    pub from: Symbol,
    pub to: Symbol,
}

impl Visitor for Rename {
    fn name(&mut self, &name: &Name) -> Action<Name> {
        if name == Name::Source(self.from) { ChangeTo(Name::Source(self.to)) } else { SkipChildren }
    }

    // No type holds a name.
    fn ctyp(&mut self, _: &Rc<Ctyp>) -> Action<Rc<Ctyp>> {
        SkipChildren
    }
}

pub struct Narrow([Rc<Ctyp>; 2]);

impl Default for Narrow {
    fn default() -> Self {
        Self([ir::Ctyp::Fint(64), ir::Ctyp::Fbits(64)].map(|ty| Rc::new(Ctyp::Plain(ty))))
    }
}

impl Visitor for Narrow {
    fn ctyp(&mut self, ty: &Rc<Ctyp>) -> Action<Rc<Ctyp>> {
        match **ty {
            Ctyp::Plain(ir::Ctyp::Lint) => ChangeTo(self.0[0].clone()),
            Ctyp::Plain(ir::Ctyp::Lbits) => ChangeTo(self.0[1].clone()),
            _ => DoChildren,
        }
    }
}

pub fn visit(visitor: &mut impl Visitor, module: &Module) -> Module {
    module.visit(visitor)
}

trait Visit: Clone {
    fn visit(&self, visitor: &mut impl Visitor) -> Self;

    /// OCaml's `==`.
    fn is(&self, other: &Self) -> bool;
}

#[inline]
fn obey<T: Clone>(action: Action<T>, node: &T, children: impl FnOnce(&T) -> T) -> T {
    match action {
        SkipChildren => node.clone(),
        ChangeTo(new) => new,
        DoChildren => children(node),
        DoChildrenPost(effect) => (children(node), effect()).0,
        ChangeDoChildrenPost(new, post) => post(children(&new)),
    }
}

impl Visit for Symbol {
    #[inline]
    fn visit(&self, visitor: &mut impl Visitor) -> Self {
        obey(visitor.ident(self), self, |&symbol| symbol)
    }

    fn is(&self, other: &Self) -> bool {
        self == other
    }
}

impl Visit for Name {
    #[inline]
    fn visit(&self, visitor: &mut impl Visitor) -> Self {
        obey(visitor.name(self), self, |&name| match name {
            Self::Source(symbol) => Self::Source(symbol.visit(visitor)),
            other => other,
        })
    }

    fn is(&self, other: &Self) -> bool {
        self == other
    }
}

impl<A: Visit, B: Visit> Visit for (A, B) {
    fn visit(&self, visitor: &mut impl Visitor) -> Self {
        (self.0.visit(visitor), self.1.visit(visitor))
    }

    fn is(&self, other: &Self) -> bool {
        self.0.is(&other.0) && self.1.is(&other.1)
    }
}

/// Allocates only from the first item that changes.
#[inline]
fn map_no_copy<T: Visit>(items: &Rc<[T]>, mut f: impl FnMut(usize) -> T) -> Rc<[T]> {
    for (index, item) in items.iter().enumerate() {
        let new = f(index);
        if !new.is(item) {
            let rest = (index + 1..items.len()).map(f);
            return items[..index].iter().cloned().chain([new]).chain(rest).collect();
        }
    }
    items.clone()
}

impl<T: Visit> Visit for Rc<[T]> {
    #[inline]
    fn visit(&self, visitor: &mut impl Visitor) -> Self {
        map_no_copy(self, |index| self[index].visit(visitor))
    }

    fn is(&self, other: &Self) -> bool {
        Rc::ptr_eq(self, other)
    }
}

impl Visit for Body {
    fn visit(&self, visitor: &mut impl Visitor) -> Self {
        let body = map_no_copy(&self.0, |index| {
            assert!(
                matches!(visitor.instrs(&self.0[index..]), DoChildren),
                "no visitor edits lists"
            );
            self.0[index].visit(visitor)
        });
        visitor.instrs(&[]);
        Self(body)
    }

    fn is(&self, other: &Self) -> bool {
        self.0.is(&other.0)
    }
}

/// The traversal of a sort: each variant with its children, and in brackets its other fields.
macro_rules! traversal {
    ($($sort:ident $hook:ident { $($variant:ident($([$before:ident])? $($child:ident),+ $([$after:ident])?))* })*) => {$(
        impl Visit for Rc<$sort> {
            fn visit(&self, visitor: &mut impl Visitor) -> Self {
                #[allow(unreachable_patterns)]
                obey(visitor.$hook(self), self, |node| match &**node {
                    $($sort::$variant($($before,)? $($child,)+ $($after)?) => {
                        let mut is_same = true;
                        $(let $child = {
                            let new = $child.visit(visitor);
                            is_same &= new.is($child);
                            new
                        };)+
                        match is_same {
                            true => node.clone(),
                            false => Rc::new($sort::$variant($(*$before,)? $($child,)+ $(*$after)?)),
                        }
                    })*
                    _ => node.clone(),
                })
            }

            fn is(&self, other: &Self) -> bool {
                Rc::ptr_eq(self, other)
            }
        }
    )*};
}

traversal! {
    Ctyp ctyp { Named(name, arguments) Tuple(elements) Container([length] element) }
    Cval cval {
        Id(name, ty) Member(name, ty) Lit([literal] ty) Ref(name, ty) Tuple(elements, ty)
        Struct(fields, ty) CtorKind(whole, name) CtorUnwrap(whole, name, ty)
        TupleMember(whole [index]) Call([op] operands) Field(whole, name, ty)
    }
    Clexp clexp { Id(name, ty) Field(whole, name, ty) Addr(reference) Tuple(whole [index]) }
    Instr instr {
        Decl(ty, name [at]) Init(ty, name, value [at]) Jump(condition [target])
        Funcall(place, name, types, values [at]) Extern(place, ty, name, types, values [at])
        Copy(place, value [at]) Undefined(ty [at]) End(name [at])
    }
    Cdef cdef {
        Register(name, ty, body) Enum(name, members) Aggregate(name, members) Let(bindings, body)
        Val(name, parameters, result) Fundef(name, parameters, body)
    }
}
