//! Facts about graphs, bodies and modules. None recurses, and none changes what it reads.

mod call_graph;
mod census;
mod control_flow;
mod dominators;
mod graph;
mod loops;
mod solver;

pub use self::call_graph::{CallGraph, Routine, callee_name};
pub use self::census::Census;
pub use self::control_flow::{Block, ControlFlow};
pub use self::dominators::Dominators;
pub use self::graph::{Graph, Vertex};
pub use self::loops::Loops;
pub use self::solver::{Worklist, solve};
