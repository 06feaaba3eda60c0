//! The pass pipeline.

use std::cell::Cell;

use expect_test::expect;
use jibe_visit::*;

use crate::language::{Expr::*, *};
use crate::rules::algebra;

type ProgramPass<'a> = Pass<'a, Context, Program>;

/// Replaces one number by another.
fn swap(name: &'static str, from: i64, to: i64) -> ProgramPass<'static> {
    Pass::new(name, move |cx: &mut Context, root| {
        cx.transform_up(root, |cx, id| {
            if let Number(n) = cx[id]
                && n == from
            {
                cx.add(Number(to))
            } else {
                id
            }
        })
    })
}

fn catalog() -> Catalog<'static, Context, Program> {
    let renumber = Pass::new("renumber", |cx: &mut Context, root| {
        cx.transform_up(root, |cx, id: Id<Statement>| {
            cx.add(Statement { line: cx[id].line + 1, ..cx[id] })
        })
    });
    let grow = Pass::each("grow", |step: &mut Step<'_, Context, _>, id: Id<Expr>| {
        Ok(step.cx.add(Neg(id)))
    });
    Catalog::default()
        .with(Pass::rules("algebra", algebra()), "folds constants")
        .with(swap("five-to-zero", 5, 0), "")
        .with(swap("zero-to-five", 0, 5), "")
        .with(swap("thirteen", 3, 13), "")
        .with(renumber, "changes only side data")
        .with(grow, "never settles")
}

/// The number 13 is an error.
fn pipeline<'a>(passes: Vec<ProgramPass<'a>>) -> Pipeline<'a, Context, Program> {
    Pipeline::new(passes)
        .printer(Context::show_program)
        .functions(|cx, id: Id<Function>| cx[id].name.clone())
        .verifier(|cx, root| {
            match cx.walk(root).ids::<Expr>().find(|&id| matches!(cx[id], Number(13))) {
                Some(id) => Err(Fault::at(cx, id, "unlucky")),
                None => Ok(()),
            }
        })
        .rounds(3)
}

fn run(passes: &str, text: &str) -> (String, Report) {
    let mut cx = Context::default();
    let root = cx.parse_program(text);
    let (result, report) = pipeline(catalog().parse(passes).unwrap()).run(&mut cx, root).unwrap();
    (cx.show_program(result), report)
}

#[test]
fn a_group_repeats_until_only_side_data_changes() {
    let (text, report) =
        run("fixpoint(algebra, five-to-zero, renumber)", "f = (do x (+ y (+ 2 3)))");
    assert_eq!((text.as_str(), &report.cycles[..]), ("f = (do x y)\n", &[][..]));
    let counts: Vec<_> =
        report.passes.iter().map(|(&name, it)| (name, it.runs, it.changes)).collect();
    assert_eq!(counts, [("algebra", 3, 2), ("five-to-zero", 2, 1), ("renumber", 2, 0)]);
    assert_eq!((report.passes["algebra"].counters["zero"], report.rewrites()), (1, 5));
    let table = report.to_string();
    assert!(table.contains("1               fold\n") && table.contains("(verifier)"), "{table}");
}

#[test]
fn a_cycle_leaves_a_whole_tree_and_names_its_passes() {
    let (text, report) = run("fixpoint(algebra, five-to-zero, zero-to-five), grow", "f = (+ 1 4)");
    assert_eq!(text, "f = (- 5)\n");
    assert_eq!(report.cycles, [Cycle::Passes(vec!["five-to-zero", "zero-to-five"])]);

    let (text, report) = run("fixpoint(grow, thirteen)", "f = x");
    assert_eq!(text, "f = (- (- (- x)))\n");
    assert_eq!(report.cycles, [Cycle::Unsettled { passes: vec!["grow"], rounds: 3 }]);

    let (_, report) = run("fixpoint(fixpoint(five-to-zero, zero-to-five), algebra)", "f = 5");
    assert_eq!(report.cycles, [Cycle::Passes(vec!["five-to-zero", "zero-to-five"])]);
}

#[test]
fn a_bad_string_says_what_is_wrong() {
    let deep = "fixpoint(".repeat(100);
    let texts = [
        "algebr",
        "grow,,grow",
        "grow grow",
        "grow)",
        "fixpoint(grow",
        "fixpoint()",
        "fixpoint",
        &deep,
    ];
    let errors = texts.map(|text| format!("{}\n", catalog().parse(text).err().unwrap()));
    expect![[r#"
        there is no pass `algebr`; the nearest are algebra, renumber, five-to-zero
        expected the name of a pass at column 6 of the list of passes
        expected `,` at column 6 of the list of passes
        expected `,` at column 5 of the list of passes
        expected `,` or `)` at column 14 of the list of passes
        expected the name of a pass at column 10 of the list of passes
        expected `(` at column 9 of the list of passes
        `fixpoint` nests deeper than the limit of 16
    "#]]
    .assert_eq(&errors.concat());
    assert_eq!(["", " grow , grow, "].map(|text| catalog().parse(text).unwrap().len()), [0, 2]);
    assert_eq!(catalog().entries().next(), Some(("algebra", "folds constants")));
}

#[test]
fn a_failure_names_the_pass_and_the_function() {
    let refuse = Pass::each("refuse", |step: &mut Step<'_, Context, _>, id: Id<Function>| {
        if step.cx[id].name == "g" { Err("not this one".into()) } else { Ok(id) }
    });
    let crash = Pass::each("crash", |_: &mut Step<'_, Context, _>, _: Id<Function>| panic!("oops"));
    for (pass, message) in [
        (swap("thirteen", 3, 13), "the pass `thirteen` failed in `g`: unlucky"),
        (refuse, "the pass `refuse` failed in `g`: not this one"),
        (crash, "the pass `crash` failed in `f`: panicked: oops"),
    ] {
        let mut cx = Context::default();
        let root = cx.parse_program("f = x\ng = (- (+ 1 2))");
        let failure =
            pipeline(vec![Pass::rules("algebra", algebra()), pass]).run(&mut cx, root).unwrap_err();
        assert_eq!(failure.to_string(), message);
        assert_eq!(cx.show_program(failure.last_good), "f = x\ng = (- 3)\n");
    }
    let mut cx = Context::default();
    let root = cx.parse_program("f = 13");
    let failure = pipeline(Vec::new()).run(&mut cx, root).unwrap_err();
    assert_eq!(failure.to_string(), "the input is invalid in `f`: unlucky");
}

#[test]
fn dumps() {
    let (mut cx, mut texts) = (Context::default(), [Vec::new(), Vec::new(), Vec::new()]);
    let root = cx.parse_program("f = x\ng = (+ 2 3)");
    let [before, after, changed] = &mut texts;
    pipeline(vec![swap("idle", 8, 9), swap("busy", 2, 4)])
        .dump(Dump::new(When::Before, before).only(["idle"]))
        .dump(Dump::new(When::After, after))
        .dump(Dump::new(When::Changed, changed))
        .run(&mut cx, root)
        .unwrap();
    expect![[r#"
        === before idle
        f = x
        g = (+ 2 3)
        === after idle
        f = x
        g = (+ 2 3)
        === after busy
        f = x
        g = (+ 4 3)
        === changed by busy
        @@ -1,2 +1,2 @@
         f = x
        -g = (+ 2 3)
        +g = (+ 4 3)
    "#]]
    .assert_eq(&String::from_utf8(texts.concat()).unwrap());
}

#[test]
fn an_analysis_is_recomputed_only_for_what_changed() {
    thread_local!(static COMPUTED: Cell<u32> = const { Cell::new(0) });
    struct Size(u64);
    impl Analysis<Context> for Size {
        type Of = Function;

        fn compute(cx: &Context, id: Id<Function>, _: &mut Analyses) -> Self {
            COMPUTED.set(COMPUTED.get() + 1);
            Self(cx.walk(id).ids::<Expr>().count() as u64)
        }
    }
    let measure = |name| {
        Pass::each(name, |step: &mut Step<'_, Context, _>, id: Id<Function>| {
            let size = step.analysis::<Size>(id).0;
            step.count("nodes", size);
            Ok(id)
        })
    };
    let mut cx = Context::default();
    let root = cx.parse_program("f = (- x)\ng = (+ 1 1)");
    let (again, algebra) = (measure("again"), Pass::rules("algebra", algebra()));
    let passes = vec![measure("first"), again.clone(), algebra, measure("last"), again];
    let (_, report) = pipeline(passes).run(&mut cx, root).unwrap();
    let nodes = ["first", "last", "again"].map(|name| report.passes[name].counters["nodes"]);
    assert_eq!((nodes, COMPUTED.get()), ([5, 3, 5 + 1], 3), "`again` is not shown `f` twice");
}

#[test]
fn a_limit_on_rewrites_finds_a_bad_one() {
    let mut cx = Context::default();
    let root = cx.parse_program("f = (+ 1 1)\ng = (+ (+ x 0) (+ 2 2))\nh = (+ 6 7)\ni = (+ 4 4)");
    let algebra = || pipeline(vec![swap("first", 4, 9), Pass::rules("algebra", algebra())]);
    let (result, _) = algebra().limit(3).run(&mut cx, root).unwrap();
    assert_eq!(cx.show_program(result), "f = 2\ng = (+ x (+ 2 2))\nh = (+ 6 7)\ni = (+ 9 9)\n");

    let refused = algebra().bisect(&mut cx, root, |_, _| true);
    assert_eq!(refused.unwrap().to_string(), "rewrite 5, by algebra (fold)");
    let wrong =
        algebra().bisect(&mut cx, root, |cx, root| cx.show_program(root).contains("(+ x 0)"));
    assert_eq!(wrong, Some(Rewrite { number: 3, pass: "algebra", what: Some("zero") }));
    assert_eq!(algebra().limit(4).bisect(&mut cx, root, |_, _| true), None);
}

#[test]
fn garbage_is_swept_but_the_callers_ids_stay_valid() {
    let mut cx = Context::default();
    let (loose, root) = (cx.parse("(- y)"), cx.parse_program(&"f = (- (- 5))\n".repeat(1000)));
    let passes = catalog().parse(&"five-to-zero, zero-to-five,".repeat(100)).unwrap();
    let (result, report) = Pipeline::new(passes).run(&mut cx, root).unwrap();
    assert!(report.passes["five-to-zero"].nodes > 400_000 && cx.node_count() < 40_000);
    assert!(cx.equal(result, root) && cx.show(loose) == "(- y)");
}

#[test]
fn what_does_not_settle_is_not_repeated() {
    let nest = format!("{}grow{}", "fixpoint(".repeat(16), ")".repeat(16));
    assert_eq!(run(&nest, "f = x").1.passes["grow"].runs, 3);

    let (mut cx, root) = parsed("x");
    let grow = rules!(|cx: &mut Context| { grow: x @ Variable(_) => Neg(x) });
    let grow = Pass::rules("grow", grow.fuel(10));
    let (_, report) =
        Pipeline::new([Pass::fixpoint([grow.clone()]), grow]).run(&mut cx, root).unwrap();
    let cycle = Cycle::Rules { pass: "grow", rules: vec!["grow"] };
    assert_eq!((report.rewrites(), report.cycles), (10, vec![cycle]));
}

#[test]
fn a_shared_node_is_blamed_on_the_function_that_changed() {
    let mut cx = Context::default();
    let (root, x) = (cx.parse_program("f = x\ng = (+ 1 1)"), cx.parse("x"));
    let unbind = Pass::rules("unbind", rules!(move |cx: &mut Context| { unbind: Add(..) => x }));
    let verify = |cx: &Context, version| match (version == root, cx.find(&Name('x'))) {
        (false, Some(name)) => Err(Fault::at(cx, name, "unbound")),
        _ => Ok(()),
    };
    let failure = pipeline(vec![unbind]).verifier(verify).run(&mut cx, root).unwrap_err();
    assert_eq!(failure.function.as_deref(), Some("g"));
}

#[test]
fn panics_and_collections_leave_the_last_good_version() {
    let mut cx = Context::default();
    let root = cx.parse_program("f = (+ (- (- x)) (* 1 0))");
    let divide = algebra()
        .and(rules!(|cx: &mut Context| { divide: Mul(Number(a), Number(b)) => Number(a / b) }));
    let guilty = pipeline(vec![Pass::rules("divide", divide)]).bisect(&mut cx, root, |_, _| true);
    assert_eq!(guilty, Some(Rewrite { number: 2, pass: "divide", what: None }));

    let collect = Pass::new("collect", |cx: &mut Context, _| {
        cx.collect_garbage();
        cx.parse_program("f = 1")
    });
    let verify = |_: &Context, version| if version == root { Ok(()) } else { panic!("oops") };
    let failure = pipeline(vec![collect]).verifier(verify).run(&mut cx, root).unwrap_err();
    assert_eq!(failure.to_string(), "the pass `collect` failed: panicked: oops");
    assert_eq!(cx.show_program(failure.last_good), "f = (+ (- (- x)) (* 1 0))\n");
}
