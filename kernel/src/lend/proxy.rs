//! Sending one type in the place of another.

use std::time::Duration;

use crate::{Invalid, Lend, Returned};

/// A type that stands for a `T` on a device. A field asks for it with `#[lend(embed = "Proxy")]`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is no proxy for `{T}`",
    note = "implement `Proxy<{T}>` for it"
)]
pub trait Proxy<T>: Lend {
    /// What to send. Equal values must give equal proxies.
    fn of(value: &T) -> Self;

    /// What came back, if it stands for a `T`.
    fn into_value(self) -> Result<T, Invalid>;
}

/// A new value from the bytes of its proxy.
pub fn decode_by<P: Proxy<T>, T>(bytes: Returned<'_>) -> Result<T, Invalid> {
    P::decode(bytes)?.into_value()
}

/// What a value would become.
pub fn restored_by<P: Proxy<T>, T>(value: &T, bytes: Returned<'_>) -> Result<T, Invalid> {
    let mut proxy = P::of(value);
    proxy.check(bytes)?;
    proxy.restore(bytes);
    proxy.into_value()
}

/// Makes it that.
pub fn restore_by<P: Proxy<T>, T>(value: &mut T, bytes: Returned<'_>) {
    if let Ok(new) = restored_by::<P, T>(value, bytes) {
        *value = new;
    }
}

/// Its UTF-8.
impl Proxy<String> for Vec<u8> {
    fn of(text: &String) -> Self {
        text.as_bytes().to_vec()
    }

    fn into_value(self) -> Result<String, Invalid> {
        String::from_utf8(self).map_err(Invalid::new)
    }
}

impl Proxy<usize> for u64 {
    fn of(&number: &usize) -> Self {
        number as u64
    }

    fn into_value(self) -> Result<usize, Invalid> {
        self.try_into().map_err(Invalid::new)
    }
}

impl Proxy<char> for u32 {
    fn of(&character: &char) -> Self {
        character.into()
    }

    fn into_value(self) -> Result<char, Invalid> {
        self.try_into().map_err(Invalid::new)
    }
}

/// Seconds and nanoseconds.
impl Proxy<Duration> for (u64, u32) {
    fn of(time: &Duration) -> Self {
        (time.as_secs(), time.subsec_nanos())
    }

    fn into_value(self) -> Result<Duration, Invalid> {
        let time = Duration::from_secs(self.0).checked_add(Duration::from_nanos(self.1.into()));
        time.ok_or_else(|| Invalid::new("the time is too long"))
    }
}
