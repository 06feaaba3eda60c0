//! State that follows a traversal down and back up.

use std::hash::Hash;
use std::ops::Deref;

use hashbrown::HashMap;

use crate::{AnyId, Event, Holds, Id};

/// The ancestors of the current node, outermost first. Feed it from a visitor's `track`, or from a
/// [`Walk`](crate::Walk). After a stop, it shows where that was.
#[derive(Clone, Default, Debug)]
pub struct Path(Vec<AnyId>);

impl Path {
    /// Follows one step.
    #[inline]
    pub fn track(&mut self, event: Event) {
        match event {
            Event::Enter(id) => self.0.push(id),
            Event::Leave(_) => _ = self.0.pop(),
        }
    }

    /// The ancestors of sort `N`, nearest first.
    pub fn ancestors<N>(&self, cx: &impl Holds<N>) -> impl Iterator<Item = Id<N>> {
        self.0.iter().rev().filter_map(|&id| cx.downcast(id))
    }
}

impl Deref for Path {
    type Target = [AnyId];

    fn deref(&self) -> &[AnyId] {
        &self.0
    }
}

/// A map whose bindings end with their scope, and then uncover what they hid.
#[derive(Clone, Debug)]
pub struct Scopes<K, V> {
    visible: HashMap<K, V>,
    /// Each binding in an open scope, with what it hides.
    hidden: Vec<(K, Option<V>)>,
    /// Where each open scope starts in `hidden`.
    starts: Vec<usize>,
}

impl<K, V> Default for Scopes<K, V> {
    fn default() -> Self {
        Self { visible: HashMap::new(), hidden: Vec::new(), starts: Vec::new() }
    }
}

impl<K: Clone + Eq + Hash, V> Scopes<K, V> {
    /// Starts a scope.
    pub fn open(&mut self) {
        self.starts.push(self.hidden.len());
    }

    /// Ends the innermost scope, if one is open.
    pub fn close(&mut self) {
        let Some(start) = self.starts.pop() else { return };
        for (key, hidden) in self.hidden.drain(start..).rev() {
            match hidden {
                Some(value) => self.visible.insert(key, value),
                None => self.visible.remove(&key),
            };
        }
    }

    /// Binds `key` in the innermost scope.
    pub fn bind(&mut self, key: K, value: V) {
        self.hidden.push((key.clone(), self.visible.insert(key, value)));
    }

    /// The innermost binding of `key`.
    pub fn get(&self, key: &K) -> Option<&V> {
        self.visible.get(key)
    }
}
