//! Between the interpreter's values and the words of a [layout](super::layout).

use jibe_interp::{Conversion, Failure, Register, Value};
use num_bigint::{BigInt, Sign};

use super::heap::{Heap, MAX_VECTOR_WORDS, Object};
use super::layout::{Field, Kind, Layout, LayoutId, Layouts, Size};

/// The words of a value are the first of each sort.
type Source<'a> = (&'a [u64], &'a [u64]);
type Target<'a> = (&'a mut [u64], &'a mut [u64]);

#[derive(Clone, Copy)]
pub(super) struct Marshal<'a> {
    pub(super) layouts: &'a Layouts,
    /// By position.
    pub(super) registers: &'a [Register],
}

impl Marshal<'_> {
    /// The value at the start of `words`, which keep their shares.
    #[inline]
    pub(super) fn unpack(self, layout: LayoutId, words: &[u64]) -> Value {
        self.read(layout, words.split_at(self.layouts[layout].size.plain.into()))
    }

    /// Puts a value at the start of `words`, which get a share of each object.
    #[inline]
    pub(super) fn pack(
        self,
        heap: &mut Heap,
        layout: LayoutId,
        value: &Value,
        words: &mut [u64],
    ) -> Result<(), Failure> {
        let size = self.layouts[layout].size;
        words[..size.words()].fill(0);
        self.write(heap, layout, value, words.split_at_mut(size.plain.into()))
    }

    /// Whether two values of one layout, side by side in `words`, are equal. It stops at the first
    /// difference, and builds nothing.
    pub(super) fn are_equal(self, layout: LayoutId, words: &[u64]) -> bool {
        let (a, b) = words.split_at(self.layouts[layout].size.words());
        self.same_words(layout, a, b)
    }

    fn same_words(self, layout: LayoutId, a: &[u64], b: &[u64]) -> bool {
        let size = self.layouts[layout].size;
        let [a, b] = [a, b].map(|words| words[..size.words()].split_at(size.plain.into()));
        a.0 == b.0 && (a.1 == b.1 || self.same_objects(layout, a.0, a.1, b.1))
    }

    /// For values whose plain words are equal.
    fn same_objects(self, layout: LayoutId, plain: &[u64], a: &[u64], b: &[u64]) -> bool {
        let Layout { kind, size, .. } = &self.layouts[layout];
        match (kind, size.counted) {
            (_, 0) => true,
            (Kind::Record(fields), _) => fields.iter().all(|&Field { layout, start }| {
                let [a, b] = [a, b].map(|counted| &counted[start.counted.into()..]);
                self.same_objects(layout, &plain[start.plain.into()..], a, b)
            }),
            (Kind::Union(members), _) => {
                self.same_objects(members[plain[0] as usize].1, &plain[1..], a, b)
            }
            (&Kind::List(element), _) => {
                let (mut a, mut b) = (a[0], b[0]);
                while let Some((x, y)) = Object::at(a).zip(Object::at(b)).filter(|_| a != b)
                    && self.same_words(element, x.words(), y.words())
                {
                    [a, b] = [x, y].map(|cell| cell.words()[self.layouts[element].size.words()]);
                }
                a == b
            }
            _ => match (kind, Object::at(a[0]).zip(Object::at(b[0]))) {
                _ if a[0] == b[0] => true,
                (&Kind::Vector(element), Some((a, b)))
                    if a.length() == b.length() && a.length() > 0 =>
                {
                    let size = self.layouts[element].size;
                    let [x, y] = [&a, &b].map(|vector| vector.words().chunks(size.words().max(1)));
                    a.words() == b.words()
                        || size.counted > 0 && x.zip(y).all(|(x, y)| self.same_words(element, x, y))
                }
                (_, objects) => {
                    objects.is_some_and(|(a, b)| a.opaque().is_some() && a.opaque() == b.opaque())
                }
            },
        }
    }

    fn read(self, layout: LayoutId, (plain, counted): Source<'_>) -> Value {
        let object = || Object::at(counted[0]);
        let opaque = || object()?.opaque().cloned();
        match self.layouts[layout].kind {
            Kind::Unit => Value::Unit,
            Kind::Bool => Value::Bool(plain[0] != 0),
            Kind::Int(..=64) => Value::Int(plain[0].cast_signed()),
            Kind::Int(_) => {
                let n = i128::from(plain[1].cast_signed()) << 64 | i128::from(plain[0]);
                i64::try_from(n).map_or_else(|_| Value::int(n.into()), Value::Int)
            }
            Kind::Bits(width @ ..=64) => Value::Bits(width, plain[0]),
            Kind::Bits(width) => {
                let limbs = plain[..width.div_ceil(64) as usize].iter();
                let digits = limbs.flat_map(|&limb| [limb as u32, (limb >> 32) as u32]);
                Value::bits(width, BigInt::new(Sign::Plus, digits.collect()))
            }
            Kind::AnyInt => opaque().unwrap_or(Value::Int(plain[0].cast_signed())),
            Kind::AnyBits => opaque().unwrap_or(Value::Bits(plain[1] as u32, plain[0])),
            Kind::Opaque => opaque().unwrap_or_default(),
            Kind::Member(ref members) => Value::Member(members[plain[0] as usize]),
            Kind::Ref => (plain[0].checked_sub(1))
                .map_or(Value::Unit, |index| Value::Ref(self.registers[index as usize])),
            Kind::Record(ref fields) => Value::parts(fields.iter().map(|field| {
                let Size { plain: skipped, counted: shared } = field.start;
                self.read(field.layout, (&plain[skipped.into()..], &counted[shared.into()..]))
            })),
            Kind::Union(ref members) => {
                let (constructor, payload) = members[plain[0] as usize];
                Value::union(constructor, self.read(payload, (&plain[1..], counted)))
            }
            Kind::Vector(element) => opaque()
                .or_else(|| Some(self.read_elements(element, object()?)))
                .unwrap_or_default(),
            Kind::List(element) => {
                let cells =
                    std::iter::successors(object(), |cell| Object::at(*cell.words().last()?));
                Value::List(cells.map(|cell| self.unpack(element, cell.words())).collect())
            }
        }
    }

    /// Equal neighbours are shared, or the rows of a new table would each be built.
    fn read_elements(self, element: LayoutId, vector: Object) -> Value {
        let (stride, mut last) = (self.layouts[element].size.words(), None);
        Value::parts((0..vector.length()).map(|index| {
            let words = &vector.words()[index * stride..][..stride];
            last.take_if(|(known, _)| *known != words);
            last.get_or_insert_with(|| (words, self.unpack(element, words))).1.clone()
        }))
    }

    fn write(
        self,
        heap: &mut Heap,
        layout: LayoutId,
        value: &Value,
        (plain, counted): Target<'_>,
    ) -> Result<(), Failure> {
        match (&self.layouts[layout].kind, value) {
            (Kind::Unit | Kind::Ref, Value::Unit) => {}
            (Kind::Bool, &Value::Bool(truth)) => plain[0] = truth.into(),
            (Kind::Int(64) | Kind::AnyInt, Value::Int(n)) => plain[0] = n.cast_unsigned(),
            (&Kind::Int(size), _) => {
                let n = match Conversion::IntSize(size).apply(value)? {
                    Value::Int(n) => n.into(),
                    Value::BigInt(n) => i128::try_from(&*n).unwrap_or(0),
                    _ => 0,
                };
                let limbs = size.div_ceil(64) as usize;
                plain[..limbs].copy_from_slice(&[n as u64, (n >> 64) as u64][..limbs]);
            }
            (Kind::Bits(width), Value::Bits(own, bits)) if own == width => plain[0] = *bits,
            (Kind::Bits(width), Value::WideBits(own, bits)) if own == width => {
                plain.iter_mut().zip(bits.iter_u64_digits()).for_each(|(limb, bits)| *limb = bits);
            }
            (&Kind::Bits(width), _) => return Err(Conversion::Width(width).failure()),
            (Kind::AnyBits, &Value::Bits(width, bits)) => {
                [plain[0], plain[1]] = [bits, width.into()]
            }
            (Kind::Member(members), Value::Member(member)) => {
                plain[0] = members.iter().position(|it| it == member).ok_or_else(misfit)? as u64;
            }
            (Kind::Ref, Value::Ref(register)) if register.index() < self.registers.len() => {
                plain[0] = register.index() as u64 + 1;
            }
            (Kind::Record(fields), Value::Parts(parts)) if fields.len() == parts.len() => {
                for (field, part) in fields.iter().zip(parts.iter()) {
                    let Size { plain: skipped, counted: shared } = field.start;
                    let words = (&mut plain[skipped.into()..], &mut counted[shared.into()..]);
                    self.write(heap, field.layout, part, words)?;
                }
            }
            (Kind::Union(members), Value::Union(union)) => {
                let tag = members.iter().position(|it| it.0 == union.0).ok_or_else(misfit)?;
                plain[0] = tag as u64;
                self.write(heap, members[tag].1, &union.1, (&mut plain[1..], counted))?;
            }
            (&Kind::Vector(element), Value::Parts(parts))
                if (1..=most_elements(self.layouts[element].size)).contains(&parts.len()) =>
            {
                let vector = heap.allocate(parts.len(), self.layouts[element].size);
                counted[0] = vector.word();
                match parts.uniform() {
                    Some(only) => {
                        self.write_elements(heap, element, [only].into_iter(), vector)?;
                        vector.fill();
                    }
                    None => self.write_elements(heap, element, parts.iter(), vector)?,
                }
            }
            (&Kind::List(element), Value::List(list)) => {
                let size = self.layouts[element].size;
                for head in Vec::from_iter(list.iter()).into_iter().rev() {
                    let mut cell = heap.allocate(1, size + Size::COUNTED);
                    cell.words_mut()[size.words()] =
                        std::mem::replace(&mut counted[0], cell.word());
                    self.pack(heap, element, head, cell.words_mut())?;
                }
            }
            (Kind::Opaque, _)
            | (Kind::AnyInt, Value::BigInt(_))
            | (Kind::AnyBits, Value::WideBits(..))
            | (Kind::Vector(_), Value::Parts(_)) => counted[0] = heap.opaque(value.clone()).word(),
            _ => return Err(misfit()),
        }
        Ok(())
    }

    fn write_elements<'v>(
        self,
        heap: &mut Heap,
        element: LayoutId,
        values: impl Iterator<Item = &'v Value>,
        mut vector: Object,
    ) -> Result<(), Failure> {
        let (size, words, mut last) = (self.layouts[element].size, vector.words_mut(), None);
        for (index, value) in values.enumerate() {
            let start = index * size.words();
            if last.replace(value) != Some(value) {
                self.pack(heap, element, value, &mut words[start..])?;
                continue;
            }
            words.copy_within(start - size.words()..start, start);
            let counted = &words[start..][size.plain.into()..size.words()];
            counted.iter().filter_map(|&word| Object::at(word)).for_each(|it| _ = it.add_owners(1));
        }
        Ok(())
    }
}

/// The length of the longest vector that is not opaque.
pub(super) fn most_elements(element: Size) -> usize {
    MAX_VECTOR_WORDS / element.words().max(1)
}

#[cold]
fn misfit() -> Failure {
    Failure::Other("an operand has the wrong type".to_owned())
}
