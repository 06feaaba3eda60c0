//! Exceptions as a flag and jumps, which is how Sail's own output has them.
//!
//! ```text
//! try {                  {
//!   y = f(x);      =>      y = f(x); jump @have_exception goto L0;
//!   throw y;               @current_exception = y; @have_exception = true; ...; goto L0;
//! }                        L0: }
//! ```
//!
//! A call that such a jump follows already is left alone. Only a union fits `@current_exception`,
//! so any other value that is thrown is computed and dropped.

use std::convert::Infallible;

use jibe_ir::InstrKind::{Block, Copy, Funcall, Goto, Jump, Throw, TryBlock, Undefined};
use jibe_ir::*;
use jibe_visit::{Action::*, Ir, Splice};

use crate::tree::*;

/// Leaves no `throw` or `try` in the module, so that no exception leaves a call by itself.
pub fn fix_exception(cx: &mut Context, module: ModuleId) -> ModuleId {
    if !cx.all_instructions(module).any(|instr| matches!(cx[instr].kind, Throw(_) | TryBlock(_))) {
        return module;
    }
    let (has_throws, declarations) = (cx.has_throws(module), Declarations::of(cx, module));
    rewrite_distinct_bodies(cx, module, |cx, fresh, routine, body| {
        let mut lowering = Lowering { fresh, has_throws, handlers: vec![None] };
        let lowered = cx.visit(&mut lowering, body);
        let mut end = Vec::from_iter(lowering.close_handler());
        // A function gets to its end only with an exception.
        if lowered != body && !(end.is_empty() && ends_in_terminator(cx, lowered)) {
            end.extend(result_type(&declarations, routine).map(Undefined));
        }
        extended(cx, lowered, end)
    })
}

/// Runs a pass that adds or removes instructions next to calls. Whether an exception leaves a call
/// depends on the very next instruction, so such a pass needs [`fix_exception`] first. The module
/// stays as it was if the pass finds nothing to do.
pub(crate) fn with_explicit_exceptions(
    cx: &mut Context,
    module: ModuleId,
    pass: impl FnOnce(&mut Context, ModuleId) -> ModuleId,
) -> ModuleId {
    let explicit = fix_exception(cx, module);
    Some(pass(cx, explicit)).filter(|&result| result != explicit).unwrap_or(module)
}

struct Lowering<'a> {
    fresh: &'a mut Fresh,
    has_throws: bool,
    /// The end of the body and of each open `try`, once something goes there.
    handlers: Vec<Option<Label>>,
}

impl Visitor for Lowering<'_> {
    fn instrs(&mut self, cx: &mut Context, suffix: &[InstrId]) -> Action<Self, Splice<InstrId>> {
        let [instr, ref rest @ ..] = *suffix else { return DoChildren };
        let kinds = match cx[instr].kind {
            Throw(exception) => {
                [&record(cx, instr, exception)[..], &[Goto(self.handler(cx))]].concat()
            }
            call @ Funcall(Call { callee: Callee::Function(_), .. })
                if (self.has_throws || self.handlers.len() > 1)
                    && !rest.first().is_some_and(|&next| cx.tests_for_exception(next)) =>
            {
                let (flag, ty) = (cx.name(NameKind::HaveException), cx.add(Ctyp::Bool));
                vec![call, Jump(cx.add(Cval::Id(flag, ty)), self.handler(cx))]
            }
            _ => return DoChildren,
        };
        Replace(Splice::replace(1, replacements(cx, instr, kinds)))
    }

    fn instr(&mut self, cx: &mut Context, instr: InstrId) -> Action<Self, InstrId> {
        if matches!(cx[instr].kind, TryBlock(_)) {
            self.handlers.push(None);
        }
        DoChildren
    }

    fn leave_instr(&mut self, cx: &mut Context, instr: InstrId) -> Result<InstrId, Infallible> {
        let TryBlock(body) = cx[instr].kind else { return Ok(instr) };
        let body = extended(cx, body, self.close_handler());
        Ok(cx.replacement(instr, Block(body)))
    }
}

impl Lowering<'_> {
    fn handler(&mut self, cx: &Context) -> Label {
        let label = self.handlers.pop().flatten().unwrap_or_else(|| self.fresh.label(cx));
        self.handlers.push(Some(label));
        label
    }

    fn close_handler(&mut self) -> Option<InstrKind> {
        self.handlers.pop().flatten().map(InstrKind::Label)
    }
}

/// The stores that a `throw` makes.
fn record(cx: &mut Context, throw: InstrId, exception: CvalId) -> [InstrKind; 3] {
    let place = cx.text(&cx.describe(cx[throw].location));
    let (flag, place) = (cx.bool(true), cx.literal(Literal::String(place), Ctyp::String));
    use NameKind::{CurrentException, HaveException, ThrowLocation};
    [(CurrentException, exception), (HaveException, flag), (ThrowLocation, place)].map(
        |(kind, value)| {
            let ty = cx.type_of(value).unwrap_or(Ctyp::Unit);
            let fits = kind != CurrentException || matches!(ty, Ctyp::Variant(..));
            let (name, ty) = (cx.name(kind), cx.add(ty));
            Copy(cx.add(if fits { Clexp::Id(name, ty) } else { Clexp::Void(ty) }), value)
        },
    )
}
