//! How much code a module has, and how much of it is unbounded.

use jibe_ir::{Context, Ctyp, InstrKind, ModuleId};

/// Counts over every body of a module.
#[derive(Clone, Copy, Default, PartialEq, Eq, Debug)]
pub struct Census {
    /// Instructions, nested ones too, but for labels and comments.
    pub instructions: usize,
    /// Locals of the type `%i`.
    pub unbounded_integers: usize,
    /// Locals of the type `%bv`.
    pub unbounded_bits: usize,
}

impl Census {
    /// Reads every instruction once.
    pub fn of(cx: &Context, module: ModuleId) -> Self {
        let mut census = Self::default();
        for instr in cx.all_instructions(module) {
            match cx[instr].kind {
                InstrKind::Label(_) | InstrKind::Comment(_) => continue,
                InstrKind::Decl(ty, _) | InstrKind::Init(ty, ..) => {
                    census.unbounded_integers += usize::from(cx[ty] == Ctyp::Lint);
                    census.unbounded_bits += usize::from(cx[ty] == Ctyp::Lbits);
                }
                _ => {}
            }
            census.instructions += 1;
        }
        census
    }

    /// The `%i` and `%bv` locals together.
    pub fn unbounded_locals(self) -> usize {
        self.unbounded_integers + self.unbounded_bits
    }
}
