//! Where locals live, and reading and writing them.

use cranelift_codegen::ir::{InstBuilder, MemFlagsData};
use cranelift_frontend::Variable;
use hashbrown::{HashMap, HashSet};
use jibe_ir::{
    Call, Callee, ClexpId, Context, Ctyp, Function, InstrKind, NameId, Primitive, Statement,
};
use jibe_kernel::Result;
use smallvec::SmallVec;

use super::Translator;
use super::group::Private;
use super::values::{Scalars, Typed};

/// In memory, each scalar of a local has so many bytes.
const SCALAR_BYTES: i32 = 8;

#[derive(Clone)]
pub(super) enum Local {
    /// It never changes, and its declaration dominates its uses.
    Fixed(Scalars),
    Variables(SmallVec<[Variable; 2]>),
    /// It outlives a barrier, while other invocations use the registers.
    Memory(Private),
}

/// What decides the kind of each [`Local`].
#[derive(Default)]
pub(super) struct Homes {
    /// A workgroup of one waits for nothing.
    pub(super) has_barriers: bool,
    /// A jump may skip a declaration, or go back over a barrier.
    has_labels: bool,
    assigned: HashSet<NameId>,
    outlive_barrier: HashSet<NameId>,
}

impl Homes {
    /// The text is *cut* at each barrier and at the head of each loop around one. A local outlives
    /// a barrier only if a cut lies between its declaration and a mention.
    pub(super) fn of(cx: &Context, function: Function, group_size: u32) -> Self {
        let mut homes = Self::default();
        let (mut cuts, mut uncut_loops) = (Vec::new(), Vec::new());
        for (position, statement) in (1..).zip(cx.statements(function.body)) {
            match statement {
                Statement::Instr(instr) => {
                    homes.assigned.extend(cx[instr].kind.assigned(cx));
                    match cx[instr].kind {
                        InstrKind::Label(_) => homes.has_labels = true,
                        InstrKind::Loop(_) => uncut_loops.push(position),
                        InstrKind::Funcall(Call {
                            callee: Callee::Primitive(Primitive::Barrier),
                            ..
                        }) if group_size > 1 => {
                            cuts.extend(uncut_loops.drain(..).chain([position]))
                        }
                        _ => {}
                    }
                }
                Statement::End(instr) if matches!(cx[instr].kind, InstrKind::Loop(_)) => {
                    uncut_loops.pop();
                }
                _ => {}
            }
        }
        homes.has_barriers = !cuts.is_empty();
        if homes.has_barriers {
            homes.outlive_barrier = mentioned_across(cx, function, &cuts);
        }
        homes
    }
}

fn mentioned_across(cx: &Context, function: Function, cuts: &[usize]) -> HashSet<NameId> {
    let (mut stretch_of_declaration, mut across) = (HashMap::new(), HashSet::new());
    for (position, statement) in (1..).zip(cx.statements(function.body)) {
        let Statement::Instr(instr) = statement else { continue };
        let (kind, stretch) = (&cx[instr].kind, cuts.partition_point(|&cut| cut <= position));
        let read = kind.operands(cx).iter().flat_map(|&value| cx.read_variables(value));
        across.extend(
            (read.chain(kind.assigned(cx)))
                .filter(|name| *stretch_of_declaration.get(name).unwrap_or(&0) != stretch),
        );
        stretch_of_declaration.extend(kind.declared().map(|name| (name, stretch)));
    }
    across
}

impl Translator<'_> {
    pub(super) fn declare(&mut self, name: NameId, scalars: Scalars) -> Result<()> {
        if self.declarations.globals.contains_key(&name) {
            return Err(self.unsupported("a local that hides a global"));
        }
        let Homes { has_barriers, has_labels, ref assigned, ref outlive_barrier } = self.homes;
        let local = if (has_barriers && has_labels) || outlive_barrier.contains(&name) {
            Local::Memory(self.private_memory(scalars.len() as u32 * SCALAR_BYTES as u32)?)
        } else if has_labels || assigned.contains(&name) {
            let variable = |&scalar| self.b.declare_var(self.b.func.dfg.value_type(scalar));
            Local::Variables(scalars.iter().map(variable).collect())
        } else {
            self.locals.insert(name, Local::Fixed(scalars));
            return Ok(());
        };
        self.locals.insert(name, local);
        self.assign(name, 0, scalars)
    }

    pub(super) fn store(&mut self, place: ClexpId, value: Typed) -> Result<()> {
        let Some((name, first)) = self.layouts.place(place)? else { return Ok(()) };
        let scalars = self.exactly(self.type_of_place(place)?, value)?;
        self.assign(name, first, scalars)
    }

    /// Replaces the scalars of a local, from the `first` on.
    pub(super) fn assign(&mut self, name: NameId, first: usize, scalars: Scalars) -> Result<()> {
        match self.locals.get(&name) {
            Some(Local::Variables(variables)) => {
                let pairs = variables[first..].iter().zip(scalars);
                pairs.for_each(|(&variable, scalar)| self.b.def_var(variable, scalar));
            }
            Some(&Local::Memory(private)) => {
                let address = self.private_address(private);
                for (index, scalar) in (first as i32..).zip(scalars) {
                    self.b.ins().store(
                        MemFlagsData::trusted(),
                        scalar,
                        address,
                        index * SCALAR_BYTES,
                    );
                }
            }
            _ => return Err(self.unsupported(format!("a store to `{}`", self.cx.display(name)))),
        }
        Ok(())
    }

    pub(super) fn read(&mut self, name: NameId, ty: Ctyp) -> Result<Scalars> {
        Ok(match self.locals.get(&name) {
            Some(Local::Fixed(scalars)) => scalars.clone(),
            Some(Local::Variables(variables)) => {
                variables.iter().map(|&variable| self.b.use_var(variable)).collect()
            }
            Some(&Local::Memory(private)) => {
                let (address, registers) = (self.private_address(private), self.registers(ty)?);
                let load = |(index, register)| {
                    self.b.ins().load(
                        register,
                        MemFlagsData::trusted(),
                        address,
                        index * SCALAR_BYTES,
                    )
                };
                (0i32..).zip(registers).map(load).collect()
            }
            None => {
                return Err(self.unsupported(format!("this use of `{}`", self.cx.display(name))));
            }
        })
    }
}
