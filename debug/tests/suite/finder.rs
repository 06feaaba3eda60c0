//! Worked examples, and random trees beside a naive statement of the steps.

use std::sync::Arc;

use fastrand::Rng;
use jibe_debug::Text;
use jibe_debug::finder::Anchor::{After, Before};
use jibe_debug::finder::{Anchor, Finder, Node, Query, Root, Span, Tags};
use jibe_ir::Position;

use crate::naive;

const NONE: Tags = Tags(0);
const S: Tags = Tags(1);
const C: Tags = Tags(2);
const BOTH: Tags = Tags(3);

const SOURCE: &str = "// top\nfn f() {\n  a; b;\n\n  if c {\n    d(e(1),\n      2);\n  }\n  // tail\n}\n\n\
                      fn g() { }\nfn h() { x; } // z";

/// Its first and last characters, with columns from 1.
fn span([line, column, last_line, last_column]: [u32; 4]) -> Span {
    Span {
        start: Position { line, column: column - 1 },
        end: Position { line: last_line, column: last_column },
    }
}

fn node(depth: u32, value: &'static str, tags: Tags, corners: [u32; 4]) -> Node<&'static str> {
    Node { depth, span: span(corners), tags, value }
}

/// `LINE` or `LINE:COLUMN`, from 1.
fn find(finder: &Finder<&'static str>, place: &str, anchor: Anchor, tags: Tags) -> &'static str {
    let mut numbers = place.split(':').map(|number| number.parse::<u32>().unwrap());
    let (line, column) = (numbers.next().unwrap(), numbers.next().map(|column| column - 1));
    finder.find(Query { line, column, anchor, tags }).map_or("none", |node| node.value)
}

#[test]
fn worked_examples() {
    let f = vec![
        node(0, "body", NONE, [2, 8, 10, 1]),
        node(1, "a", S, [3, 3, 3, 4]),
        node(1, "b", S, [3, 6, 3, 7]),
        node(1, "if", S, [5, 3, 8, 3]),
        node(2, "c", NONE, [5, 6, 5, 6]),
        node(2, "block", NONE, [5, 8, 8, 3]),
        node(3, "ds", S, [6, 5, 7, 9]),
        node(4, "d()", C, [6, 5, 7, 8]),
        node(5, "e()", C, [6, 7, 6, 10]),
    ];
    let g = vec![node(0, "body", NONE, [12, 8, 12, 10])];
    let h = vec![node(0, "body", NONE, [13, 8, 13, 13]), node(1, "x", S, [13, 10, 13, 11])];
    let roots = [([2, 1, 10, 1], f), ([12, 1, 12, 10], g), ([13, 1, 13, 13], h)]
        .map(|(corners, nodes)| Root { span: span(corners), nodes });

    for text in [SOURCE.to_owned(), format!("\u{feff}{}\r\n", SOURCE.replace('\n', "\r\n"))] {
        let finder = Finder::new(Some(Arc::new(Text::new(text))), roots.clone());
        for (place, anchor, tags, expected) in [
            ("3", Before, S, "a"),
            ("3", After, S, "b"),
            ("3:4", Before, S, "a"),
            ("3:4", After, S, "a"),
            ("3:5", Before, S, "b"),
            ("3:5", After, S, "b"),
            ("3:99", Before, S, "if"),
            ("4", Before, S, "if"),
            ("2", Before, S, "a"),
            ("5:3", Before, S, "if"),
            ("5:6", Before, S, "ds"),
            ("7", Before, S, "ds"),
            ("8", Before, S, "ds"),
            ("8", After, S, "if"),
            ("9", Before, S, "if"),
            ("10", Before, S, "if"),
            ("1", Before, S, "none"),
            ("11", Before, S, "none"),
            ("12", Before, S, "none"),
            ("12:9", Before, S, "none"),
            ("99", Before, S, "x"),
            ("13:99", Before, S, "none"),
            ("6:5", Before, BOTH, "ds"),
            ("6:5", Before, C, "d()"),
            ("6:6", Before, C, "e()"),
            ("7", Before, BOTH, "e()"),
            ("3", Before, C, "d()"),
            ("9", Before, C, "d()"),
            ("7:8", After, BOTH, "d()"),
            ("6", After, BOTH, "e()"),
        ] {
            assert_eq!(find(&finder, place, anchor, tags), expected, "{place} {anchor:?} {tags:?}");
        }
    }
}

fn outer_and_inner(text: &str) -> Finder<&'static str> {
    let nodes = vec![node(0, "outer", S, [1, 3, 1, 8]), node(1, "inner", S, [1, 3, 1, 8])];
    Finder::new(Some(Arc::new(Text::new(text))), [Root { span: span([1, 1, 1, 8]), nodes }])
}

#[test]
fn equal_spans() {
    let asked = [("1", Before), ("1:3", Before), ("1:5", Before), ("1:8", After)];
    let found = asked.map(|(place, anchor)| find(&outer_and_inner("12345678"), place, anchor, S));
    assert_eq!(found, ["outer", "outer", "inner", "outer"]);
}

#[test]
fn no_text_no_result() {
    assert_eq!(find(&outer_and_inner(""), "1", Before, S), "none");
}

#[test]
fn a_deep_tree_needs_no_stack() {
    const DEPTH: u32 = 100_000;
    let nested = |depth| {
        node(depth, "", if depth == 0 { C } else { NONE }, [depth + 1, 1, 2 * DEPTH - depth, 9])
    };
    let mut nodes = Vec::from_iter((0..DEPTH).map(nested));
    nodes.push(node(DEPTH, "innermost", S, [DEPTH, 3, DEPTH, 4]));
    nodes[0].value = "outermost";
    let finder = Finder::new(None, [Root { span: nodes[0].span, nodes }]);
    assert_eq!(find(&finder, "2", Before, S), "innermost");
    assert_eq!(find(&finder, &format!("{DEPTH}:3"), Before, C), "outermost");
}

/// Children of `start..end`, parents first. Spans are often equal to their parents', or empty.
fn grow(rng: &mut Rng, [mut start, end]: [usize; 2], depth: u32, nodes: &mut Vec<naive::Node>) {
    while start < end && depth < 5 && rng.u8(..4) > 0 {
        let own_start = if rng.bool() { start } else { rng.usize(start..end) };
        let own_end = if rng.u8(..3) == 0 { end } else { rng.usize(own_start..=end) };
        nodes.push(naive::Node { depth, start: own_start, end: own_end, tags: Tags(rng.u32(..4)) });
        grow(rng, [own_start, own_end], depth + 1, nodes);
        start = own_end.max(own_start + 1);
    }
}

#[test]
fn random_trees_agree_with_the_naive_steps() {
    let (mut results, mut misses) = (0, 0);
    for seed in 0..1500 {
        let rng = &mut Rng::with_seed(seed);
        let source = String::from_iter(
            (0..rng.usize(1..60)).map(|_| if rng.u8(..6) == 0 { '\n' } else { 'x' }),
        );
        let naive_roots = Vec::from_iter((0..rng.usize(..5)).map(|_| {
            let (start, mut nodes) = (rng.usize(..source.len()), Vec::new());
            let end = rng.usize(start..=source.len());
            grow(rng, [start, end], 0, &mut nodes);
            naive::Root { start, end, nodes }
        }));
        let position = |offset: usize| {
            let line_start = source[..offset].rfind('\n').map_or(0, |at| at + 1);
            Position {
                line: 1 + source[..offset].matches('\n').count() as u32,
                column: (offset - line_start) as u32,
            }
        };
        let span = |start, end| Span { start: position(start), end: position(end) };
        let roots =
            naive_roots.iter().enumerate().map(|(root, naive::Root { start, end, nodes })| {
                let node = |(index, it): (usize, &naive::Node)| Node {
                    depth: it.depth,
                    span: span(it.start, it.end),
                    tags: it.tags,
                    value: (root, index),
                };
                Root {
                    span: span(*start, *end),
                    nodes: nodes.iter().enumerate().map(node).collect(),
                }
            });
        let finder = Finder::new(Some(Arc::new(Text::new(&*source))), roots);
        for _ in 0..100 {
            let query = Query {
                line: rng.u32(1..source.lines().count() as u32 + 3),
                column: rng.bool().then(|| rng.u32(..10)),
                anchor: if rng.bool() { Before } else { After },
                tags: Tags(rng.u32(1..4)),
            };
            let found = finder.find(query).map(|node| node.value);
            assert_eq!(found, naive::find(&source, &naive_roots, query), "seed {seed}, {query:?}");
            *if found.is_some() { &mut results } else { &mut misses } += 1;
        }
    }
    assert!(results > 30_000 && misses > 30_000, "{results} results and {misses} misses");
}
