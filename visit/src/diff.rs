//! Where two versions differ.

use std::ops::Range;

use hashbrown::HashSet;
use imara_diff::{Algorithm, Diff, InternedInput};

use crate::compare::{Comparison, heads_agree};
use crate::erased::for_any_sort;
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
    /// An item left a [`List`](crate::List) of ids.
    Removed(AnyId),
    /// An item joined a [`List`](crate::List) of ids.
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
                if is_list_of_ids(old, cx) {
                    align(&olds, &news, |a, b| comparison.holds_throughout(cx, a, b), &mut pending);
                } else if heads_agree(old, cx, new, comparison) {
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

for_any_sort! {
    fn is_list_of_ids(_id, _cx: &'a Cx) -> bool {
        N::ITEMS_ARE_IDS
    }
}

/// Matches up the items that two lists share, and pairs what lies between those. Only where items
/// have moved does it ask `alike`, which may enter them.
fn align(
    olds: &[AnyId],
    news: &[AnyId],
    alike: impl Fn(AnyId, AnyId) -> bool,
    changes: &mut Vec<Change>,
) {
    if hunks(olds, news).iter().all(|(olds, news)| olds.len() == news.len()) {
        return pair(olds, news, changes);
    }
    let (olds, news) = trimmed(olds, news, &alike);
    for (olds, news) in hunks(olds, news) {
        let (olds, news) = trimmed(olds, news, &alike);
        pair(olds, news, changes);
    }
}

/// The stretches of two lists that lie between the ids that they share.
fn hunks<'a>(olds: &'a [AnyId], news: &'a [AnyId]) -> Vec<(&'a [AnyId], &'a [AnyId])> {
    let interner = imara_diff::Interner::new(olds.len());
    let mut input = InternedInput { before: Vec::new(), after: Vec::new(), interner };
    input.update_before(olds.iter());
    input.update_after(news.iter());
    let part =
        |items: &'a [AnyId], range: Range<u32>| &items[range.start as usize..range.end as usize];
    let diff = Diff::compute(Algorithm::Myers, &input);
    diff.hunks().map(|hunk| (part(olds, hunk.before), part(news, hunk.after))).collect()
}

/// Without the items at either end that are alike.
fn trimmed<'a>(
    olds: &'a [AnyId],
    news: &'a [AnyId],
    alike: impl Fn(AnyId, AnyId) -> bool,
) -> (&'a [AnyId], &'a [AnyId]) {
    let front = olds.iter().zip(news).take_while(|&(&a, &b)| alike(a, b)).count();
    let (olds, news) = (&olds[front..], &news[front..]);
    let back = olds.iter().rev().zip(news.iter().rev()).take_while(|&(&a, &b)| alike(a, b)).count();
    (&olds[..olds.len() - back], &news[..news.len() - back])
}

fn pair(olds: &[AnyId], news: &[AnyId], changes: &mut Vec<Change>) {
    changes.extend(olds.iter().zip(news).map(|(&old, &new)| Change::Replaced { old, new }));
    changes.extend(olds.iter().skip(news.len()).copied().map(Change::Removed));
    changes.extend(news.iter().skip(olds.len()).copied().map(Change::Inserted));
}
