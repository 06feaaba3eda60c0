//! Names, labels and identifiers that nothing has yet.

use hashbrown::{HashMap, HashSet};
use jibe_ir::*;

use super::locals;

/// Makes the locals and labels that a pass adds to a definition.
pub(crate) struct Fresh {
    globals: HashSet<NameId>,
    /// The definition, until something is asked of it. Most never are read.
    unread: Vec<CdefKind>,
    names: Numbers,
    labels: Numbers,
}

impl Fresh {
    /// For the definitions of `module`; see [`Self::enter`].
    pub(crate) fn new(cx: &Context, module: ModuleId) -> Self {
        let globals = cx[module].iter().flat_map(|&cdef| globals(cx, cx[cdef].kind)).collect();
        Self { globals, unread: Vec::new(), names: Numbers::default(), labels: Numbers::default() }
    }

    /// Starts again, with what these definitions lack.
    pub(crate) fn enter(&mut self, definitions: impl IntoIterator<Item = CdefKind>) {
        self.unread.clear();
        self.unread.extend(definitions);
        (self.names, self.labels) = Default::default();
    }

    /// Whether a local of this name would hide a register, a `let` or a built-in variable.
    pub(crate) fn is_global(&self, cx: &Context, name: NameId) -> bool {
        !matches!(cx[name].kind, NameKind::Source(_) | NameKind::Generated(_))
            || self.globals.contains(&name)
    }

    pub(crate) fn name(&mut self, cx: &mut Context) -> NameId {
        self.read(cx);
        loop {
            let name = cx.name(NameKind::Generated(self.names.take()));
            if !self.globals.contains(&name) {
                return name;
            }
        }
    }

    pub(crate) fn label(&mut self, cx: &Context) -> Label {
        self.read(cx);
        Label(self.labels.take())
    }

    fn read(&mut self, cx: &Context) {
        for definition in self.unread.drain(..) {
            for name in locals(cx, definition) {
                if let NameKind::Generated(number) = cx[name].kind {
                    self.names.taken.insert(number);
                }
            }
            for instr in definition.body().into_iter().flat_map(|body| cx.instructions(body)) {
                if let InstrKind::Label(Label(number)) = cx[instr].kind {
                    self.labels.taken.insert(number);
                }
            }
        }
    }
}

/// Gives out the lowest free numbers, since the input may have the highest.
#[derive(Default)]
struct Numbers {
    taken: HashSet<u32>,
    next: u32,
}

impl Numbers {
    fn take(&mut self) -> u32 {
        while self.taken.contains(&self.next) {
            self.next += 1;
        }
        self.next += 1;
        self.next - 1
    }
}

/// The registers or `let`s of a definition.
pub(crate) fn globals(cx: &Context, definition: CdefKind) -> impl Iterator<Item = NameId> {
    let (register, bindings): (_, &[_]) = match definition {
        CdefKind::Register(name, ..) => (Some(name), &[]),
        CdefKind::Let(_, bindings, _) => (None, &cx[bindings]),
        _ => (None, &[]),
    };
    bindings.iter().map(|&(name, _)| name).chain(register)
}

/// Names the functions, types and constructors that a pass adds to a module.
pub(crate) struct FreshIdents {
    /// Each that is taken, and how often it was asked for again.
    taken: HashMap<IdentId, u32>,
}

impl FreshIdents {
    /// A name that holds the names of types could otherwise double at each level of a nest.
    const MAX_CHARACTERS: usize = 200;

    pub(crate) fn new(declarations: &Declarations) -> Self {
        let Declarations { types, constructors, signatures, .. } = declarations;
        let names = types.keys().chain(constructors.keys()).chain(signatures.keys());
        Self { taken: names.map(|&name| (name, 0)).collect() }
    }

    /// `wanted`, or that with a number.
    pub(crate) fn like(&mut self, cx: &mut Context, wanted: &str) -> IdentId {
        let wanted: String = wanted.chars().take(Self::MAX_CHARACTERS).collect();
        let first = cx.ident(&wanted);
        let mut name = first;
        while self.taken.contains_key(&name) {
            let repeats = self.taken.entry(first).or_default();
            *repeats += 1;
            name = cx.ident(&format!("{wanted}#{repeats}"));
        }
        self.taken.insert(name, 0);
        name
    }
}

/// Types as a part of a name.
pub(crate) fn spell_types(cx: &Context, types: &[CtypId], separator: &str) -> String {
    let spell = |&ty| cx.display(ty).width(usize::MAX).to_string().replace('`', "");
    types.iter().map(spell).collect::<Vec<_>>().join(separator)
}
