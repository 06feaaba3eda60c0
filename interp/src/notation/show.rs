//! From a value to text.

use jibe_ir::{Ctyp, IdentId, spell_bits};

use crate::{Model, Value};

impl Model {
    /// A value of the type `ty`, for people to read.
    pub fn show(&self, value: &Value, ty: Ctyp) -> String {
        let (cx, declarations) = (self.context(), &self.code.declarations);
        let name = |name: IdentId| cx[name].0.escape_debug().to_string().replace("\\'", "'");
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
            Value::String(text) => quoted(text),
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
                let declared = declarations.constructors.get(&union.0).map(|&(_, payload)| payload);
                let payload = declarations.member(cx, ty, union.0).or(declared);
                let ty = payload.map_or(Ctyp::Unit, |payload| cx[payload]);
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

/// With Rust's escapes; a byte that is no part of a character is `\xc8`.
fn quoted(bytes: &[u8]) -> String {
    let chunks = bytes.utf8_chunks().map(|chunk| {
        let valid = format!("{:?}", chunk.valid());
        format!("{}{}", &valid[1..valid.len() - 1], chunk.invalid().escape_ascii())
    });
    format!("\"{}\"", String::from_iter(chunks))
}
