//! A page that shows one function after each pass.

use std::cell::RefCell;

use imara_diff::{Algorithm, Diff, InternedInput};
use jibe_ir::{CdefId, CdefKind, Context, IdentId, ModuleId};
use serde_json::{Value, json};

/// Narrow enough for a screen to hold three versions.
const WIDTH: usize = 80;

/// Collects the versions of a function, and writes them as one self-contained HTML page.
///
/// Give [`Self::after_pass`] to the pipeline as its observer, and [`Self::after_step`] to the
/// optimiser's [`Watcher`](jibe_passes::Watcher).
pub struct PassPage {
    function: IdentId,
    name: String,
    history: RefCell<History>,
}

#[derive(Default)]
struct History {
    /// The function's `val`, which a step does not report.
    signature: String,
    latest: String,
    /// As the page's script reads them.
    passes: Vec<Value>,
    /// Of the pass that is running.
    steps: Vec<Value>,
}

impl PassPage {
    /// Starts with the function as it is in `module`.
    pub fn new(cx: &Context, module: ModuleId, function: IdentId) -> Self {
        let name = cx.display(function).to_string();
        let page = Self { function, name, history: RefCell::default() };
        page.after_pass(cx, "input", module);
        page
    }

    /// Notes the function's definition in the middle of a pass.
    pub fn after_step(&self, cx: &Context, step: &str, definition: CdefId) {
        let mut history = self.history.borrow_mut();
        let text = history.signature.clone() + &shown(cx, definition);
        let changes = history.advance(text);
        history.steps.push(json!({ "name": step, "changes": changes }));
    }

    /// Notes the result of a pass.
    pub fn after_pass(&self, cx: &Context, pass: &str, module: ModuleId) {
        let (vals, bodies): (Vec<_>, Vec<_>) = cx
            .definitions_of(module, self.function)
            .partition(|&cdef| matches!(cx[cdef].kind, CdefKind::Val(_)));
        let [signature, body] =
            [vals.first(), bodies.first()].map(|it| it.map_or(String::new(), |&it| shown(cx, it)));
        let mut history = self.history.borrow_mut();
        let changes = history.advance(signature.clone() + &body);
        let steps = std::mem::take(&mut history.steps);
        history.passes.push(json!({ "name": pass, "steps": steps, "changes": changes }));
        history.signature = signature;
    }

    /// The page. It also has the steps of a pass that did not finish.
    pub fn html(&self) -> String {
        let History { passes, steps, .. } = &*self.history.borrow();
        let unfinished = json!({ "name": "unfinished pass", "steps": steps, "changes": [] });
        let passes = Vec::from_iter(passes.iter().chain(steps.first().map(|_| &unfinished)));
        // Without `<`, nothing in the data can end its element.
        let data =
            json!({ "name": self.name, "passes": passes }).to_string().replace('<', "\\u003c");
        format!(
            include_str!("page.html"),
            style = include_str!("page.css"),
            data = data,
            script = include_str!("page.js"),
        )
    }
}

impl History {
    /// Each change from the latest text: its first old line, how many lines go, and the new ones.
    fn advance(&mut self, text: String) -> Vec<Value> {
        let old = std::mem::replace(&mut self.latest, text);
        let input = InternedInput::new(&old[..], &self.latest[..]);
        let mut diff = Diff::compute(Algorithm::Histogram, &input);
        diff.postprocess_lines(&input);
        let changes = diff.hunks().map(|hunk| {
            let new = hunk.after.map(|line| input.interner[input.after[line as usize]].trim_end());
            json!([hunk.before.start, hunk.before.len(), Vec::from_iter(new)])
        });
        changes.collect()
    }
}

fn shown(cx: &Context, definition: CdefId) -> String {
    cx.display(definition).width(WIDTH).to_string()
}
