//! Working in a variable itself, rather than in a temporary that is then copied to it.
//!
//! ```text
//! var t: T = x; t.f = 1; x = t;             =>   x.f = 1;               (remove_alias)
//! var x: T; var t: T; t = f(); x = t;       =>   var x: T; x = f();     (combine_variables)
//! ```
//!
//! The copy must be the last use of `t`. In the *region* from the previous mention of `x` to that
//! copy, nothing can tell `x` from `t`, provided that no jump enters or leaves it. Registers are
//! left alone, since a callee, a reference or a failure could see one half done.

use cranelift_entity::{EntityRef, SecondaryMap};
use hashbrown::{HashMap, HashSet};
use jibe_ir::*;
use jibe_visit::Ir;

use super::with_explicit_exceptions;
use crate::tree::*;

/// Edits a local in place where it is copied, the copy is edited, and that is copied back.
pub fn remove_alias(cx: &mut Context, module: ModuleId) -> ModuleId {
    merge_variables(cx, module, Pattern::Alias)
}

/// Merges a temporary into the newly declared local that it ends up in.
pub fn combine_variables(cx: &mut Context, module: ModuleId) -> ModuleId {
    merge_variables(cx, module, Pattern::Combine)
}

/// What a region starts with.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Pattern {
    /// `var t = x`, or `var t; t = x`.
    Alias,
    /// `var x`, which `var t` follows later.
    Combine,
}

fn merge_variables(cx: &mut Context, module: ModuleId, pattern: Pattern) -> ModuleId {
    with_explicit_exceptions(cx, module, |cx, module| {
        rewrite_distinct_bodies(cx, module, |cx, fresh, _, mut body| {
            // A merge can remove the last use of another temporary but its copy.
            loop {
                let merges = Merges::find(cx, fresh, body, pattern);
                if merges.into.is_empty() {
                    return body;
                }
                body = merges.apply(cx, body);
            }
        })
    })
}

#[derive(Default)]
struct Merges {
    /// Each temporary and its variable, in the order of their copies.
    into: Vec<(NameId, NameId)>,
    /// The copies that they make needless.
    needless: HashSet<Point>,
}

impl Merges {
    fn find(cx: &Context, fresh: &Fresh, body: BodyId, pattern: Pattern) -> Self {
        let (outline, mut merges) = (Outline::of(cx, body), Self::default());
        let kind = |point: Point| &cx[outline.instrs[point].instr].kind;
        // A `clear` does nothing, and is dropped with its temporary.
        let mentions =
            outline.instrs.keys().filter(|&it| !matches!(kind(it), InstrKind::Clear(..)));
        let mentions = mentions.flat_map(|point| {
            variables(cx, kind(point)).chain(kind(point).declared()).map(move |name| (name, point))
        });
        let mentions = Vec::from_iter(mentions);
        let (last, regions) =
            (HashMap::<_, _>::from_iter(mentions.iter().copied()), Regions::of(&outline));

        let (mut declared, mut latest) = (HashMap::new(), HashMap::new());
        for group in mentions.chunk_by(|a, b| a.1 == b.1) {
            let point = group[0].1;
            declared.extend(kind(point).declared().map(|name| (name, point)));
            if let InstrKind::Copy(..) = kind(point)
                && let Some((x, t)) = plain_copy(cx, kind(point))
                && x != t
                && last[&t] == point
                && !fresh.is_global(cx, x)
                && let (Some(&start), Some(&birth)) = (latest.get(&x), declared.get(&t))
                && regions.is_closed(start, point)
                && regions.is_closed(birth, point)
            {
                let is_bare = matches!(kind(birth), InstrKind::Decl(..));
                let opens = match pattern {
                    Pattern::Alias => {
                        plain_copy(cx, kind(start)) == Some((t, x))
                            && (start == birth
                                || is_bare && outline.instrs[start].previous == Some(birth))
                    }
                    Pattern::Combine => {
                        matches!(kind(start), InstrKind::Decl(..))
                            && start < birth
                            && (is_bare || !kind(birth).operands(cx).is_empty())
                    }
                };
                // A merge that left no trace would let a nest of such regions go one at a time.
                let is_idle = latest[&t] == start || is_bare && latest[&t] == birth;
                if opens && !is_idle {
                    merges.into.push((t, x));
                    merges.needless.insert(point);
                    merges.needless.extend((pattern == Pattern::Alias).then_some(start));
                }
            }
            latest.extend(group.iter().copied());
        }
        merges
    }

    fn apply(self, cx: &mut Context, body: BodyId) -> BodyId {
        // A variable is itself merged only by a later copy.
        let mut into = HashMap::new();
        for &(temporary, variable) in self.into.iter().rev() {
            into.insert(temporary, into.get(&variable).copied().unwrap_or(variable));
        }
        let body = filter_instrs(cx, body, |cx, position, instr| match cx[instr].kind {
            _ if self.needless.contains(&Point::new(position)) => None,
            InstrKind::Decl(_, name) | InstrKind::Clear(_, name) if into.contains_key(&name) => {
                None
            }
            InstrKind::Init(ty, name, Init::Cval(value)) if into.contains_key(&name) => {
                let place = cx.add(Clexp::Id(name, ty));
                Some(cx.replacement(instr, InstrKind::Copy(place, value)))
            }
            _ => Some(instr),
        });
        cx.transform_up(body, |_, name: NameId| into.get(&name).copied().unwrap_or(name))
    }
}

/// The variables that an instruction copies to and from, if they have one type.
fn plain_copy(cx: &Context, kind: &InstrKind) -> Option<(NameId, NameId)> {
    let (to, ty, value) = match *kind {
        InstrKind::Init(ty, name, Init::Cval(value)) => (name, ty, value),
        InstrKind::Copy(place, value) if let Clexp::Id(name, ty) = cx[place] => (name, ty, value),
        _ => return None,
    };
    let Cval::Id(from, own) = cx[value] else { return None };
    (own == ty).then_some((to, from))
}

/// For each instruction: its list, and of the jumps that pass over it, their number and the latest
/// point at which one starts or ends before it.
struct Regions(SecondaryMap<Point, Option<(Point, usize, Option<Point>)>>);

impl Regions {
    fn of(outline: &Outline) -> Self {
        let jumps = outline.instrs.iter().filter_map(|(point, entry)| Some((point, entry.target?)));
        let mut spans: Vec<_> = jumps.map(|(from, to)| (from.min(to), from.max(to))).collect();
        spans.sort_unstable();
        let mut ending = SecondaryMap::<_, usize>::new();
        spans.iter().for_each(|&(_, end)| ending[end] += 1);

        let (mut spans, mut open, mut count) = (spans.into_iter().peekable(), Vec::new(), 0);
        let mut passing = SecondaryMap::new();
        for (point, entry) in outline.instrs.iter() {
            while let Some(span) = spans.next_if(|&(start, _)| start == point) {
                open.push(span);
                count += 1;
            }
            count -= ending[point];
            while open.pop_if(|(_, end)| *end <= point).is_some() {}
            passing[point] = Some((entry.first, count, open.last().map(|&(start, _)| start)));
        }
        Self(passing)
    }

    /// Whether two instructions are in one list, and the very same jumps pass over both.
    fn is_closed(&self, start: Point, end: Point) -> bool {
        self.0[start] == self.0[end]
    }
}
