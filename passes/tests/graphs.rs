//! The graph analyses against their definitions, on random graphs.

use cranelift_entity::EntityRef;
use fastrand::Rng;
use jibe_ir::{Condition, Flat, InstrKind, random};
use jibe_passes::analysis::{Block, ControlFlow, Dominators, Graph, Loops};

const ROOT: Block = Block::ENTRY;

/// Sparse and dense ones, with repeated edges, unreached vertices and cycles of several entries.
fn graphs() -> impl Iterator<Item = Graph<Block>> {
    (0..2000).map(|seed| {
        let mut rng = Rng::with_seed(seed);
        let (len, most, is_chain) = (rng.usize(1..14), rng.usize(1..4), rng.bool());
        Graph::new(len, |from: Block| {
            let next = Some(from.index() + 1).filter(|&next| is_chain && next < len);
            let others = Vec::from_iter((0..rng.usize(..=most)).map(|_| rng.usize(..len)));
            others.into_iter().chain(next).map(Block::new)
        })
    })
}

/// Whether a path leads from `from` to `to` that has no `avoided` on it.
fn reaches(graph: &Graph<Block>, from: Block, to: Block, avoided: Option<Block>) -> bool {
    let (mut seen, mut pending) = (Vec::new(), vec![from]);
    while let Some(vertex) = pending.pop() {
        if Some(vertex) != avoided && !seen.contains(&vertex) {
            seen.push(vertex);
            pending.extend(&graph[vertex]);
        }
    }
    seen.contains(&to)
}

fn dominates(graph: &Graph<Block>, a: Block, b: Block) -> bool {
    reaches(graph, ROOT, b, None) && !reaches(graph, ROOT, b, Some(a))
}

fn pairs(graph: &Graph<Block>) -> impl Iterator<Item = (Block, Block)> {
    graph.vertices().flat_map(|a| graph.vertices().map(move |b| (a, b)))
}

#[test]
fn searches_follow_paths() {
    for graph in graphs() {
        let (order, components) = (graph.reverse_postorder(ROOT), graph.components());
        let (reached, reversed) = (graph.reachable([ROOT]), graph.reversed());
        let place = |vertex| order.iter().position(|&it| it == vertex);
        let component = |vertex| components.iter().position(|all| all.contains(&vertex)).unwrap();
        assert_eq!(components.concat().len(), graph.vertices().len());
        for (a, b) in pairs(&graph) {
            let [there, back] = [(a, b), (b, a)].map(|(from, to)| reaches(&graph, from, to, None));
            assert_eq!(component(a) == component(b), there && back, "{graph:?}");
            assert!(!there || component(a) >= component(b), "{graph:?}");
            assert!(back || !graph[a].contains(&b) || place(a) <= place(b), "{graph:?}");
            assert_eq!(graph[a].contains(&b), reversed[b].contains(&a));
        }
        for vertex in graph.vertices() {
            let is_reached = reaches(&graph, ROOT, vertex, None);
            assert_eq!([reached.contains(vertex), place(vertex).is_some()], [is_reached; 2]);
            let returns = graph[vertex].iter().any(|&next| reaches(&graph, next, vertex, None));
            assert_eq!(graph.is_cyclic(&components[component(vertex)]), returns);
        }
    }
}

#[test]
fn a_dominator_is_on_every_path() {
    for graph in graphs() {
        let predecessors = graph.reversed();
        let tree = Dominators::new(&graph, &predecessors, ROOT);
        let frontiers = tree.frontiers(&predecessors);
        let over = |a, b| dominates(&graph, a, b);
        let nearest =
            |all: Vec<Block>| all.iter().copied().find(|&a| all.iter().all(|&b| over(b, a)));
        for (a, b) in pairs(&graph) {
            assert_eq!(tree.dominates(a, b), over(a, b), "{graph:?}");
            assert_eq!(tree.children(a).contains(&b), tree.parent(b) == Some(a));
            let ends = predecessors[b].iter().any(|&it| over(a, it)) && (a == b || !over(a, b));
            assert_eq!(
                frontiers[a].iter().filter(|&&it| it == b).count(),
                ends.into(),
                "{graph:?}"
            );
            let shared = graph.vertices().filter(|&it| over(it, a) && over(it, b));
            assert!(nearest(shared.collect()).is_none_or(|it| it == tree.common(a, b)));
        }
        for vertex in graph.vertices() {
            let strict = graph.vertices().filter(|&it| it != vertex && over(it, vertex));
            assert_eq!(tree.parent(vertex), nearest(strict.collect()), "{graph:?}");
            assert!(tree.span(vertex).all(|at| over(vertex, tree.preorder()[at as usize])));
        }
    }
}

#[test]
fn a_post_dominator_is_on_every_path_to_an_end() {
    for graph in graphs() {
        let tree = Dominators::post(&graph);
        let ends = Vec::from_iter(graph.vertices().filter(|&it| graph[it].is_empty()));
        let leaves = |from, avoided| ends.iter().any(|&end| reaches(&graph, from, end, avoided));
        for (a, b) in pairs(&graph) {
            assert_eq!(tree.dominates(a, b), leaves(b, None) && !leaves(b, Some(a)), "{graph:?}");
        }
    }
}

#[test]
fn a_loop_is_what_leads_back_to_its_header() {
    for graph in graphs() {
        let predecessors = graph.reversed();
        let loops = Loops::new(&predecessors, &Dominators::new(&graph, &predecessors, ROOT));
        let holds = |header, vertex| {
            let mut latches =
                predecessors[header].iter().filter(|&&it| dominates(&graph, header, it));
            dominates(&graph, header, vertex)
                && latches.any(|&it| vertex == header || reaches(&graph, vertex, it, Some(header)))
        };
        for (header, vertex) in pairs(&graph) {
            assert_eq!(loops.contains(header, vertex), holds(header, vertex), "{graph:?}");
            assert_eq!(loops.is_header(header), holds(header, header));
            assert!(loops.around(vertex).is_sorted_by(|&inner, &outer| holds(outer, inner)));
        }
    }
}

#[test]
fn blocks_are_entered_only_at_the_top_and_left_only_at_the_bottom() {
    let modules = (0..200).map(random::module).chain((0..30).map(random::program));
    for (cx, module) in modules {
        let has_throws = cx.has_throws(module);
        for body in cx[module].iter().filter_map(|&cdef| cx[cdef].kind.body()) {
            let (flow, steps) =
                (ControlFlow::of(&cx, body, has_throws), cx.flatten(body, has_throws));
            let mut starts = vec![0];
            flow.graph
                .vertices()
                .for_each(|it| starts.push(starts[it.index()] + flow.steps(it).len()));
            assert_eq!(starts[flow.end().index()..], [steps.len(); 2]);
            assert!(
                flow.graph.edges().all(|(_, to)| to != ROOT) && flow.graph[flow.end()].is_empty()
            );
            for block in flow.graph.vertices().filter(|&it| it != flow.end()) {
                let (mut targets, mut goes_on) = (Vec::new(), true);
                for &(step, _) in flow.steps(block) {
                    assert!(goes_on && (targets.is_empty() || matches!(step, Flat::Jump(..))));
                    goes_on = match step {
                        Flat::Jump(condition, target) => {
                            targets.push(target);
                            !matches!(condition, Condition::Always)
                        }
                        Flat::Instr(instr) => {
                            let kind = cx[instr].kind;
                            !kind.is_terminator() || matches!(kind, InstrKind::Throw(_))
                        }
                        Flat::Forget(_) => true,
                    };
                }
                targets.extend(goes_on.then_some(starts[block.index() + 1]));
                assert_eq!(
                    Vec::from_iter(flow.graph[block].iter().map(|it| starts[it.index()])),
                    targets
                );
            }
        }
    }
}
