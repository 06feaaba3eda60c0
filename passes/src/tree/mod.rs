//! What the passes that work on the tree have in common.

mod edit;
mod failure;
mod fresh;
mod locals;
mod mentions;
mod outline;
mod skipped;

pub(crate) use self::edit::*;
pub(crate) use self::failure::*;
pub(crate) use self::fresh::*;
pub(crate) use self::locals::*;
pub(crate) use self::mentions::*;
pub(crate) use self::outline::*;
pub(crate) use self::skipped::*;
