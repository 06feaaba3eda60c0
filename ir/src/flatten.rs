//! Control flow as numbered jumps, which is how Jib text spells it and the interpreter runs it.

use hashbrown::HashMap;

use crate::*;

/// One step of a flat body.
#[derive(Clone, Copy, Debug)]
pub enum Flat {
    /// An instruction that has no target and no body. A `Throw` here only records the exception.
    Instr(InstrId),
    /// Goes to the step with this index. The index past the last step leaves the body.
    Jump(Condition, usize),
    /// Does nothing. The block of this local has ended, so its name means what it did before.
    Forget(NameId),
}

/// When a [`Flat::Jump`] is taken.
#[derive(Clone, Copy, Debug)]
pub enum Condition {
    /// Always.
    Always,
    /// If the value has this truth value.
    Is(CvalId, bool),
    /// If the two values are equal.
    Equal(CvalId, CvalId),
    /// If an exception is pending.
    Thrown,
}

/// Each step, with its location.
pub type FlatBody = Vec<(Flat, Option<LocationId>)>;

impl Context {
    /// Whether a module has `throw` instructions, whose exceptions leave calls by themselves.
    pub fn has_throws(&self, module: ModuleId) -> bool {
        self.all_instructions(module).any(|instr| matches!(self[instr].kind, InstrKind::Throw(_)))
    }

    /// Whether this is a jump on `have_exception`. Sail's own output has one after each call that
    /// can throw, so the exception of a call that one follows does not leave by itself.
    pub fn tests_for_exception(&self, instr: InstrId) -> bool {
        let InstrKind::Jump(condition, _) = self[instr].kind else { return false };
        self.read_variables(condition).any(|name| self[name].kind == NameKind::HaveException)
    }

    /// The instructions of every body of a module.
    pub fn all_instructions(&self, module: ModuleId) -> impl Iterator<Item = InstrId> {
        let bodies = self[module].iter().filter_map(|&cdef| self[cdef].kind.body());
        bodies.flat_map(|body| self.instructions(body))
    }

    /// Flattens a verified body. `has_throws` is that of its module.
    pub fn flatten(&self, body: BodyId, has_throws: bool) -> FlatBody {
        self.flatten_with(body, has_throws, |_, _| {})
    }

    /// The same, and for each step the instruction that begins with it, if one does.
    pub fn flatten_traced(
        &self,
        body: BodyId,
        has_throws: bool,
    ) -> (FlatBody, Vec<Option<InstrId>>) {
        let mut instrs = Vec::with_capacity(self[body].len());
        let steps = self.flatten_with(body, has_throws, |statement, step_count| {
            if let Statement::Instr(instr) = statement {
                instrs.push(Some(instr));
            }
            instrs.resize(step_count, None);
        });
        (steps, instrs)
    }

    /// `flattened` gets each statement, and how many steps there are after it.
    fn flatten_with(
        &self,
        body: BodyId,
        has_throws: bool,
        mut flattened: impl FnMut(Statement, usize),
    ) -> FlatBody {
        let mut flattener = Flattener { marks: vec![0], has_throws, ..Flattener::default() };
        flattener.steps.reserve(self[body].len());
        let mut statements = self.statements(body).peekable();
        while let Some(statement) = statements.next() {
            flattener.statement(self, statement, statements.peek().copied());
            flattened(statement, flattener.steps.len());
        }
        flattener.place(END);
        for (step, _) in &mut flattener.steps {
            if let Flat::Jump(_, target) = step {
                *target = flattener.marks[*target];
            }
        }
        flattener.steps
    }
}

/// Until the end, a jump names an entry of `marks`, which names a step.
#[derive(Clone, Copy)]
struct Mark(usize);

const END: Mark = Mark(0);

#[derive(Default)]
struct Flattener {
    steps: FlatBody,
    has_throws: bool,
    location: Option<LocationId>,
    marks: Vec<usize>,
    labels: HashMap<Label, Mark>,
    /// Of each open instruction. Its end is at this mark, and its arms are at the next ones.
    open: Vec<Mark>,
    loops: Vec<Mark>,
    tries: Vec<Mark>,
}

impl Mark {
    fn arm(self, index: usize) -> Self {
        Self(self.0 + 1 + index)
    }
}

impl Flattener {
    fn statement(&mut self, cx: &Context, statement: Statement, next: Option<Statement>) {
        match (statement, self.open.last().copied()) {
            (Statement::Instr(instr), _) => self.instruction(cx, instr, next),
            (Statement::Arm(instr, index), Some(end)) => {
                if index > 0 {
                    self.forget_locals(cx, cx[instr].kind.arm(cx, index - 1));
                    self.jump(Condition::Always, end);
                }
                self.place(end.arm(index));
            }
            (Statement::End(instr), Some(end)) => {
                self.forget_locals(cx, (0..).map_while(|arm| cx[instr].kind.arm(cx, arm)).last());
                match cx[instr].kind {
                    InstrKind::Loop(_) => {
                        self.loops.pop();
                        self.jump(Condition::Always, end.arm(0));
                    }
                    InstrKind::TryBlock(_) => _ = self.tries.pop(),
                    _ => {}
                }
                self.open.pop();
                self.place(end);
            }
            (_, None) => {}
        }
    }

    fn forget_locals(&mut self, cx: &Context, body: Option<BodyId>) {
        let instrs = body.into_iter().flat_map(|body| cx[body].iter());
        let locals = instrs.filter_map(|&instr| cx[instr].kind.declared());
        self.steps.extend(locals.map(|name| (Flat::Forget(name), None)));
    }

    fn instruction(&mut self, cx: &Context, instr: InstrId, next: Option<Statement>) {
        self.location = cx[instr].location;
        let (innermost_loop, handler) =
            (self.loops.last().copied().unwrap_or(END), self.tries.last().copied());
        let (condition, target) = match cx[instr].kind {
            InstrKind::Clear(..) | InstrKind::Comment(_) => return,
            InstrKind::Label(label) => {
                let mark = self.label(label);
                return self.place(mark);
            }
            InstrKind::Block(_) => {
                self.open(1);
                return;
            }
            kind @ (InstrKind::Loop(_) | InstrKind::TryBlock(_)) => {
                let end = self.open(1);
                return if matches!(kind, InstrKind::Loop(_)) {
                    self.loops.push(end)
                } else {
                    self.tries.push(end)
                };
            }
            InstrKind::Jump(value, label) => (Condition::Is(value, true), self.label(label)),
            InstrKind::Goto(label) => (Condition::Always, self.label(label)),
            InstrKind::If(value, ..) => (Condition::Is(value, false), self.open(2).arm(1)),
            InstrKind::Switch(value, cases, _) => {
                let end = self.open(cx[cases].len() + 1);
                if cx[cases].is_empty() {
                    // The value may fault, so it is computed even when nothing depends on it.
                    self.jump(Condition::Equal(value, value), end.arm(0));
                }
                for (index, &(case, _)) in cx[cases].iter().enumerate() {
                    self.jump(Condition::Equal(value, case), end.arm(index));
                }
                (Condition::Always, end.arm(cx[cases].len()))
            }
            InstrKind::Break => (Condition::Always, innermost_loop),
            InstrKind::Continue => (Condition::Always, innermost_loop.arm(0)),
            kind => {
                self.steps.push((Flat::Instr(instr), self.location));
                let condition = match kind {
                    InstrKind::Throw(_) => Condition::Always,
                    InstrKind::Funcall(Call { callee: Callee::Function(_), .. })
                        if (self.has_throws || handler.is_some())
                            && !matches!(next, Some(Statement::Instr(next)) if cx.tests_for_exception(next)) =>
                    {
                        Condition::Thrown
                    }
                    _ => return,
                };
                (condition, handler.unwrap_or(END))
            }
        };
        self.jump(condition, target);
    }

    fn jump(&mut self, condition: Condition, Mark(target): Mark) {
        self.steps.push((Flat::Jump(condition, target.min(self.marks.len() - 1)), self.location));
    }

    fn open(&mut self, arms: usize) -> Mark {
        let end = Mark(self.marks.len());
        self.marks.resize(end.arm(arms).0, 0);
        self.open.push(end);
        end
    }

    fn label(&mut self, label: Label) -> Mark {
        *self.labels.entry(label).or_insert_with(|| {
            self.marks.push(0);
            Mark(self.marks.len() - 1)
        })
    }

    fn place(&mut self, Mark(mark): Mark) {
        self.marks[mark] = self.steps.len();
    }
}
