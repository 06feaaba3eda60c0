//! Instructions, one on each line.

use super::convert::{Source, takes_call};
use super::names::Locals;
use super::{Result, Writer};
use crate::*;

/// The lines of the body being written.
#[derive(Default)]
pub(super) struct Lines {
    finished: usize,
    /// Where the current one starts in the text.
    start: usize,
    /// That of the current step.
    location: Option<LocationId>,
    /// The position in the text of each jump's target, and its step. A step may take several
    /// lines, so the numbers wait.
    jumps: Vec<(usize, usize)>,
}

impl<'a> Writer<'a> {
    /// The parameters and the body of a function that has this result type.
    pub(super) fn function(&mut self, function: Function, result: Ctyp) -> Result<&mut Self> {
        let (cx, steps) = (self.cx, self.cx.flatten(function.body, self.has_throws));
        let parameters = &cx[function.parameters];
        self.locals = Locals::with_room_for(&steps);
        for &name in parameters.iter() {
            let spelling = self.choose_name(name, parameters, &steps);
            self.bind(name, spelling);
        }
        let unit = if parameters.is_empty() { self.fresh("unit") } else { String::new() };
        self.put("(");
        match parameters[..] {
            [] => self.encoded(&unit)?,
            _ => self.each(parameters, ", ", |w, &name| w.name(name).map(drop))?,
        };
        self.put(")").steps(&steps, parameters, Some(result))
    }

    pub(super) fn initialiser(&mut self, body: BodyId) -> Result<&mut Self> {
        self.steps(&self.cx.flatten(body, self.has_throws), &[], None)
    }

    fn steps(
        &mut self,
        steps: &FlatBody,
        parameters: &[NameId],
        result: Option<Ctyp>,
    ) -> Result<&mut Self> {
        let mut first_lines = Vec::with_capacity(steps.len() + 1);
        self.put(" {");
        for &(step, location) in steps {
            first_lines.push(self.lines.finished);
            self.lines.location = location;
            match step {
                Flat::Instr(instr) => match self.cx[instr].kind {
                    kind @ (InstrKind::Decl(ty, name) | InstrKind::Init(ty, name, _)) => {
                        let spelling = self.choose_name(name, parameters, steps);
                        self.declaration(kind, self.cx[ty], &|w| match &spelling {
                            Some(spelling) => w.encoded(spelling).map(drop),
                            None => w.own_name(name).map(drop),
                        })?;
                        self.bind(name, spelling);
                    }
                    kind => self.instruction(kind, result.unwrap_or(Ctyp::Unit))?,
                },
                Flat::Jump(condition, target) => self.jump(condition, target)?,
                Flat::Forget(name) => self.bind(name, None),
            }
        }
        first_lines.push(self.lines.finished);

        let Lines { finished, jumps, .. } = std::mem::take(&mut self.lines);
        self.locals = Locals::default();
        let (text, mut copied) = (std::mem::take(&mut self.out), 0);
        for &(position, target) in &jumps {
            self.put(&text[copied..position]).number(first_lines[target]);
            copied = position;
        }
        let is_end_a_target = jumps.iter().any(|&(_, target)| first_lines[target] == finished);
        let last_line = match result {
            Some(_) if is_end_a_target => "\n  arbitrary;",
            None if finished == 0 => "\n  goto 1;",
            _ => "",
        };
        Ok(self.put(&text[copied..]).put(last_line).put("\n}"))
    }

    fn jump(&mut self, condition: Condition, target: usize) -> Result {
        self.line();
        match condition {
            Condition::Always => self.put("goto "),
            Condition::Is(value, true) => self.put("jump ").value(value)?.put(" goto "),
            Condition::Is(value, false) => self.put("jump @not(").value(value)?.put(") goto "),
            Condition::Equal(value, case) => {
                self.put("jump @eq(").value(value)?.put(", ").case(value, case)?.put(") goto ")
            }
            Condition::Thrown => self.put("jump have_exception goto "),
        };
        self.lines.jumps.push((self.out.len(), target));
        if matches!(condition, Condition::Always) {
            self.end_plainly()
        } else {
            self.end()
        }
        Ok(())
    }

    /// A case converts to the type of the value, and an operand of `@eq` does not.
    fn case(&mut self, value: CvalId, case: CvalId) -> Result<&mut Self> {
        let ty = self.type_of(value)?;
        if ty.width() == self.type_of(case)?.width() {
            return self.value(case);
        }
        let name = self.temporary(ty, &|w| w.value(case).map(drop))?;
        self.encoded(&name)
    }

    fn declaration(&mut self, kind: InstrKind, ty: Ctyp, name: Source<'_, 'a>) -> Result {
        name(self.line())?;
        self.put(" : ").ctyp(ty)?;
        match kind {
            InstrKind::Init(_, _, Init::Cval(value)) => {
                if takes_call(self.source_type(value, ty)?, ty) {
                    self.end();
                    name(self.line())?;
                }
                self.put(" = ").store(value, ty)
            }
            InstrKind::Init(..) => Err("a `static` or `json_key` value".into()),
            _ => {
                self.end();
                Ok(())
            }
        }
    }

    fn instruction(&mut self, kind: InstrKind, result: Ctyp) -> Result {
        let cx = self.cx;
        match kind {
            InstrKind::Reset(ty, name) => {
                self.line().name(name)?.put(" = undefined : ").ctyp(cx[ty])?.end()
            }
            InstrKind::Reinit(ty, name, value) => {
                self.line().name(name)?.put(" = ").store(value, cx[ty])?
            }
            InstrKind::Copy(place, value) => {
                let ty = self.type_of_place(place)?;
                self.target(place)?.store(value, ty)?
            }
            InstrKind::Funcall(call) => self.call(call)?,
            InstrKind::Return(value) => {
                self.line().put("return = ").store(value, result)?;
                self.line().put("end").end_plainly();
            }
            InstrKind::End(name) => {
                if cx[name].kind != NameKind::Return || self.is_renamed(name) {
                    self.line().put("return = ").name(name)?.end();
                }
                self.line().put("end").end_plainly();
            }
            InstrKind::Throw(value) => self.throw(value)?,
            InstrKind::Undefined(_) => self.line().put("arbitrary").end_plainly(),
            InstrKind::Exit(reason) => {
                let is_word = |word: &str| {
                    word.starts_with(|first: char| !first.is_ascii_digit())
                        && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
                };
                if !cx[reason].0.split(' ').all(is_word) {
                    return Err(format!("the reason of `exit {:?}`", cx[reason].0));
                }
                self.line().put("exit ").put(&cx[reason].0).end();
            }
            _ => return Err("`raw`".into()),
        }
        Ok(())
    }

    fn throw(&mut self, exception: CvalId) -> Result {
        let (cx, ty) = (self.cx, self.type_of(exception)?);
        if !matches!(ty, Ctyp::Variant(name, _) if &*cx[name].0 == "exception") {
            return Err(format!("a `throw` of a {}", cx.display(ty)));
        }
        self.line().put("current_exception = ").value(exception)?.end();
        self.line().put("have_exception = true").end();
        let place = cx.describe(self.lines.location);
        self.line().put("throw_location = ").string(place.as_bytes()).end();
        Ok(())
    }

    /// The rest of a line, after its `=`.
    fn store(&mut self, value: CvalId, to: Ctyp) -> Result {
        self.stored(self.source_type(value, to)?, to, &|w| w.value(value).map(drop))?;
        self.end();
        Ok(())
    }

    /// Starts a line, up to its `=`.
    fn target(&mut self, place: ClexpId) -> Result<&mut Self> {
        // Sail's text has no place to throw a result away, so it gets a variable.
        if let Clexp::Void(ty) = self.cx[place] {
            let (name, ty) = (self.fresh("void"), self.cx[ty]);
            self.line().encoded(&name)?.put(" : ").ctyp(ty)?.end();
            return Ok(self.line().encoded(&name)?.put(" = "));
        }
        Ok(self.line().place(place, 0)?.put(" = "))
    }

    fn call(&mut self, call: Call) -> Result {
        let Destination::One(place) = call.destination else {
            return Err("a call with several results".into());
        };
        let (parameters, result) = self.declarations.types_of_call(self.cx, call);
        let to = self.type_of_place(place)?;
        let application = |w: &mut Self| w.application(call, &parameters);
        self.target(place)?;
        match result {
            Some(from) if self.is_explicit(from, to) => {
                let name = self.temporary(from, &application)?;
                self.stored(from, to, &|w| w.encoded(&name).map(drop))?;
            }
            _ => application(self)?,
        }
        self.end();
        Ok(())
    }

    fn application(&mut self, call: Call, parameters: &[Option<Ctyp>]) -> Result {
        let cx = self.cx;
        match call.callee {
            Callee::Function(name) => self.ident(name)?,
            Callee::Extern(_, name) => self.put("$").ident(name)?,
            Callee::Primitive(primitive) => {
                return Err(format!("the kernel primitive `${}`", primitive.spelling().0));
            }
        };
        if !cx[call.type_arguments].is_empty() {
            self.put("<")
                .each(&cx[call.type_arguments], ", ", |w, &ty| w.ctyp(cx[ty]).map(drop))?
                .put(">");
        }
        let mut parameters = parameters.iter();
        self.put("(").arguments(&cx[call.arguments], "()", |w, &argument| {
            let source = |w: &mut Self| w.value(argument).map(drop);
            match parameters.next() {
                Some(&Some(to)) => w.argument(w.source_type(argument, to)?, to, &source),
                _ => source(w),
            }
        })?;
        self.put(")");
        Ok(())
    }

    pub(super) fn line(&mut self) -> &mut Self {
        self.lines.start = self.out.len();
        self.put("\n  ")
    }

    /// Takes back the current line, so that others can go before it.
    pub(super) fn take_line(&mut self) -> String {
        self.out.split_off(self.lines.start)
    }

    pub(super) fn resume_line(&mut self, line: &str) {
        self.lines.start = self.out.len();
        self.put(line);
    }

    /// Ends a line with its location. Unknown locations are counted through the file.
    pub(super) fn end(&mut self) {
        self.put(" `");
        if let Some(location) = self.lines.location {
            let Location { file, start, end, .. } = self.cx[location];
            let index = self.files.insert_full(file).0;
            self.number(index).put(" ").number(start.line).put(":").number(start.column);
            self.put("-").number(end.line).put(":").number(end.column);
        } else {
            self.unknown_locations += 1;
            self.number(self.unknown_locations);
        }
        self.end_plainly();
    }

    fn end_plainly(&mut self) {
        self.lines.finished += 1;
        self.put(";");
    }
}
