//! The states that a language can reach, and the order in which each tries its rules.

use std::collections::HashSet;

use indexmap::IndexSet;

use super::super::grammar::{Argument, STARTS, Start};
use super::super::{Action, Definition, DefinitionError, Problem, Rule, RulePlace};
use super::choice::Choice;
use super::graph::{Bytes, Graph, Node, NodeId};
use super::pattern::MAX_PARTS;
use super::template::{ARGUMENT, CAPTURE};
use super::words::Lookups;

const MAX_STATES: usize = 1 << 10;
const MAX_RULES: usize = 1 << 14;
const MAX_INCLUDE_DEPTH: usize = 64;

pub struct Compiler<'a> {
    pub definition: &'a Definition,
    pub graph: Graph,
    pub lookups: Lookups,
    /// Names with their arguments. Each is compiled by itself.
    pub states: IndexSet<String>,
    /// For each state that is compiled, its nodes in the order of [`Start`].
    pub starts: Vec<[NodeId; STARTS as usize]>,
    /// Each rule of each state, includes too.
    pub places: Vec<RulePlace>,
    /// The states of the definition whose rules were read.
    pub used: HashSet<&'a str>,
    pub fuel: usize,
}

/// A rule, as a state comes to it.
pub struct Site<'a> {
    pub pattern: &'a str,
    pub action: &'a Action,
    /// Its index in [`Compiler::places`].
    pub number: u32,
}

impl<'a> Compiler<'a> {
    pub fn new(definition: &'a Definition) -> Self {
        Self {
            definition,
            graph: Graph::default(),
            lookups: Lookups::default(),
            states: IndexSet::new(),
            starts: Vec::new(),
            places: Vec::new(),
            used: HashSet::new(),
            fuel: MAX_PARTS,
        }
    }

    pub fn add_states_from(&mut self, start: &str) -> Result<(), DefinitionError> {
        self.state(start)?;
        while let Some(state) = self.states.get_index(self.starts.len()).cloned() {
            self.compile_state(&state)?;
        }
        Ok(())
    }

    /// The number of a state, which will be compiled, and the source of its argument.
    pub fn state(&mut self, name: &str) -> Result<(u32, Argument), Problem> {
        let argument = match name.split_once([ARGUMENT, CAPTURE]) {
            None => Argument::None,
            Some((_, after)) if after.contains([ARGUMENT, CAPTURE]) => {
                return Err(Problem::unsupported("a state with two arguments from the text"));
            }
            Some((before, _)) if self.definition.states.keys().any(|it| it.starts_with(before)) => {
                return Err(Problem::unsupported("a state that is chosen by the text"));
            }
            Some(_) if name.contains(CAPTURE) => Argument::Captured,
            Some(_) => Argument::Inherited,
        };
        self.defined(name)?;
        let (number, _) = self.states.insert_full(name.replace(CAPTURE, &ARGUMENT.to_string()));
        Problem::check_limit(self.states.len(), MAX_STATES, "states")?;
        Ok((number as u32, argument))
    }

    /// The longest start of a name, up to a dot, that has rules.
    fn defined(&self, name: &str) -> Result<&'a str, Problem> {
        let mut names = std::iter::successors(Some(name), |name| Some(name.rsplit_once('.')?.0));
        let found = names.find_map(|name| self.definition.states.get_key_value(name));
        let shown = || name.replace([ARGUMENT, CAPTURE], "…");
        Ok(found.ok_or_else(|| Problem::Unknown("state", shown()))?.0)
    }

    fn compile_state(&mut self, state: &str) -> Result<(), DefinitionError> {
        let mut sites = Vec::new();
        self.gather(&mut vec![self.defined(state)?], &mut sites)?;

        let starts = [(); STARTS as usize].map(|()| self.graph.reserve());
        let (mid_line, line) = (starts[Start::MidLine as usize], starts[Start::Line as usize]);
        let line_end = self.line_end(line)?;
        let unmatched = self.unmatched_character(mid_line)?;
        let stalled = self.graph.either(line_end, unmatched);

        // Rules are tried at the end of a line only if it is empty.
        let (mut mid_line_rules, mut line_rules) = (unmatched, stalled);
        let mut entries = Vec::new();
        for site in &sites {
            let entry = self.rule(site, state, mid_line);
            entries.push(entry.map_err(|it| it.at(&self.places[site.number as usize]))?);
        }
        for (site, entry) in sites.iter().zip(entries).rev() {
            line_rules = entry.or_else(&mut self.graph, line_rules);
            if !site.pattern.starts_with('^') {
                mid_line_rules = entry.or_else(&mut self.graph, mid_line_rules);
            }
        }
        let mid_line_rules = self.graph.either(line_end, mid_line_rules);
        for (start, first) in starts.into_iter().zip([mid_line_rules, line_rules, stalled]) {
            self.graph.define(start, Node::Commit(first));
        }
        self.starts.push(starts);
        Ok(())
    }

    /// The rules of the last state of a chain of includes.
    fn gather(
        &mut self,
        chain: &mut Vec<&'a str>,
        sites: &mut Vec<Site<'a>>,
    ) -> Result<(), DefinitionError> {
        let (definition, state) = (self.definition, chain[chain.len() - 1]);
        self.used.insert(state);
        Problem::check_limit(chain.len(), MAX_INCLUDE_DEPTH, "includes inside each other")?;
        for (index, rule) in definition.states[state].iter().enumerate() {
            let (place, number) = (RulePlace { state: state.to_owned(), index }, self.places.len());
            Problem::check_limit(number, MAX_RULES, "rules").map_err(|it| it.at(&place))?;
            self.places.push(place.clone());
            match rule {
                Rule::Match(pattern, action) => {
                    sites.push(Site { pattern, action, number: number as u32 });
                }
                Rule::Include(other) if chain.contains(&other.as_str()) => {
                    return Err(Problem::IncludeCycle(other.clone()).at(&place));
                }
                Rule::Include(other) if !definition.states.contains_key(other) => {
                    return Err(Problem::Unknown("state", other.clone()).at(&place));
                }
                Rule::Include(other) => {
                    chain.push(other);
                    self.gather(chain, sites)?;
                    chain.pop();
                }
            }
        }
        Ok(())
    }

    /// LF, CR or CR LF, as a token of the empty class.
    fn line_end(&mut self, next: NodeId) -> Result<NodeId, Problem> {
        let emit = self.emit(&Choice::Token(String::new(), None), None, next)?;
        let lf = self.graph.add(Node::Byte(Bytes::range(b'\n', b'\n'), emit));
        let after_cr = self.graph.either(lf, emit);
        let cr = self.graph.add(Node::Byte(Bytes::range(b'\r', b'\r'), after_cr));
        Ok(self.graph.either(lf, cr))
    }

    fn unmatched_character(&mut self, next: NodeId) -> Result<NodeId, Problem> {
        let default = Choice::Token(self.definition.default_token.clone(), None);
        let emit = self.emit(&default, None, next)?;
        let ascii =
            self.graph.add(Node::Byte(Bytes::range(0, 0x7F).without(Bytes::LINE_ENDS), emit));
        let wide = self.graph.wide_character(emit);
        Ok(self.graph.either(ascii, wide))
    }
}
