//! What depends on a token's text. One trie of all words follows each token, and a *lookup* has a
//! value for each of its nodes.

use std::collections::HashMap;

use indexmap::IndexSet;

use super::super::Problem;
use super::super::grammar::{TRIE_ROOT, entry};

/// The trie and the lookups have a word for each node, and each letter or lookup.
const MAX_TABLE_WORDS: usize = 1 << 24;

/// Lookup 0 stands for none, and the last would make [`entry::DEAD`].
const MAX_LOOKUPS: usize = (1 << entry::LOOKUP_BITS) - 2;

pub struct Lookups {
    pub class_names: IndexSet<String>,
    /// The value for all other text, and that of each word.
    lookups: IndexSet<(u32, Vec<(String, u32)>)>,
}

pub struct WordTables {
    /// Letter 0 is for the bytes that no word has.
    pub letters: [u32; 256],
    pub nodes: usize,
    pub trie: Vec<u32>,
    pub lookups: Vec<u32>,
}

impl Default for Lookups {
    fn default() -> Self {
        Self { class_names: IndexSet::from([String::new()]), lookups: IndexSet::new() }
    }
}

impl Lookups {
    /// The lookup of a class for each word, and of `default` for other text.
    pub fn classes(
        &mut self,
        default: String,
        words: Vec<(String, String)>,
    ) -> Result<u32, Problem> {
        let mut id = |class| self.class_names.insert_full(class).0 as u32;
        let default = id(default);
        let words = words.into_iter().map(|(class, word)| (word, id(class))).collect();
        Problem::check_limit(self.class_names.len(), u16::MAX.into(), "classes")?;
        self.add(default, words)
    }

    /// The lookup of 1 for these words, and of 0 for other text.
    pub fn membership(&mut self, words: &IndexSet<String>) -> Result<u32, Problem> {
        self.add(0, words.iter().map(|word| (word.clone(), 1)).collect())
    }

    /// Whether a [membership](Self::membership) holds for no text at all.
    pub fn has_empty_word(&self, lookup: u32) -> bool {
        self.lookups[lookup as usize - 1].1.iter().any(|(word, _)| word.is_empty())
    }

    fn add(&mut self, default: u32, words: Vec<(String, u32)>) -> Result<u32, Problem> {
        let (index, _) = self.lookups.insert_full((default, words));
        Problem::check_limit(self.lookups.len(), MAX_LOOKUPS, "different actions")?;
        Ok(index as u32 + 1)
    }

    pub fn tables(&self, ignore_case: bool) -> Result<WordTables, Problem> {
        let (mut alphabet, mut edges) = (IndexSet::new(), HashMap::new());
        let mut node_of = |word: &str| {
            word.bytes().fold(TRIE_ROOT, |node, byte| {
                let (letter, fresh) = (alphabet.insert_full(byte).0 + 1, edges.len() as u32 + 2);
                *edges.entry((letter, node)).or_insert(fresh)
            })
        };
        let mut values = Vec::new();
        for (index, (_, words)) in self.lookups.iter().enumerate() {
            values.extend(words.iter().map(|(word, value)| (index + 1, node_of(word), *value)));
        }
        let nodes = edges.len() + 2;
        let most = MAX_TABLE_WORDS / (alphabet.len() + self.lookups.len() + 2);
        Problem::check_limit(nodes, most, "letters in its word lists")?;

        let mut trie = vec![0; (alphabet.len() + 1) * nodes];
        for ((letter, node), next) in edges {
            trie[letter * nodes + node as usize] = next;
        }
        let defaults = [0].into_iter().chain(self.lookups.iter().map(|(default, _)| *default));
        let mut lookups = Vec::from_iter(defaults.flat_map(|it| std::iter::repeat_n(it, nodes)));
        for (lookup, node, value) in values {
            lookups[lookup * nodes + node as usize] = value;
        }
        let letters = std::array::from_fn(|byte| {
            let byte = if ignore_case { (byte as u8).to_ascii_lowercase() } else { byte as u8 };
            alphabet.get_index_of(&byte).map_or(0, |index| index as u32 + 1)
        });
        Ok(WordTables { letters, nodes, trie, lookups })
    }
}
