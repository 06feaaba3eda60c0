//! A variable or a part of one: reading it, changing it, and taking it apart.

use jibe_interp::{Depth, Inspector, LocalId, Model, Register, Value};
use jibe_ir::{Ctyp, CtypId, IdentId};

use crate::names::jib_name;

/// The name of what was thrown last, as in Jib text.
pub(crate) const EXCEPTION: &str = "current_exception";

/// A value with more parts than this is shown by its outline, and one with more characters is cut.
const MOST_PARTS_SHOWN: usize = 64;
const MOST_CHARACTERS_SHOWN: usize = 4096;

#[derive(Clone, PartialEq, Debug)]
pub(crate) struct Place {
    root: Root,
    path: Vec<Selector>,
    pub(crate) ty: Ctyp,
}

#[derive(Clone, PartialEq, Debug)]
enum Root {
    Local(Depth, LocalId),
    Register(Register),
    /// A result, which is stored nowhere.
    Value(Value),
}

#[derive(Clone, Copy, PartialEq, Debug)]
enum Selector {
    Part(usize),
    Payload(IdentId),
}

impl Place {
    pub(crate) fn of_local(frame: Depth, local: LocalId, ty: Ctyp) -> Self {
        Self { root: Root::Local(frame, local), path: Vec::new(), ty }
    }

    pub(crate) fn of_register(register: Register, ty: Ctyp) -> Self {
        Self { root: Root::Register(register), path: Vec::new(), ty }
    }

    /// What was thrown last.
    pub(crate) fn of_exception(model: &Model) -> Self {
        let global = model.globals().nth(Register::CURRENT_EXCEPTION.index());
        Self::of_register(Register::CURRENT_EXCEPTION, global.map_or(Ctyp::Unit, |(.., ty)| ty))
    }

    pub(crate) fn of_value(value: Value, ty: Ctyp) -> Self {
        Self { root: Root::Value(value), path: Vec::new(), ty }
    }

    /// The register that it is, or is a part of.
    pub(crate) fn register(&self) -> Option<Register> {
        if let Root::Register(register) = self.root { Some(register) } else { None }
    }

    pub(crate) fn is_whole(&self) -> bool {
        self.path.is_empty()
    }

    /// Nothing, if the variable no longer has this part.
    pub(crate) fn read<'a>(&'a self, inspector: &'a Inspector<'_>) -> Option<&'a Value> {
        self.within(match self.root {
            Root::Local(frame, local) => inspector.local(frame, local)?,
            Root::Register(register) => inspector.register(register),
            Root::Value(ref value) => value,
        })
    }

    /// Its value, given that of the whole variable.
    pub(crate) fn within<'a>(&self, whole: &'a Value) -> Option<&'a Value> {
        self.path.iter().try_fold(whole, |whole, selector| selector.select(whole))
    }

    /// Nothing, if there is no such place to store to.
    pub(crate) fn write(&self, inspector: &mut Inspector<'_>, value: Value) -> Option<()> {
        let variable = match self.root {
            Root::Local(frame, local) => inspector.local_mut(frame, local)?,
            Root::Register(register) => inspector.register_mut(register),
            Root::Value(_) => return None,
        };
        let (mut around, mut part) = (Vec::new(), &*variable);
        for selector in &self.path {
            around.push((selector, part));
            part = selector.select(part)?;
        }
        *variable = around
            .into_iter()
            .try_rfold(value, |part, (selector, whole)| selector.replace(whole, part))?;
        Some(())
    }

    /// How many elements it has, if it is a vector or a list.
    pub(crate) fn length(&self, inspector: &Inspector<'_>) -> Option<usize> {
        match (self.ty, self.read(inspector)?) {
            (Ctyp::Vector(_) | Ctyp::Fvector(..), Value::Parts(elements)) => Some(elements.len()),
            (_, Value::List(elements)) => Some(elements.iter().count()),
            _ => None,
        }
    }

    /// An element of a vector or a list, which need not be there yet.
    pub(crate) fn element(&self, model: &Model, index: usize) -> Option<Self> {
        match self.ty {
            Ctyp::Fvector(length, _) if index >= length as usize => None,
            Ctyp::Fvector(_, element) | Ctyp::Vector(element) | Ctyp::List(element) => {
                Some(self.select(Selector::Part(index), model.context()[element]))
            }
            _ => None,
        }
    }

    /// The parts of a struct or a tuple, those of a union's payload, or what a reference refers to.
    pub(crate) fn fields(&self, inspector: &Inspector<'_>) -> Vec<(String, Self)> {
        let (model, cx) = (inspector.model(), inspector.model().context());
        match self.read(inspector) {
            Some(Value::Union(union)) => {
                let declared = model.declarations().member(cx, self.ty, union.0);
                let ty = declared.map_or(Ctyp::Unit, |ty| cx[ty]);
                let payload = self.select(Selector::Payload(union.0), ty);
                match ty {
                    Ctyp::Unit => Vec::new(),
                    Ctyp::Tup(_) | Ctyp::Struct(..) => payload.record_fields(model),
                    _ => vec![("0".to_owned(), payload)],
                }
            }
            Some(Value::Ref(register)) => {
                let global = model.globals().nth(register.index());
                Vec::from_iter(
                    global.map(|(it, name, ty)| (jib_name(cx, name), Self::of_register(it, ty))),
                )
            }
            _ => self.record_fields(model),
        }
    }

    fn record_fields(&self, model: &Model) -> Vec<(String, Self)> {
        let (cx, declarations) = (model.context(), model.declarations());
        let names = match self.ty {
            Ctyp::Struct(name, _) if !cx[name].0.starts_with("tuple#") => {
                declarations.fields(cx, self.ty)
            }
            Ctyp::Struct(..) | Ctyp::Tup(_) => None,
            _ => return Vec::new(),
        };
        let field = |(index, ty): (usize, CtypId)| {
            let name =
                names.map_or_else(|| index.to_string(), |names| cx[names[index].0].0.to_string());
            (name, self.select(Selector::Part(index), cx[ty]))
        };
        declarations
            .parts(cx, self.ty)
            .unwrap_or_default()
            .into_iter()
            .enumerate()
            .map(field)
            .collect()
    }

    fn select(&self, selector: Selector, ty: Ctyp) -> Self {
        Self { root: self.root.clone(), path: [&self.path[..], &[selector]].concat(), ty }
    }

    /// Its value on one line, whatever its size.
    pub(crate) fn summary(&self, inspector: &Inspector<'_>) -> String {
        self.read(inspector)
            .map_or("<no value>".to_owned(), |value| summary(inspector.model(), value, self.ty))
    }
}

pub(crate) fn summary(model: &Model, value: &Value, ty: Ctyp) -> String {
    match (value, ty) {
        _ if is_small(value) => {
            let shown = model.show(value, ty);
            let cut = shown.char_indices().nth(MOST_CHARACTERS_SHOWN);
            cut.map(|(at, _)| format!("{}…", &shown[..at])).unwrap_or(shown)
        }
        (Value::Union(union), _) => format!("{}(…)", model.context()[union.0].0),
        (Value::List(elements), _) => format!("[… {} elements]", elements.iter().count()),
        (Value::Parts(elements), Ctyp::Vector(_) | Ctyp::Fvector(..)) => {
            format!("[… {} elements]", elements.len())
        }
        _ => "{…}".to_owned(),
    }
}

fn is_small(value: &Value) -> bool {
    let mut pending = vec![value];
    for _ in 0..=MOST_PARTS_SHOWN {
        match pending.pop() {
            Some(Value::Parts(parts)) => pending.extend(parts.iter().take(MOST_PARTS_SHOWN + 1)),
            Some(Value::List(parts)) => pending.extend(parts.iter().take(MOST_PARTS_SHOWN + 1)),
            Some(Value::Union(union)) => pending.push(&union.1),
            Some(_) | None => {}
        }
        if pending.is_empty() {
            return true;
        }
    }
    false
}

impl Selector {
    fn select(self, whole: &Value) -> Option<&Value> {
        match (self, whole) {
            (Self::Part(index), Value::Parts(parts)) => parts.get(index),
            (Self::Part(index), Value::List(elements)) => elements.iter().nth(index),
            (Self::Payload(constructor), Value::Union(union)) if union.0 == constructor => {
                Some(&union.1)
            }
            _ => None,
        }
    }

    fn replace(self, whole: &Value, part: Value) -> Option<Value> {
        Some(match (self, whole) {
            (Self::Payload(constructor), _) => Value::union(constructor, part),
            (Self::Part(index), Value::List(elements)) => {
                let choose =
                    |(at, old): (usize, &Value)| if at == index { &part } else { old }.clone();
                Value::List(elements.iter().enumerate().map(choose).collect())
            }
            (Self::Part(index), _) => {
                let mut changed = whole.clone();
                *changed.part_mut(&[index])? = part;
                changed
            }
        })
    }
}
