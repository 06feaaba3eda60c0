//! The names that Sail gave to locals.
//!
//! Older Jib keeps them, with a suffix. Today's calls every local `$n`, and then the span of its
//! declaration shows the name: it starts with `let x`, `var x` or `foreach (x`, or it is the `x`
//! of a pattern.

use hashbrown::{HashMap, HashSet};
use jibe_interp::{Depth, Inspector, Local, LocalId, Model, Site};
use jibe_ir::{Context, Ctyp, Cval, CvalId, NameId, NameKind};

use crate::place::Place;
use crate::source_map::{Body, SourceMap, Spot, View};

/// A local of an open call that has a value.
pub(crate) struct Variable {
    pub(crate) name: String,
    pub(crate) place: Place,
    /// The compiler made it, or another of its name hides it.
    pub(crate) is_temporary: bool,
}

/// What the source says of one local.
#[derive(Clone)]
pub(crate) struct Naming {
    name: String,
    /// The last site of its initialiser, in which the name still means what it did before.
    initialised: Option<usize>,
    /// A block may end with no trace in the control flow.
    scope: Option<Spot>,
}

/// The variables of a call, given the [`namings`] of its routine.
pub(crate) fn variables(
    inspector: &Inspector<'_>,
    map: &SourceMap,
    frame: Depth,
    namings: &[Option<Naming>],
) -> Vec<Variable> {
    let Some(Site { routine, index }) = inspector.site(frame) else { return Vec::new() };
    let (cx, here) = (inspector.model().context(), map.body(routine).spot_near(index, View::Sail));
    let is_in_scope = |naming: &&Naming| {
        let covers = |(scope, here): (Spot, Spot)| {
            scope.source != here.source || scope.span.contains(here.span.start)
        };
        naming.initialised < Some(index) && naming.scope.zip(here).is_none_or(covers)
    };
    let (mut variables, mut taken) = (Vec::new(), HashSet::new());
    let locals = inspector.locals(frame).iter().zip(namings).enumerate();
    for (id, (local, naming)) in locals.rev().filter(|(_, (local, _))| local.is_set_at(index)) {
        let naming = naming.as_ref().filter(is_in_scope).filter(|it| taken.insert(&it.name));
        variables.push(Variable {
            name: naming.map_or_else(|| jib_name(cx, local.name), |it| it.name.clone()),
            place: Place::of_local(frame, LocalId(id), local.ty),
            is_temporary: naming.is_none(),
        });
    }
    variables.reverse();
    variables
}

/// For each local of a body, its name in Sail, if it has one and that can be found.
pub(crate) fn namings(
    model: &Model,
    map: &SourceMap,
    body: &Body,
    locals: &[Local],
) -> Vec<Option<Naming>> {
    let mut reader =
        Reader { model, map, body, locals, namings: Vec::new(), owners: HashMap::new() };
    // The optimiser gives a value the name and the span of any variable that once held it.
    let is_rearranged = body.has_inlined_code(model.context());
    for local in locals {
        let is_trusted = !is_rearranged || (local.declaration.is_none() && local.stores.is_empty());
        let naming = reader.kept_name(local).or_else(|| reader.name_in_source(local));
        reader.namings.push(naming.filter(|_| is_trusted));
    }
    reader.namings
}

/// A name as it is in Jib, decoded.
pub(crate) fn jib_name(cx: &Context, name: NameId) -> String {
    cx.display(name).to_string().trim_matches('`').to_owned()
}

struct Reader<'a> {
    model: &'a Model,
    map: &'a SourceMap,
    body: &'a Body,
    locals: &'a [Local],
    namings: Vec<Option<Naming>>,
    /// The variable that each span declared last. The temporaries that serve it may share its span.
    owners: HashMap<Spot, &'a Local>,
}

impl<'a> Reader<'a> {
    /// `xshadow#3_l#0` is `x`. `gs#4`, `$4` and `v__4` are the compiler's own.
    fn kept_name(&self, local: &Local) -> Option<Naming> {
        let cx = self.model.context();
        let NameKind::Source(ident) = cx[local.name].kind else { return None };
        let name =
            ["_l#", "shadow#"].iter().fold(&*cx[ident].0, |name, mark| without_suffix(name, mark));
        let is_made_up =
            name.starts_with('$') || name.contains('#') || without_suffix(name, "__") != name;
        let is_argument = local.declaration.is_none() && local.ty != Ctyp::Unit;
        (is_argument || !is_made_up).then(|| Naming {
            name: name.to_owned(),
            initialised: None,
            scope: None,
        })
    }

    fn name_in_source(&mut self, local: &'a Local) -> Option<Naming> {
        let declaration = local.declaration.filter(|_| self.body.is_shown_in_sail(View::Sail))?;
        let spot = self.body.own_spot(declaration, View::Sail)?;
        let text = self.map.sources().text(spot.source)?;
        let end = text.offset(spot.span.end);
        let (first, rest) = word(text.bytes().get(text.offset(spot.span.start)..end)?)?;
        let (first_store, last_store) = (*local.stores.first()?, *local.stores.last()?);
        let (name, initialised, scope) = match first {
            // The temporaries of `x[field] = ...` have the span of the `x`.
            _ if rest.is_empty() && matches!(text.bytes().get(end), Some(b'[' | b'.')) => {
                return None;
            }
            _ if rest.is_empty() && self.is_pattern(first, first_store) => {
                (first, last_store, None)
            }
            "let" => (bound_name(rest)?, last_store, Some(spot)),
            "var" => (bound_name(rest)?, first_store, Some(spot)),
            // Its bounds and its step have the same span, and are stored to once.
            "foreach" if local.ty.is_int() && local.stores.len() > 1 => {
                (word(rest.strip_prefix(b"(")?.trim_ascii_start())?.0, first_store, Some(spot))
            }
            _ => return None,
        };
        let serves = |owner: &&Local| {
            let is_in_initialiser = owner.stores.first().is_some_and(|&store| declaration < store);
            is_in_initialiser || (scope.is_some() && owner.is_set_at(declaration))
        };
        if self.owners.get(&spot).is_some_and(serves) {
            return None;
        }
        self.owners.insert(spot, local);
        Some(Naming { name: name.to_owned(), initialised: Some(initialised), scope })
    }

    /// A name in an expression can be the span of a declaration too, for a conversion of its value.
    fn is_pattern(&self, name: &str, store: usize) -> bool {
        let cx = self.model.context();
        let is_same_variable = |read: NameId| {
            let earlier = self.locals.iter().zip(&self.namings).rfind(|(it, _)| it.name == read);
            match earlier {
                Some((_, naming)) => naming.as_ref().is_some_and(|it| it.name == name),
                None => jib_name(cx, read) == name,
            }
        };
        let is_other = |&value: &CvalId| match cx[value] {
            Cval::Lit(..) | Cval::Member(..) => false,
            Cval::Id(read, _) => !is_same_variable(read),
            _ => true,
        };
        !matches!(name, "_" | "true" | "false" | "bitzero" | "bitone")
            && self.body.steps[store]
                .kind(cx)
                .is_some_and(|it| it.operands(cx).iter().any(is_other))
    }
}

/// The `x` of `x = ...` or `x : T = ...`. The variables of any other pattern have their own spans.
fn bound_name(source: &[u8]) -> Option<&str> {
    let (name, rest) = word(source.strip_prefix(b"'").unwrap_or(source))?;
    let is_whole_pattern = matches!(rest, [b'=' | b':', ..]) && !rest.starts_with(b"::");
    (is_whole_pattern && name != "_").then_some(name)
}

/// A leading identifier, and what follows the space after it.
fn word(source: &[u8]) -> Option<(&str, &[u8])> {
    let length =
        source.iter().take_while(|it| it.is_ascii_alphanumeric() || b"_'?".contains(it)).count();
    let (word, rest) = source.split_at(length);
    word.first().filter(|first| !first.is_ascii_digit())?;
    Some((str::from_utf8(word).ok()?, rest.trim_ascii_start()))
}

/// Without a final mark and number.
fn without_suffix<'a>(name: &'a str, mark: &str) -> &'a str {
    let stem = name.trim_end_matches(|it: char| it.is_ascii_digit());
    stem.strip_suffix(mark).filter(|_| stem.len() < name.len()).unwrap_or(name)
}
