//! Values as people type and read them: `ITYPE(0x005, 0b00000, RISCV_ADDI)`.

use jibe_ir::{Ctyp, CtypId, IdentId, MAX_NESTING, Nearest, TypeDef, spell_bits};
use num_bigint::BigInt;

use crate::{Error, List, Model, Value};

impl Model {
    /// A value of the type `ty`, in the notation of [`Model::show`].
    ///
    /// A bit vector of fixed width may be any number that fits it. A struct of one field may be the
    /// bare value, and a string needs no quotes.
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
        Ok((function, self.parse_arguments(function, &items(arguments))?))
    }

    fn parse_nested(&self, text: &str, ty: Ctyp, depth: u32) -> Result<Value, Error> {
        let (cx, declarations, trimmed) = (self.context(), &self.code.declarations, text.trim());
        let bad = |nearest: Nearest| {
            Error::BadValue(format!("{text:?} is no {}{nearest}", cx.display(ty)))
        };
        let inner = |text: &str, ty: CtypId| self.parse_nested(text, cx[ty], depth + 1);
        let inside =
            |open: &str, close: &str| trimmed.strip_prefix(open)?.strip_suffix(close).map(items);
        let is_named = |name: IdentId, text: &str| {
            &*cx[name].0 == text
                || cx[name].0.strip_prefix(text).is_some_and(|rest| rest.starts_with(['<', '#']))
        };
        let definition = |name| declarations.types.get(&name).copied();
        let value = match ty {
            _ if depth > MAX_NESTING => None,
            Ctyp::Unit => matches!(trimmed, "()" | "").then_some(Value::Unit),
            Ctyp::Bool => trimmed.parse().ok().map(Value::Bool),
            Ctyp::String => Some(Value::string(
                &trimmed
                    .strip_prefix('"')
                    .and_then(|rest| rest.strip_suffix('"'))
                    .map_or(text.into(), jibe_ir::unescape),
            )),
            Ctyp::Real => Value::parse_real(trimmed),
            _ if ty.is_int() => number(trimmed).map(|(n, _)| Value::int(n)).filter(|n| {
                self.code.conversion(Ctyp::Lint, ty).is_none_or(|fit| fit.apply(n).is_ok())
            }),
            _ if ty.is_bits() => number(trimmed).and_then(|(n, own)| {
                ty.width()
                    .or(own)
                    .filter(|&width| n >= 0.into() && n.bits() <= width.into())
                    .map(|width| Value::bits(width, n))
            }),
            Ctyp::Enum(name) if let Some(TypeDef::Enum(_, members)) = definition(name) => {
                let found = cx[members].iter().find(|&&member| &*cx[member].0 == trimmed);
                Some(Value::Member(*found.ok_or_else(|| {
                    bad(Nearest::among(cx, trimmed, cx[members].iter().copied()))
                })?))
            }
            Ctyp::Variant(name, _)
                if let Some(TypeDef::Variant(.., constructors)) = definition(name) =>
            {
                let ((name, payload), names) =
                    (split_call(trimmed), cx[constructors].iter().map(|constructor| constructor.0));
                let found =
                    cx[constructors].iter().find(|constructor| is_named(constructor.0, name));
                let &(constructor, ty) =
                    found.ok_or_else(|| bad(Nearest::among(cx, name, names)))?;
                Some(Value::union(
                    constructor,
                    inner(payload, ty).or_else(|_| inner(&format!("({payload})"), ty))?,
                ))
            }
            Ctyp::List(element) | Ctyp::Vector(element) | Ctyp::Fvector(_, element) => {
                match inside("[", "]") {
                    Some(items) if !matches!(ty, Ctyp::Fvector(length, _) if length as usize != items.len()) =>
                    {
                        let elements = items
                            .iter()
                            .map(|item| inner(item, element))
                            .collect::<Result<Vec<_>, _>>()?;
                        Some(if matches!(ty, Ctyp::List(_)) {
                            Value::List(List::from_iter(elements))
                        } else {
                            Value::parts(elements)
                        })
                    }
                    _ => None,
                }
            }
            _ => {
                let parts = declarations.parts(cx, ty).unwrap_or_default();
                let by_name = |items: Vec<&str>| {
                    let value_of = |field: IdentId| {
                        items
                            .iter()
                            .filter_map(|item| item.split_once('='))
                            .find(|(name, _)| name.trim() == &*cx[field].0)
                    };
                    let fields =
                        declarations.fields(cx, ty).filter(|fields| fields.len() == items.len())?;
                    fields
                        .iter()
                        .map(|field| Some(value_of(field.0)?.1.to_owned()))
                        .collect::<Option<Vec<_>>>()
                };
                let texts = match (inside("{", "}").and_then(by_name), inside("(", ")")) {
                    (Some(texts), _) => texts,
                    (_, Some(items)) if items.len() == parts.len() => {
                        items.into_iter().map(str::to_owned).collect()
                    }
                    _ => vec![text.to_owned()],
                };
                let values = texts.iter().zip(&parts).map(|(text, &ty)| inner(text, ty));
                (texts.len() == parts.len())
                    .then(|| values.collect::<Result<Vec<_>, _>>().map(Value::parts))
                    .transpose()?
            }
        };
        value.ok_or_else(|| bad(Nearest::default()))
    }

    /// A value of the type `ty`, for people to read.
    pub fn show(&self, value: &Value, ty: Ctyp) -> String {
        let (cx, declarations) = (self.context(), &self.code.declarations);
        let name = |name: IdentId| cx[name].0.escape_debug().to_string();
        let element =
            if let Ctyp::List(element) | Ctyp::Vector(element) | Ctyp::Fvector(_, element) = ty {
                Some(cx[element])
            } else {
                None
            };
        let list = |values: &mut dyn Iterator<Item = &Value>| {
            format!(
                "[{}]",
                values
                    .map(|value| self.show(value, element.unwrap_or(Ctyp::Unit)))
                    .collect::<Vec<_>>()
                    .join(", ")
            )
        };
        match value {
            Value::Unit => "()".to_owned(),
            Value::Bool(value) => value.to_string(),
            Value::Int(value) => value.to_string(),
            Value::BigInt(value) => value.to_string(),
            Value::Bits(width, bits) => spell_bits(*width, &(*bits).into()),
            Value::WideBits(width, bits) => spell_bits(*width, bits),
            Value::Real(value) => value.to_string(),
            Value::String(text) => format!("{text:?}"),
            Value::Member(member) => name(*member),
            Value::Ref(register) => format!(
                "&{}",
                self.code
                    .globals
                    .get_index(register.0 as usize)
                    .map_or(String::new(), |(&name, _)| cx.display(name).to_string())
            ),
            Value::Buffer(index) => format!("buffer {index}"),
            Value::List(elements) => list(&mut elements.iter()),
            Value::Parts(elements) if element.is_some() => list(&mut elements.iter()),
            Value::Union(union) => {
                let ty = declarations
                    .constructors
                    .get(&union.0)
                    .map_or(Ctyp::Unit, |&(_, payload)| cx[payload]);
                let payload = self.show(&union.1, ty);
                let is_tuple = matches!(union.1, Value::Parts(_)) && payload.starts_with('(');
                if is_tuple {
                    name(union.0) + &payload
                } else {
                    format!("{}({payload})", name(union.0))
                }
            }
            Value::Parts(parts) => {
                let types = declarations.parts(cx, ty).unwrap_or_default();
                let shown = parts.iter().enumerate().map(|(index, part)| {
                    self.show(part, types.get(index).map_or(Ctyp::Unit, |&ty| cx[ty]))
                });
                match (ty, declarations.fields(cx, ty)) {
                    // Sail's structs for tuples have such names.
                    (Ctyp::Struct(own, _), Some(fields)) if !cx[own].0.starts_with("tuple#") => {
                        let fields = fields
                            .iter()
                            .zip(shown)
                            .map(|(field, shown)| format!("{} = {shown}", name(field.0)));
                        format!("{{{}}}", fields.collect::<Vec<_>>().join(", "))
                    }
                    _ => format!("({})", shown.collect::<Vec<_>>().join(", ")),
                }
            }
        }
    }
}

/// A number, and the width that its digits give it. `#x` and `#b` are Isla's.
fn number(text: &str) -> Option<(BigInt, Option<u32>)> {
    let (digits, bits_per_digit) = match text.split_at_checked(2) {
        _ if matches!(text, "bitzero" | "bitone") => {
            return Some((u8::from(text == "bitone").into(), Some(1)));
        }
        Some(("0x" | "#x", digits)) => (digits, 4),
        Some(("0b" | "#b", digits)) => (digits, 1),
        _ => return Some((text.parse().ok()?, None)),
    };
    let value = if digits.is_empty() && bits_per_digit == 1 {
        0.into()
    } else {
        BigInt::parse_bytes(digits.as_bytes(), 1 << bits_per_digit)?
    };
    Some((
        value,
        Some(digits.bytes().filter(u8::is_ascii_hexdigit).count() as u32 * bits_per_digit),
    ))
}

/// The name and the inside of the parentheses.
fn split_call(text: &str) -> (&str, &str) {
    text.trim()
        .strip_suffix(')')
        .and_then(|text| text.split_once('('))
        .map_or((text.trim(), ""), |(name, inside)| (name.trim(), inside))
}

/// The text between the commas that are outside all brackets and strings.
fn items(text: &str) -> Vec<&str> {
    let (mut depth, mut in_string, mut is_escaped) = (0i32, false, false);
    let is_separator = |character: char| {
        match character {
            _ if std::mem::take(&mut is_escaped) => {}
            '\\' => is_escaped = true,
            '"' => in_string = !in_string,
            '(' | '[' | '{' if !in_string => depth += 1,
            ')' | ']' | '}' if !in_string => depth -= 1,
            _ => {}
        }
        character == ',' && depth == 0 && !in_string
    };
    if text.trim().is_empty() {
        Vec::new()
    } else {
        text.split(is_separator).map(str::trim).collect()
    }
}
