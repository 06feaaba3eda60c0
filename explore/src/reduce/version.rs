//! One candidate: its text, what that parses to, and its size.

use std::ops::Range;

use jibe_ir::*;
use jibe_visit::Ir;

use super::edit::{Edit, Sites};

pub(super) struct Version {
    cx: Context,
    module: ModuleId,
    rules: Rules,
    pub(super) text: String,
    pub(super) size: Size,
}

/// What every candidate has in common with the input.
#[derive(Clone, Copy)]
struct Rules {
    form: Form,
    must_verify: bool,
}

/// Each step makes this smaller, so the search ends. The fields compare in order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Size {
    bodies: usize,
    pub(super) instructions: usize,
    /// Those that are not literals.
    values: usize,
    bytes: usize,
}

impl Version {
    pub(super) fn first(text: &str) -> Result<Self, SyntaxError> {
        let mut cx = Context::default();
        let Parsed { module, form, .. } = parse(&mut cx, text)?;
        let rules = Rules { form, must_verify: verify(&cx, module).is_ok() };
        match rules.must_verify.then(|| write(&cx, module, form)).flatten() {
            Some(text) => Self::read(text, rules),
            None => Self::read(readable(&cx, module), Rules { form: Form::Readable, ..rules }),
        }
    }

    pub(super) fn sites(&self, edit: Edit) -> Sites {
        edit(&self.cx, self.module)
    }

    /// The version after an edit at some of its sites, if that is smaller and keeps the rules.
    pub(super) fn edited(&mut self, sites: &Sites, chosen: Range<usize>) -> Option<Self> {
        let Self { ref mut cx, module, rules, size, .. } = *self;
        let edited = Some((sites.apply)(cx, chosen)).filter(|&edited| edited != module);
        let text = edited
            .and_then(|edited| if rules.must_verify { mended(cx, edited) } else { Some(edited) })
            .and_then(|edited| write(cx, edited, rules.form));
        let _kept = cx.root(module);
        cx.collect_garbage();
        Self::read(text?, rules).ok().filter(|version| version.size < size)
    }

    /// Sail's form spells some instructions as several, so the size is that of the text.
    fn read(text: String, rules: Rules) -> Result<Self, SyntaxError> {
        let mut cx = Context::default();
        let module = parse(&mut cx, &text)?.module;
        let values = cx.walk(module).ids::<Cval>();
        let size = Size {
            bodies: cx[module].iter().filter_map(|&cdef| cx[cdef].kind.body()).count(),
            instructions: cx.all_instructions(module).count(),
            values: values.filter(|&value| !matches!(cx[value], Cval::Lit(..))).count(),
            bytes: text.len(),
        };
        Ok(Self { cx, module, rules, text, size })
    }
}

fn write(cx: &Context, module: ModuleId, form: Form) -> Option<String> {
    match form {
        Form::Sail => write_sail(cx, module).ok(),
        Form::Readable => Some(readable(cx, module)),
    }
}

fn readable(cx: &Context, module: ModuleId) -> String {
    cx.display(module).with_locations().to_string()
}

/// The module if it verifies, once each function that runs off its end ends in `arbitrary`.
fn mended(cx: &mut Context, module: ModuleId) -> Option<ModuleId> {
    let Err(Violations(violations)) = verify(cx, module) else { return Some(module) };
    let signatures = Declarations::of(cx, module).signatures;
    let mut definitions = cx[module].to_vec();
    for violation in violations.iter().filter(|violation| !violation.is_warning()) {
        let cdef = cx[violation.cdef];
        let (Problem::RunsOffEnd, CdefKind::Fundef(function)) = (&violation.problem, cdef.kind)
        else {
            return None;
        };
        let kind = InstrKind::Undefined(signatures.get(&function.name)?.result);
        let mut body = cx[function.body].to_vec();
        body.push(cx.add(Instr { kind, location: None }));
        let kind = cdef.kind.with_body(cx.list(body));
        *definitions.iter_mut().find(|old| **old == violation.cdef)? =
            cx.add(Cdef { kind, ..cdef });
    }
    let module = cx.list(definitions);
    verify(cx, module).is_ok().then_some(module)
}
