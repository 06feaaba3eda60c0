//! From text to a value of a known type.

use jibe_ir::{Ctyp, CtypId, IdentId, MAX_NESTING, Nearest, TypeDef};

use super::syntax::{number, split, split_call};
use crate::{Error, List, Model, Parts, Value};

/// Nothing, if the text does not have the form at all.
type Attempt = Result<Option<Value>, Error>;

impl Model {
    /// A value of the type `ty`, in the notation of [`Model::show`].
    ///
    /// A bit vector of fixed width may be any number that fits it. A struct of one field may be the
    /// bare value, and a string needs no quotes. Isla's `3 : %i64`, `undefined : %bv8` and
    /// `[0x00; 32]` are read too.
    pub fn parse(&self, text: &str, ty: Ctyp) -> Result<Value, Error> {
        self.parse_nested(text, ty, 0)
    }

    /// The arguments of a function, one text for each.
    pub fn parse_arguments(
        &self,
        function: &str,
        texts: &[impl AsRef<str>],
    ) -> Result<Vec<Value>, Error> {
        let (cx, signature) = (self.context(), self.signature(function)?);
        if !texts.is_empty() {
            self.check_count(function, cx[signature.parameters].len(), texts.len())?;
        }
        texts
            .iter()
            .zip(cx[signature.parameters].iter())
            .map(|(text, &ty)| self.parse(text.as_ref(), cx[ty]))
            .collect()
    }

    /// `f(a, b)`, or just `f`.
    pub fn parse_call<'a>(&self, text: &'a str) -> Result<(&'a str, Vec<Value>), Error> {
        let (function, arguments) = split_call(text);
        Ok((function, self.parse_arguments(function, &split(arguments, ','))?))
    }

    fn parse_nested(&self, text: &str, ty: Ctyp, depth: u32) -> Result<Value, Error> {
        let value = match split(text, ':')[..] {
            _ if depth > MAX_NESTING => None,
            [value, annotation]
                if annotation.starts_with('%')
                    && (ty != Ctyp::String || value.starts_with('"') || value == "undefined") =>
            {
                self.parse_annotated(value, annotation, ty, depth + 1)?
            }
            _ => self.parse_plain(text, ty, depth + 1)?,
        };
        value.ok_or_else(|| self.misfit(text, ty, Nearest::default()))
    }

    /// The type that is due wins over the annotation, which can only tell a `%bv` its width.
    fn parse_annotated(&self, text: &str, annotation: &str, ty: Ctyp, depth: u32) -> Attempt {
        let width = annotation.strip_prefix("%bv").and_then(|width| width.parse().ok());
        let ty = match width.filter(|_| ty.is_bits()) {
            Some(width) if width > Ctyp::MAX_SIZE || ty.width().is_some_and(|own| own != width) => {
                return Ok(None);
            }
            Some(width) => Ctyp::Fbits(width),
            None => ty,
        };
        if text == "undefined" {
            Ok(self.code.default_value(ty).ok())
        } else {
            self.parse_plain(text, ty, depth)
        }
    }

    fn parse_plain(&self, text: &str, ty: Ctyp, depth: u32) -> Attempt {
        let (code, cx, trimmed) = (&self.code, self.context(), text.trim());
        let bits = |width: Option<u32>| {
            let (n, own) = number(trimmed)?;
            let width = width.or(own).filter(|&width| n >= 0.into() && n.bits() <= width.into())?;
            Some(Value::bits(width, n))
        };
        Ok(match ty {
            Ctyp::Bool => trimmed.parse().ok().map(Value::Bool),
            Ctyp::String => Some(Value::string(
                between(trimmed, '"', '"').map_or(text.into(), jibe_ir::unescape),
            )),
            Ctyp::Real => Value::parse_real(trimmed),
            Ctyp::Float(size) => bits(Some(size)),
            _ if ty.is_int() => {
                number(trimmed).map(|(n, _)| Value::int(n)).filter(|n| code.fits(n, Ctyp::Lint, ty))
            }
            _ if ty.is_bits() => bits(ty.width()).filter(|bits| code.fits(bits, Ctyp::Lbits, ty)),
            Ctyp::Enum(name)
                if let Some(&TypeDef::Enum(_, members)) = code.declarations.types.get(&name) =>
            {
                let found = cx[members].iter().find(|&&member| &*cx[member].0 == trimmed);
                let nearest = || Nearest::among(cx, trimmed, cx[members].iter().copied());
                Some(Value::Member(*found.ok_or_else(|| self.misfit(text, ty, nearest()))?))
            }
            Ctyp::Ref(target) => {
                let part = trimmed
                    .strip_prefix('&')
                    .map(|name| self.part(name.trim_matches('`')))
                    .transpose()?;
                part.filter(|part| part.path.is_empty() && part.ty == cx[target])
                    .map(|part| Value::Ref(part.register))
            }
            Ctyp::Variant(..) => Some(self.parse_union(text, ty, depth)?),
            Ctyp::List(element) | Ctyp::Vector(element) | Ctyp::Fvector(_, element) => {
                self.parse_sequence(trimmed, ty, element, depth)?
            }
            Ctyp::Tup(_) | Ctyp::Struct(..) => self.parse_parts(text, ty, depth)?,
            _ => matches!(trimmed, "()" | "").then_some(Value::Unit),
        })
    }

    /// `Some` stands for whichever of `Some<b>` and `Some#%bool` its payload fits.
    fn parse_union(&self, text: &str, ty: Ctyp, depth: u32) -> Result<Value, Error> {
        let (cx, (name, payload)) = (self.context(), split_call(text));
        let all = self.code.declarations.members(cx, ty).unwrap_or_default();
        let suffix = |&(constructor, _): &(IdentId, CtypId)| cx[constructor].0.strip_prefix(name);
        let has_exact = all.iter().any(|case| suffix(case) == Some(""));
        let is_meant =
            |rest: &str| if has_exact { rest.is_empty() } else { rest.starts_with(['<', '#']) };

        let (mut readings, mut error) = (Vec::new(), None);
        for &(constructor, ty) in all.iter().filter(|case| suffix(case).is_some_and(is_meant)) {
            let read = |text: &str| self.parse_nested(text, cx[ty], depth);
            let is_list = split(payload, ',').len() > 1 && cx[ty] != Ctyp::String;
            match if is_list { read(&format!("({payload})")) } else { read(payload) } {
                Ok(value) => readings.push((constructor, value)),
                Err(misfit) => error = Some(misfit),
            }
        }
        match &readings[..] {
            [(constructor, payload)] => Ok(Value::union(*constructor, payload.clone())),
            [] => Err(error.unwrap_or_else(|| {
                self.misfit(text, ty, Nearest::among(cx, name, all.iter().map(|case| case.0)))
            })),
            _ => {
                let names = readings.iter().map(|reading| cx[reading.0].0.to_string()).collect();
                Err(Error::BadValue(format!(
                    "{text:?} fits several constructors{}",
                    Nearest(names)
                )))
            }
        }
    }

    fn parse_sequence(&self, text: &str, ty: Ctyp, element: CtypId, depth: u32) -> Attempt {
        let Some(inside) = between(text, '[', ']') else { return Ok(None) };
        let read = |text| self.parse_nested(text, self.context()[element], depth);
        let each = || split(inside, ',').into_iter().map(read);
        let elements = match split(inside, ';')[..] {
            _ if matches!(ty, Ctyp::List(_)) => {
                return each().collect::<Result<List, _>>().map(|list| Some(Value::List(list)));
            }
            [value, count] if let Ok(count) = count.parse::<u32>() => {
                Parts::repeat(read(value)?, count as usize)
            }
            _ => each().collect::<Result<_, _>>()?,
        };
        let fits = !matches!(ty, Ctyp::Fvector(length, _) if length as usize != elements.len());
        Ok(fits.then_some(Value::Parts(elements)))
    }

    fn parse_parts(&self, text: &str, ty: Ctyp, depth: u32) -> Attempt {
        let (cx, declarations) = (self.context(), &self.code.declarations);
        let types = declarations.parts(cx, ty).unwrap_or_default();
        let items = |open, close| {
            Some(split(between(text.trim(), open, close)?, ','))
                .filter(|items| items.len() == types.len())
        };
        let by_name = items('{', '}').and_then(|items| {
            let value_of = |&(field, _): &(IdentId, CtypId)| {
                let mut pairs = items.iter().filter_map(|item| item.split_once('='));
                Some(pairs.find(|(name, _)| name.trim() == &*cx[field].0)?.1.trim())
            };
            declarations.fields(cx, ty)?.iter().map(value_of).collect()
        });
        let texts = by_name.or_else(|| items('(', ')')).unwrap_or_else(|| vec![text]);
        if texts.len() != types.len() {
            return Ok(None);
        }
        let values =
            texts.iter().zip(types).map(|(text, ty)| self.parse_nested(text, cx[ty], depth));
        values.collect::<Result<_, _>>().map(|parts| Some(Value::Parts(parts)))
    }

    fn misfit(&self, text: &str, ty: Ctyp, nearest: Nearest) -> Error {
        Error::BadValue(format!("{text:?} is no {}{nearest}", self.context().display(ty)))
    }
}

fn between(text: &str, open: char, close: char) -> Option<&str> {
    text.strip_prefix(open)?.strip_suffix(close)
}
