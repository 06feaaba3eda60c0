//! The passes of Sail's own compiler. Each works on the tree, and can be used alone.

use crate::catalog::TreePass;

pub(crate) const PASSES: &[TreePass] = &[];
