//! Instructions, one on each line.

use hashbrown::HashSet;

use super::{Result, Writer, conversion_name};
use crate::*;

/// What a store writes to.
#[derive(Clone, Copy)]
enum Target {
    Place(ClexpId),
    Variable(NameId),
    Implicit(&'static str),
}

/// The lines of a body. Jumps name steps, which may take several lines, so their targets wait.
#[derive(Default)]
struct Lines {
    count: usize,
    first_of_step: Vec<usize>,
    /// The position in the text of each jump's target, and its step.
    jumps: Vec<(usize, usize)>,
    declared: HashSet<NameId>,
}

impl Writer<'_> {
    /// The body of a function that has this result type, or of an initialiser.
    pub(super) fn body(&mut self, body: BodyId, result: Option<Ctyp>) -> Result<&mut Self> {
        let (steps, mut lines) = (self.cx.flatten(body, self.has_throws), Lines::default());
        self.put(" {");
        for &(step, location) in &steps {
            lines.first_of_step.push(lines.count);
            match step {
                Flat::Instr(instr) => {
                    self.instruction(&mut lines, self.cx[instr], result.unwrap_or(Ctyp::Unit))?
                }
                Flat::Jump(condition, target) => {
                    self.jump(&mut lines, condition, target, location)?
                }
            }
        }
        lines.first_of_step.push(lines.count);
        match (result, lines.count) {
            (Some(_), _)
                if steps.is_empty()
                    || lines.jumps.iter().any(|&(_, target)| target == steps.len()) =>
            {
                self.line(&mut lines).put("arbitrary;");
            }
            (None, 0) => _ = self.line(&mut lines).put("goto 1;"),
            _ => {}
        }

        let (text, mut copied) = (std::mem::take(&mut self.out), 0);
        for (position, target) in lines.jumps {
            self.put(&text[copied..position]).number(lines.first_of_step[target]);
            copied = position;
        }
        Ok(self.put(&text[copied..]).put("\n}"))
    }

    fn jump(
        &mut self,
        lines: &mut Lines,
        condition: Condition,
        target: usize,
        location: Option<LocationId>,
    ) -> Result {
        self.line(lines);
        match condition {
            Condition::Always => self.put("goto "),
            Condition::Is(value, true) => self.put("jump ").value(value)?.put(" goto "),
            Condition::Is(value, false) => self.put("jump @not(").value(value)?.put(") goto "),
            Condition::Equal(a, b) => {
                self.put("jump @eq(").value(a)?.put(", ").value(b)?.put(") goto ")
            }
            Condition::Thrown => self.put("jump have_exception goto "),
        };
        lines.jumps.push((self.out.len(), target));
        if matches!(condition, Condition::Always) {
            _ = self.put(";")
        } else {
            self.end(location)
        }
        Ok(())
    }

    fn instruction(
        &mut self,
        lines: &mut Lines,
        Instr { kind, location }: Instr,
        result: Ctyp,
    ) -> Result {
        let cx = self.cx;
        if let Some(name) = kind.declared().filter(|&name| !lines.declared.insert(name)) {
            return Err(format!("two locals named `{}`", cx.display(name)));
        }
        match kind {
            InstrKind::Decl(ty, name) => {
                self.line(lines).name(name)?.put(" : ").ctyp(cx[ty])?.end(location)
            }
            InstrKind::Init(ty, name, Init::Cval(value)) => {
                self.line(lines).name(name)?.put(" : ").ctyp(cx[ty])?;
                if self.conversion(value, cx[ty]).is_none() {
                    self.put(" = ").converted(value, cx[ty])?.end(location);
                } else {
                    self.end(location);
                    self.store(lines, Target::Variable(name), cx[ty], value, location)?;
                }
            }
            InstrKind::Reset(ty, name) => {
                self.line(lines).name(name)?.put(" = undefined : ").ctyp(cx[ty])?.end(location)
            }
            InstrKind::Reinit(ty, name, value) => {
                self.store(lines, Target::Variable(name), cx[ty], value, location)?
            }
            InstrKind::Copy(place, value) => self.store(
                lines,
                Target::Place(place),
                self.type_of_place(place)?,
                value,
                location,
            )?,
            InstrKind::Funcall(call) => self.call(lines, call, location)?,
            InstrKind::Return(value) => {
                self.store(lines, Target::Implicit("return"), result, value, location)?;
                self.line(lines).put("end;");
            }
            InstrKind::End(name) => {
                if cx[name].kind != NameKind::Return {
                    self.line(lines).put("return = ").name(name)?.end(location);
                }
                self.line(lines).put("end;");
            }
            InstrKind::Throw(value) => {
                self.line(lines).put("current_exception = ").value(value)?.end(location);
                self.line(lines).put("have_exception = true").end(location);
            }
            InstrKind::Undefined(_) => _ = self.line(lines).put("arbitrary;"),
            InstrKind::Exit(reason) => {
                self.line(lines)
                    .put(if &*cx[reason].0 == "explicit" { "exit explicit" } else { "exit match" })
                    .end(location);
            }
            InstrKind::Raw(_) => return Err("`raw`".into()),
            _ => return Err("a `static` or `json_key` value".into()),
        }
        Ok(())
    }

    fn store(
        &mut self,
        lines: &mut Lines,
        target: Target,
        ty: Ctyp,
        value: CvalId,
        location: Option<LocationId>,
    ) -> Result {
        self.target(lines, target, location)?;
        match self.conversion(value, ty) {
            None => self.converted(value, ty)?,
            Some(from) => {
                let name = conversion_name(self.cx, from, ty);
                if !self
                    .declarations
                    .signatures
                    .keys()
                    .any(|&declared| *self.cx[declared].0 == name)
                {
                    self.conversions.insert((from, ty));
                }
                self.encoded(&name)?.put("(").value(value)?.put(")")
            }
        }
        .end(location);
        Ok(())
    }

    /// The type of `value`, if storing it as a `to` takes a call.
    fn conversion(&self, value: CvalId, to: Ctyp) -> Option<Ctyp> {
        use Ctyp::{Fint, Lint, Real, String};
        let takes_call = |&from: &Ctyp| {
            matches!((from, to), (Fint(64) | String, Lint) | (Lint, Fint(64)) | (String, Real))
        };
        matches!(to, Lint | Fint(64) | Real)
            .then(|| self.cx.type_of(value).ok())?
            .filter(takes_call)
    }

    /// Starts a line, up to its `=`.
    fn target(
        &mut self,
        lines: &mut Lines,
        target: Target,
        location: Option<LocationId>,
    ) -> Result {
        match target {
            // Sail's text has no place to throw a result away, so it gets a variable.
            Target::Place(place) if let Clexp::Void(ty) = self.cx[place] => {
                let (name, ty) = (format!("void#{}", lines.count), self.cx[ty]);
                self.line(lines).encoded(&name)?.put(" : ").ctyp(ty)?.end(location);
                self.line(lines).encoded(&name)?
            }
            Target::Place(place) => self.line(lines).place(place, 0)?,
            Target::Variable(name) => self.line(lines).name(name)?,
            Target::Implicit(name) => self.line(lines).put(name),
        }
        .put(" = ");
        Ok(())
    }

    fn call(&mut self, lines: &mut Lines, call: Call, location: Option<LocationId>) -> Result {
        let cx = self.cx;
        let Destination::One(place) = call.destination else {
            return Err("a call with several results".into());
        };
        self.target(lines, Target::Place(place), location)?;
        let name = match call.callee {
            Callee::Function(name) => name,
            Callee::Extern(_, name) => {
                self.put("$");
                name
            }
            Callee::Primitive(primitive) => {
                return Err(format!("the kernel primitive `${}`", primitive.spelling().0));
            }
        };
        self.ident(name)?;
        if !cx[call.type_arguments].is_empty() {
            self.put("<")
                .each(&cx[call.type_arguments], ", ", |w, &ty| w.ctyp(cx[ty]).map(drop))?
                .put(">");
        }
        let payload = self
            .declarations
            .constructors
            .get(&name)
            .map(|(_, payload)| std::slice::from_ref(payload));
        let parameters =
            payload.or_else(|| Some(&cx[self.declarations.signatures.get(&name)?.parameters][..]));
        let mut parameters = parameters.unwrap_or_default().iter();
        self.put("(").arguments(&cx[call.arguments], "()", |w, &argument| {
            match parameters.next() {
                Some(&ty) => w.converted(argument, cx[ty]).map(drop),
                None => w.value(argument).map(drop),
            }
        })?;
        self.put(")").end(location);
        Ok(())
    }

    fn line(&mut self, lines: &mut Lines) -> &mut Self {
        lines.count += 1;
        self.put("\n  ")
    }

    /// The location, and the semicolon. Unknown locations are counted through the file.
    fn end(&mut self, location: Option<LocationId>) {
        let Some(Location { file, start, end, .. }) = location.map(|location| self.cx[location])
        else {
            self.unknown_locations += 1;
            let count = self.unknown_locations;
            self.put(" `").number(count).put(";");
            return;
        };
        let index = self.files.insert_full(file).0;
        self.put(" `").number(index).put(" ").number(start.line).put(":").number(start.column);
        self.put("-").number(end.line).put(":").number(end.column).put(";");
    }
}
