//! What Isla reads and evaluates rightly, going by the source of isla-lib 0.2.0.

use std::collections::{HashMap, HashSet};

use jibe_ir::*;
use jibe_passes::analysis::{Block, ControlFlow, Dominators, callee_name};
use jibe_visit::Ir;

const OPERATORS: &str = "not and or eq neq lt lteq gt gteq iadd isub hd tl unsigned signed \
    bvnot bvor bvand bvadd bvsub concat slice set_slice zero_extend";

/// Those of its externs that can stand for an operator or a literal.
const EXTERNS: &str = "%i64->%i %i->%i64 %string->%i %string->%real add_int sub_int mult_int \
    tdiv_int tmod_int eq_int lt lteq gt gteq eq_string string_take xor_bits sub_bits_int length \
    sail_unsigned sail_signed sign_extend replicate_bits slice set_slice get_slice_int shiftl shiftr \
    arith_shiftr shift_bits_left shift_bits_right count_leading_zeros vector_access vector_update \
    undefined_vector cons";

fn is_among(list: &str, word: &str) -> bool {
    list.split(' ').any(|known| known == word)
}

/// Holds the words of a text to Isla's lexer.
pub fn scan_text(text: &str) -> Result<(), String> {
    for line in text.lines().filter(|line| !line.starts_with('#')) {
        let code = line.replace("\\\\", "\u{1}").replace("\\\"", "");
        let is_closed_well = !code.contains("\u{1}\"");
        let code = String::from_iter(code.split('"').step_by(2)).replace(" : %i128", "i");
        let is_known = |word: &str| match word.split_at_checked(2) {
            _ if word.starts_with('@') => is_among(OPERATORS, &word[1..]),
            Some(("0x", digits)) => digits.len() <= 16,
            Some(("0b", digits)) => digits.len() <= 64,
            Some(("%i", size)) => matches!(size, "" | "64"),
            _ => !word.starts_with("%sbv") && !word.contains('<') && word != i64::MIN.to_string(),
        };
        let code = code.replace("::<", " ");
        if !is_closed_well || !code.split([' ', '(', ')', ',', ';', '{', '}']).all(is_known) {
            return Err(format!("Isla cannot read `{line}`"));
        }
    }
    Ok(())
}

/// Holds what was read back from that text to Isla's executor. `original` had not been lowered.
pub fn scan_module(cx: &Context, module: ModuleId, original: &Declarations) -> Result<(), String> {
    let own =
        HashSet::<_>::from_iter(original.signatures.values().filter_map(|it| it.external_name));
    let (declarations, mut declared) = (Declarations::of(cx, module), HashSet::new());
    for &cdef in cx[module].iter() {
        if let CdefKind::Val(Signature { name, external_name, .. }) = cx[cdef].kind {
            declared.insert(name);
            if external_name.is_some_and(|it| !own.contains(&it) && !is_among(EXTERNS, &cx[it].0)) {
                return Err(format!("Isla has no extern for {}", cx.display(cdef)));
            }
        }
        let Some(body) = cx[cdef].kind.body() else { continue };
        let is_new = |name| {
            declarations
                .signatures
                .get(&name)
                .is_some_and(|it| it.external_name.is_some_and(|it| !own.contains(&it)))
        };
        let is_right = |&instr: &InstrId| {
            callee_name(&cx[instr].kind)
                .is_none_or(|name| declared.contains(&name) || !is_new(name))
                && converts_no_integer(cx, &declarations, cx[instr].kind)
                && cx
                    .walk(instr)
                    .ids::<Cval>()
                    .all(|value| has_fitting_operands(cx, &declarations, value))
        };
        let wrong = cx.instructions(body).find(|instr| !is_right(instr));
        if let Some(instr) = wrong.or_else(|| misplaced_local(cx, body)) {
            return Err(format!("Isla cannot run `{}`", cx.display(instr).to_string().trim()));
        }
    }
    Ok(())
}

fn is_held_as(cx: &Context, value: CvalId, to: Ctyp) -> bool {
    !to.is_int() || cx.type_of(value) == Ok(to)
}

fn converts_no_integer(cx: &Context, declarations: &Declarations, kind: InstrKind) -> bool {
    match kind {
        InstrKind::Init(ty, _, Init::Cval(value)) => is_held_as(cx, value, cx[ty]),
        InstrKind::Copy(place, value) => is_held_as(cx, value, cx.type_of_place(place).unwrap()),
        InstrKind::Funcall(call) => {
            let (parameters, result) = declarations.types_of_call(cx, call);
            let to = cx.type_of_place(call.destination.places(cx)[0]).unwrap();
            let mut arguments = cx[call.arguments].iter().zip(parameters);
            result.is_none_or(|from| from == to || !to.is_int())
                && arguments.all(|(&value, to)| to.is_none_or(|to| is_held_as(cx, value, to)))
        }
        _ => true,
    }
}

fn has_fitting_operands(cx: &Context, declarations: &Declarations, value: CvalId) -> bool {
    use Op::*;
    let (op, operands) = match cx[value] {
        Cval::Call(op, operands) => (op, &cx[operands]),
        Cval::Struct(fields, ty) => {
            let due = |name| declarations.member(cx, cx[ty], name);
            return cx[fields]
                .iter()
                .all(|&(name, it)| due(name).is_none_or(|to| is_held_as(cx, it, cx[to])));
        }
        _ => return true,
    };
    match (op, &Vec::from_iter(operands.iter().map(|&it| cx.type_of(it).unwrap()))[..]) {
        (And | Or, types) => types.len() == 2,
        (Neq, &[a, _]) => a.is_bits() || matches!(a, Ctyp::Enum(_) | Ctyp::List(_)),
        (Eq, &[a, b]) => !matches!(a, Ctyp::String | Ctyp::Unit) && (a == b || !a.is_int()),
        (Ilt | Ilteq | Igt | Igteq | Iadd | Isub, types) => types == [Ctyp::Fint(64); 2],
        (Slice(_) | SetSlice, types) => types[1] == Ctyp::Fint(64),
        (Bvor | Bvand | Bvadd | Bvsub, [a, b]) => a.width() == b.width(),
        _ => true,
    }
}

/// An instruction that declares a local again, or that a path reaches without a declaration it needs.
fn misplaced_local(cx: &Context, body: BodyId) -> Option<InstrId> {
    let flow = ControlFlow::of(cx, body, false);
    let dominators = Dominators::new(&flow.graph, &flow.graph.reversed(), Block::ENTRY);
    let mut homes = HashMap::new();
    for block in flow.graph.vertices() {
        for &(step, _) in flow.steps(block) {
            let Flat::Instr(instr) = step else { continue };
            let is_again =
                cx[instr].kind.declared().is_some_and(|name| homes.insert(name, block).is_some());
            let mut homes = cx.walk(instr).ids::<Name>().filter_map(|name| homes.get(&name));
            let is_reached = dominators.dominates(Block::ENTRY, block);
            if is_again || (is_reached && homes.any(|&home| !dominators.dominates(home, block))) {
                return Some(instr);
            }
        }
    }
    None
}
