//! Closures, walks, visitors and folds.

use std::convert::Infallible;

use jibe_visit::{Action::*, *};

use crate::language::{Action, Expr::*, *};

type ExprId = Id<Expr>;

/// What `pass` makes of `text`, at the top of a tree and past the depth where the driver recurses.
fn check(text: &str, expected: &str, pass: impl Fn(&mut Context, ExprId) -> ExprId) {
    for depth in [0, 200] {
        let nested = |text| format!("{}{text}{}", "(let z 7 ".repeat(depth), ")".repeat(depth));
        let (mut cx, root) = parsed(&nested(text));
        let result = pass(&mut cx, root);
        assert_eq!(cx.show(result), nested(expected));
        assert_eq!(result == root, text == expected);
    }
}

fn add_numbers(cx: &mut Context, expr: ExprId) -> ExprId {
    match cx[expr] {
        Add(a, b) if let (Number(a), Number(b)) = (cx[a], cx[b]) => cx.add(Number(a + b)),
        same => cx.add(same),
    }
}

#[test]
fn closures_go_up_or_down() {
    check("(+ (+ 1 2) (+ 3 4))", "10", |cx, root| cx.transform_up(root, add_numbers));
    check("(+ (+ 1 2) (+ 3 4))", "(+ 3 7)", |cx, root| cx.transform_down(root, add_numbers));
    check("(do (+ x 1))", "(do (+ x 1))", |cx, root| cx.transform_up(root, add_numbers));
    check("(do (+ x y))", "(do (+ X Y))", |cx, root| {
        cx.transform_up(root, |cx, name: Id<Name>| match cx[name].0 {
            'z' => name,
            letter => cx.add(Name(letter.to_ascii_uppercase())),
        })
    });
}

#[test]
fn a_closure_can_fail() {
    let (mut cx, root) = parsed("(+ (- 1) (- 2))");
    let refuse = |cx: &mut Context, id: ExprId| match cx[id] {
        Number(_) | Neg(_) => Err(cx.show(id)),
        _ => Ok(id),
    };
    assert_eq!(cx.try_transform_up(root, refuse), Err("1".to_owned()));
    assert_eq!(cx.try_transform_down(root, refuse), Err("(- 1)".to_owned()));
}

#[test]
fn walks() {
    let (mut cx, product) = parsed("(* 1 (- 2))");
    let other = cx.parse("(- 3)");
    let shared = cx.add(Add(product, product));
    let root = cx.add(Add(shared, other));
    let heads = |ids: &mut dyn Iterator<Item = ExprId>| -> String {
        ids.filter_map(|id| cx.show(id).chars().find(|&c| c != '(')).collect()
    };
    assert_eq!(heads(&mut cx.walk(root).ids()), "++*1-2*1-2-3");
    assert_eq!(heads(&mut cx.walk(root).distinct().ids()), "++*1-2-3");
    assert_eq!(heads(&mut cx.walk(root).distinct().ids_up()), "12-*+3-+");
    assert_eq!(heads(&mut cx.walk(root).within(Interest::flags(PRODUCT)).ids()), "++**");
}

/// Replaces a variable that a `let` binds to a number.
#[derive(Default)]
struct Propagate(Scopes<Id<Name>, Option<ExprId>>);

impl Visitor for Propagate {
    fn expr(&mut self, cx: &mut Context, expr: ExprId) -> Action<Self, ExprId> {
        match cx[expr] {
            Variable(name) => self.0.get(&name).copied().flatten().map_or(SkipChildren, ChangeTo),
            Let(name, value, _) => {
                self.0.open();
                self.0.bind(name, matches!(cx[value], Number(_)).then_some(value));
                Action::then(|this: &mut Self, _| {
                    this.0.close();
                    Ok(())
                })
            }
            _ => DoChildren,
        }
    }
}

#[test]
fn scopes_hide_and_uncover() {
    check(
        "(do (let x 1 (do x (let x ? x) (let x 2 x) x)) x)",
        "(do (let x 1 (do 1 (let x ? x) (let x 2 2) 1)) x)",
        |cx, root| cx.visit(&mut Propagate::default(), root),
    );
}

#[test]
fn a_scoped_field_is_restored() {
    /// Replaces each number by how many negations are around it.
    struct Depths(i64);
    impl Visitor for Depths {
        fn expr(&mut self, cx: &mut Context, expr: ExprId) -> Action<Self, ExprId> {
            match cx[expr] {
                Neg(_) => Action::scoped(self, |this| &mut this.0, self.0 + 1),
                Number(0) => ChangeTo(cx.add(Number(self.0))),
                _ => DoChildren,
            }
        }
    }
    check("(- (do 0 (- 0) 0))", "(- (do 1 (- 2) 1))", |cx, root| cx.visit(&mut Depths(0), root));
}

#[test]
fn the_path_shows_where_a_visit_stopped() {
    struct Find(Path);
    impl Visitor<i64> for Find {
        fn track(&mut self, event: Event) {
            self.0.track(event);
        }

        fn expr(&mut self, cx: &mut Context, expr: ExprId) -> Action<Self, ExprId, i64> {
            if let Number(big @ 10..) = cx[expr] { Stop(big) } else { DoChildren }
        }
    }
    let (mut cx, root) = parsed("(+ (- 1) (do 2 (- 30) 40))");
    let mut find = Find(Path::default());
    assert_eq!(cx.try_visit(&mut find, root), Err(30));
    let around: Vec<_> = find.0.ancestors(&cx).map(|id| cx.show(id)).collect();
    assert_eq!(around, ["(- 30)", "(do 2 (- 30) 40)", "(+ (- 1) (do 2 (- 30) 40))"]);
    assert_eq!(find.0.len(), 5, "with the list and the statement");
}

/// Drops zeros, joins `1 2` into `3`, splits a sum in two, and puts a 9 before each negation.
struct Peephole;

impl Visitor for Peephole {
    fn statements(
        &mut self,
        cx: &mut Context,
        suffix: &[Id<Statement>],
    ) -> Action<Self, Splice<Id<Statement>>> {
        let ahead: Vec<_> = suffix.iter().take(2).map(|&it| cx[cx[it].value]).collect();
        let (count, values) = match ahead[..] {
            [Number(0), ..] => (1, vec![]),
            [Number(1), Number(2)] => (2, vec![cx.add(Number(3))]),
            [Add(a, b), ..] => (1, vec![a, b]),
            [Neg(_), ..] => (0, vec![cx.add(Number(9))]),
            _ => return DoChildren,
        };
        Replace(Splice::replace(
            count,
            values.into_iter().map(|value| cx.add(Statement { value, line: 0 })),
        ))
    }
}

#[test]
fn a_list_hook_looks_ahead_deletes_and_inserts() {
    let peephole = |cx: &mut Context, root| cx.visit(&mut Peephole, root);
    check("(do 0 0 1 2 (+ 0 x) (- (do 0)) 1 0)", "(do 3 0 x 9 (- (do)) 1)", peephole);
    check("(do (* 1 (do 0)) 5 0)", "(do (* 1 (do)) 5)", peephole);
    check("(do 1 x 2)", "(do 1 x 2)", peephole);
}

struct Folder;

impl Visitor for Folder {
    fn leave_expr(&mut self, cx: &mut Context, expr: ExprId) -> Result<ExprId, Infallible> {
        Ok(add_numbers(cx, expr))
    }
}

#[test]
fn joined_visitors_feed_each_other() {
    check("(let x 1 (* (+ x (+ x 2)) y))", "(let x 1 (* 4 y))", |cx, root| {
        cx.visit(&mut Both::new(&mut Propagate::default(), &mut Folder), root)
    });
    check("(let x 1 (do 0 (+ (+ x x) x)))", "(let x 1 (do 2 1))", |cx, root| {
        let (mut propagate, mut peephole) = (Propagate::default(), Peephole);
        cx.visit(&mut Both::new(&mut Both::new(&mut peephole, &mut propagate), &mut Folder), root)
    });
}

#[test]
fn joined_visitors_share_one_walk() {
    struct Logger<'a>(char, &'a std::cell::RefCell<String>);
    impl Visitor for Logger<'_> {
        fn expr(&mut self, cx: &mut Context, expr: ExprId) -> Action<Self, ExprId> {
            self.1.borrow_mut().push(self.0);
            match (self.0, cx[expr]) {
                ('a', Neg(_)) | ('b', Mul(..)) => SkipChildren,
                _ => Action::then(|this: &mut Self, _| {
                    this.1.borrow_mut().push(this.0.to_ascii_uppercase());
                    Ok(())
                }),
            }
        }
    }
    let ((mut cx, root), log) = (parsed("(do 1 (- 2) (* 3 4))"), Default::default());
    cx.visit(&mut Both::new(&mut Logger('a', &log), &mut Logger('b', &log)), root);
    assert_eq!(log.take(), ["ab", "abAB", "abbBB", "abaAaAA", "AB"].concat());
}

/// Evaluates, with the variables that are in scope passed down.
struct Evaluate<'a>(usize, &'a Context);

impl Fold<Context> for Evaluate<'_> {
    type Id = ExprId;
    type Down = Vec<(Id<Name>, i64)>;
    type Up = i64;
    type Error = String;

    fn context(&self) -> &Context {
        self.1
    }

    fn down(
        &mut self,
        parent: ExprId,
        outer: &Self::Down,
        earlier: &[i64],
    ) -> Result<Self::Down, String> {
        Ok(match (self.1[parent], earlier) {
            (Let(name, ..), &[value]) => [&[(name, value)], &outer[..]].concat(),
            _ => outer.clone(),
        })
    }

    fn up(
        &mut self,
        id: ExprId,
        scope: &Self::Down,
        parts: Folded<'_, i64>,
    ) -> Result<i64, String> {
        self.0 += 1;
        let cx = self.1;
        match (cx[id], &*parts) {
            (Number(value), _) | (Let(..), &[_, value]) => Ok(value),
            (Add(..), [a, b]) => Ok(a + b),
            (Variable(name), _) if let Some(&(_, value)) = scope.iter().find(|it| it.0 == name) => {
                Ok(value)
            }
            _ => Err(format!("cannot evaluate {}", cx.show(id))),
        }
    }
}

#[test]
fn a_fold_passes_down_and_fails() {
    let evaluate = |text| {
        let (cx, root) = parsed(text);
        Evaluate(0, &cx).fold(root, Vec::new())
    };
    assert_eq!(evaluate("(let x (+ 1 2) (+ (let x (+ x x) x) x))"), Ok(9));
    assert_eq!(evaluate("(+ (let x 1 x) x)"), Err("cannot evaluate x".to_owned()));
}

#[test]
fn a_cache_tells_apart_what_a_node_inherits() {
    let (mut cx, body) = parsed("(+ x x)");
    let (x, mut evaluate, mut cache) = (cx.add(Name('x')), Evaluate(0, &cx), Cache::default());
    assert!(cache.fold(&mut evaluate, body, Vec::new()).is_err());
    for (value, expected, steps) in [(1, 2, 4), (5, 10, 7), (1, 2, 7)] {
        assert_eq!(cache.fold(&mut evaluate, body, vec![(x, value)]), Ok(&expected));
        assert_eq!(evaluate.0, steps);
    }
}

#[test]
fn a_fold_of_every_sort_lowers_to_another_ir() {
    let (cx, root) = parsed("(do (- x) 1)");
    let postfix = cx.fold_up(cx.erase(root), |id, parts: Folded<'_, Vec<String>>| {
        Ok::<_, Infallible>(parts.into_iter().flatten().chain([cx.label(id)]).collect())
    });
    let statement = |line| format!("Statement {{ value: _, line: {line} }}");
    let (first, second) = (statement(1), statement(2));
    let expected =
        ["Name('x')", "Variable(_)", "Neg(_)", &first, "Number(1)", &second, "[_, _]", "Block(_)"];
    assert_eq!(postfix.unwrap(), expected);
}

#[test]
fn a_fold_can_make_nodes() {
    let (mut cx, root) = parsed("(+ (- x) y)");
    let Ok(mirrored) = Cache::default()
        .fold_up_mut(&mut cx, root, |cx, id, parts| {
            Ok::<ExprId, Infallible>(if let [a, b] = *parts { cx.add(Mul(b, a)) } else { id })
        })
        .copied();
    assert_eq!(cx.show(mirrored), "(* y (- x))");
}

#[test]
fn a_joined_visitor_has_the_true_path_after_an_edit() {
    struct Depths(Path, Vec<usize>);
    impl Visitor for Depths {
        fn track(&mut self, event: Event) {
            self.0.track(event);
        }

        fn statement(&mut self, _: &mut Context, _: Id<Statement>) -> Action<Self, Id<Statement>> {
            self.1.push(self.0.len());
            DoChildren
        }
    }
    let ((mut cx, root), mut depths) = (parsed("(do x 0 y)"), Depths(Path::default(), Vec::new()));
    cx.visit(&mut Both::new(&mut Peephole, &mut depths), root);
    assert_eq!(depths.1, [2, 2]);
}
