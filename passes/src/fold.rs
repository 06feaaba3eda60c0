//! Constant folding, with the propagation that feeds it.
//!
//! ```text
//! var a: %bv8 = 0x02 + 0x03;        var a: %bv8 = 0x05;
//! var b: %bv8 = x;            =>    var b: %bv8 = x;
//! y = (b | 0x00) * a;               y = x * 0x05;
//! ```
//!
//! A local is *fixed* if only its declaration gives it a value. A use of a fixed local that holds a
//! constant or another fixed local becomes that. What would fail at run time is left to fail then.
//! Nothing is propagated in a function with labels, where a jump could skip a declaration.

use std::convert::Infallible;

use hashbrown::{HashMap, HashSet};
use jibe_interp::{Value, apply};
use jibe_ir::*;
use jibe_visit::{Action::*, Ir};

/// Evaluates what is known before the program runs. It leaves unused locals to
/// [`remove_dead_code`](crate::remove_dead_code).
pub fn fold_constants(cx: &mut Context, module: ModuleId) -> ModuleId {
    let globals = Declarations::of(cx, module).globals.into_keys().collect();
    cx.visit(&mut Folder { globals, fixed: HashSet::new(), known: HashMap::new() }, module)
}

struct Folder {
    globals: HashSet<NameId>,
    fixed: HashSet<NameId>,
    /// The fixed locals that hold a constant, a fixed local, or a tuple or struct of such.
    known: HashMap<NameId, CvalId>,
}

impl Visitor for Folder {
    fn cdef(&mut self, cx: &mut Context, cdef: CdefId) -> Action<Self, CdefId> {
        let CdefKind::Fundef(function) = cx[cdef].kind else { return SkipChildren };
        // Outside its scope, a local's name would mean the global.
        self.fixed = &fixed_locals(cx, function) - &self.globals;
        self.known.clear();
        DoChildren
    }

    fn leave_instr(&mut self, cx: &mut Context, instr: InstrId) -> Result<InstrId, Infallible> {
        Ok(self.fold_instr(cx, instr))
    }

    fn leave_cval(&mut self, cx: &mut Context, cval: CvalId) -> Result<CvalId, Infallible> {
        Ok(self.fold_cval(cx, cval).unwrap_or(cval))
    }

    fn ctyp(&mut self, _: &mut Context, _: CtypId) -> Action<Self, CtypId> {
        SkipChildren
    }
}

impl Folder {
    fn fold_instr(&mut self, cx: &mut Context, instr: InstrId) -> InstrId {
        match cx[instr].kind {
            InstrKind::Init(ty, name, Init::Cval(value)) => {
                let is_known = match cx[value] {
                    Cval::Tuple(elements, _) => {
                        cx[elements].iter().all(|&part| self.is_stable(cx, part))
                    }
                    Cval::Struct(fields, _) => {
                        cx[fields].iter().all(|&(_, part)| self.is_stable(cx, part))
                    }
                    _ => self.is_stable(cx, value),
                };
                if is_known && self.fixed.contains(&name) && cx.type_of(value) == Ok(cx[ty]) {
                    self.known.insert(name, value);
                }
                instr
            }
            InstrKind::If(condition, then, otherwise) => {
                let Cval::Lit(Literal::Bool(holds), _) = cx[condition] else { return instr };
                let (taken, dropped) = if holds { (then, otherwise) } else { (otherwise, then) };
                if has_label(cx, dropped) {
                    instr
                } else {
                    cx.replacement(instr, InstrKind::Block(taken))
                }
            }
            _ => instr,
        }
    }

    fn is_stable(&self, cx: &Context, value: CvalId) -> bool {
        match cx[value] {
            Cval::Id(name, _) => self.fixed.contains(&name),
            cval => matches!(cval, Cval::Lit(..) | Cval::Member(..)),
        }
    }

    fn fold_cval(&self, cx: &mut Context, cval: CvalId) -> Option<CvalId> {
        let folded = match cx[cval] {
            Cval::Id(name, _) => {
                self.known.get(&name).copied().filter(|&value| self.is_stable(cx, value))?
            }
            Cval::TupleMember(tuple, index) => self.element(cx, tuple, index)?,
            Cval::Field(record, field, _) => {
                let Cval::Struct(fields, _) = self.aggregate(cx, record)? else { return None };
                cx[fields].iter().find(|&&(name, _)| name == field)?.1
            }
            Cval::Call(Op::Index(index), operands) => {
                self.element(cx, *cx[operands].first()?, index)?
            }
            Cval::Call(op, operands) => {
                let operands = cx[operands].to_vec();
                evaluate(cx, cval, op, &operands).or_else(|| simplify(cx, op, &operands))?
            }
            _ => return None,
        };
        // A part of an aggregate converts when it is stored there, and this value would not.
        (cx.type_of(folded) == cx.type_of(cval)).then_some(folded)
    }

    fn element(&self, cx: &Context, tuple: CvalId, index: u32) -> Option<CvalId> {
        let Cval::Tuple(elements, _) = self.aggregate(cx, tuple)? else { return None };
        cx[elements].get(index as usize).copied()
    }

    fn aggregate(&self, cx: &Context, value: CvalId) -> Option<Cval> {
        let Cval::Id(name, _) = cx[value] else { return None };
        Some(cx[*self.known.get(&name)?])
    }
}

fn evaluate(cx: &mut Context, call: CvalId, op: Op, operands: &[CvalId]) -> Option<CvalId> {
    let values: Vec<_> = operands
        .iter()
        .map(|&operand| Value::of_constant(cx, cx[operand]))
        .collect::<Option<_>>()?;
    let result = apply(op, &values.iter().collect::<Vec<_>>()).ok()?;
    let ty = cx.type_of(call).ok()?;
    let overflows = matches!((ty, &result), (Ctyp::Fint(size), Value::Int(n)) if size < 64 && n.unsigned_abs() >> size.saturating_sub(1) != 0)
        || matches!((ty, &result), (Ctyp::Fint(_), Value::BigInt(_)));
    if overflows { None } else { result.to_literal(cx, ty) }
}

/// The identities in which one operand is the result. An operand is dropped only if it is an atom,
/// which cannot fail.
fn simplify(cx: &Context, op: Op, operands: &[CvalId]) -> Option<CvalId> {
    let constant = |operand: CvalId| Value::of_constant(cx, cx[operand]);
    let is_zero =
        |operand| matches!(constant(operand), Some(Value::Bits(_, 0) | Value::Bool(false)));
    let is_ones = |operand| match constant(operand) {
        Some(Value::Bits(width, bits)) => bits.count_ones() == width,
        other => other == Some(Value::Bool(true)),
    };
    let is_atom =
        |operand: CvalId| matches!(cx[operand], Cval::Id(..) | Cval::Lit(..) | Cval::Member(..));
    let either_order = |a, b| match op {
        Op::Or | Op::Bvor | Op::Bvxor | Op::Bvadd if is_zero(b) => Some(a),
        Op::And | Op::Bvand if is_ones(b) => Some(a),
        Op::And | Op::Bvand | Op::Bvmul if is_zero(b) && is_atom(a) => Some(b),
        Op::Or | Op::Bvor if is_ones(b) && is_atom(a) => Some(b),
        _ => None,
    };
    match (op, operands) {
        (Op::Ite, &[condition, a, b]) if is_ones(condition) && is_atom(b) => Some(a),
        (Op::Ite, &[condition, a, b]) if is_zero(condition) && is_atom(a) => Some(b),
        (Op::Bvsub | Op::Bvshl | Op::Bvlshr | Op::Bvashr, &[a, b]) if is_zero(b) => Some(a),
        (Op::Bvshl | Op::Bvlshr, &[a, b]) if is_zero(a) && is_atom(b) => Some(a),
        (_, &[a, b]) => either_order(a, b).or_else(|| either_order(b, a)),
        _ => None,
    }
}

fn fixed_locals(cx: &Context, function: Function) -> HashSet<NameId> {
    if has_label(cx, function.body) {
        return HashSet::new();
    }
    let mut declared: HashSet<_> = cx[function.parameters].iter().copied().collect();
    let mut changed = HashSet::new();
    for instr in cx.instructions(function.body) {
        let kind = &cx[instr].kind;
        changed.extend(kind.assigned(cx));
        // Two scopes may each declare a name.
        changed.extend(kind.declared().filter(|&name| !declared.insert(name)));
    }
    &declared - &changed
}

fn has_label(cx: &Context, body: BodyId) -> bool {
    cx.instructions(body).any(|instr| matches!(cx[instr].kind, InstrKind::Label(_)))
}
