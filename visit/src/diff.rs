//! Where two versions differ.

use hashbrown::HashSet;
use imara_diff::{Algorithm, Diff, InternedInput};

use crate::compare::{Comparison, heads_agree};
use crate::erased::is_list;
use crate::{AnyId, Ir};

/// A difference between two versions. See [`Ir::diff`].
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Change {
    /// One node is in the place of another.
    Replaced {
        /// In the old version.
        old: AnyId,
        /// In the new version.
        new: AnyId,
    },
    /// An item left a [`List`](crate::List).
    Removed(AnyId),
    /// An item joined a [`List`](crate::List).
    Inserted(AnyId),
}

pub(crate) fn changes<Cx: Ir>(
    cx: &Cx,
    old: AnyId,
    new: AnyId,
    comparison: Comparison,
) -> Vec<Change> {
    let (mut changes, mut seen) = (Vec::new(), HashSet::new());
    // Each may yet turn out to be no change, or to be smaller ones.
    let mut pending = vec![Change::Replaced { old, new }];
    while let Some(change) = pending.pop() {
        let first = pending.len();
        match change {
            Change::Replaced { old, new } if old == new => {}
            _ if !seen.insert(change) => {}
            Change::Replaced { old, new } if old.sort == new.sort => {
                let (olds, news) = (cx.children(old), cx.children(new));
                let agree = heads_agree(old, cx, new, comparison);
                if is_list(old, cx) && (agree || olds.len() != news.len()) {
                    align(&olds, &news, &mut pending);
                } else if agree {
                    pair(&olds, &news, &mut pending);
                } else {
                    changes.push(change);
                }
            }
            _ => changes.push(change),
        }
        pending[first..].reverse();
    }
    changes
}

/// Matches up the items that two lists share, and pairs what lies between those.
fn align(olds: &[AnyId], news: &[AnyId], changes: &mut Vec<Change>) {
    let interner = imara_diff::Interner::new(olds.len());
    let mut input = InternedInput { before: Vec::new(), after: Vec::new(), interner };
    input.update_before(olds.iter());
    input.update_after(news.iter());
    for hunk in Diff::compute(Algorithm::Myers, &input).hunks() {
        let [olds, news] = [(olds, hunk.before), (news, hunk.after)]
            .map(|(items, range)| &items[range.start as usize..range.end as usize]);
        pair(olds, news, changes);
    }
}

fn pair(olds: &[AnyId], news: &[AnyId], changes: &mut Vec<Change>) {
    changes.extend(olds.iter().zip(news).map(|(&old, &new)| Change::Replaced { old, new }));
    changes.extend(olds.iter().skip(news.len()).copied().map(Change::Removed));
    changes.extend(news.iter().skip(olds.len()).copied().map(Change::Inserted));
}
