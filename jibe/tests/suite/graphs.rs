//! `jibe print --format dot`, through Graphviz.

use std::path::Path;
use std::process::{Command, Stdio};

use expect_test::expect;
use serde_json::Value;

use crate::command::{check, jibe, run};
use crate::support::{corpus, has_tool};

/// The text that Graphviz draws in each node, and the ends and the text of each edge.
fn drawn(module: &str, options: &str) -> Option<(Vec<String>, Vec<String>)> {
    let arguments = format!("print - --format dot {options}");
    let (graph, stderr, _) =
        run(&mut jibe(Path::new("."), arguments.trim_end()), module.as_bytes());
    assert_eq!(stderr, "");
    has_tool("the graphs", "dot").then_some(())?;
    let mut dot = Command::new("dot");
    dot.arg("-Tjson").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let (json, stderr, status) = run(&mut dot, graph.as_bytes());
    assert_eq!((&stderr[..], status), ("", 0));

    let layout: Value = serde_json::from_str(&json).unwrap();
    let items = |value: &Value| value.as_array().cloned().unwrap_or_default();
    let text = |item: &Value| {
        let rows = items(&item["_ldraw_"]);
        Vec::from_iter(rows.iter().filter_map(|row| row["text"].as_str())).join("\n")
    };
    let edge = |edge: &Value| format!("{}>{} {}", edge["tail"], edge["head"], text(edge));
    Some((
        items(&layout["objects"]).iter().map(text).collect(),
        items(&layout["edges"]).iter().map(edge).collect(),
    ))
}

#[test]
fn blocks_show_their_instructions_and_edges_their_conditions() {
    let module = r#"jib 1 val f: (%bv2) -> %bv2 fn f(x) {
        loop { if x == 0b00 { break; } x = x - 0b01; }
        switch x { case 0b01 { exit "match"; } default { return x; } }
    }"#;
    let Some(graph) = drawn(module, "--fn f") else { return };
    expect![[r#"
        ["fn f(x: %bv2) -> %bv2", "if x == 0b00", "x = x - 0b01;", "", "switch x", "exit \"match\";", "return x;"]
        ["0>1 ", "1>2 false", "1>3 true", "2>1 ", "3>4 ", "4>5 0b01", "4>6 default"]"#]].assert_eq(&format!("{:?}\n{:?}", graph.0, graph.1));
}

#[test]
fn the_edges_to_a_crowded_block_end_in_its_name() {
    let jumps = "jump x goto L0;".repeat(9);
    let module =
        format!("jib 1 val f: (%bool) -> %i fn f(x) {{ {jumps} return 0; L0: return 1; }}");
    let Some((nodes, _)) = drawn(&module, "--fn f") else { return };
    assert_eq!(nodes.iter().filter(|&node| node == "B11").count(), 9);
    assert_eq!(nodes.last().unwrap(), "B11:\nreturn 1;");
}

#[test]
fn names_and_strings_stay_text() {
    let (name, long) = (r#"`a"];x->y[label=\\N\\l&lt;<b>{|}\\`"#, "é".repeat(20_000));
    let module = format!(
        r#"jib 1 val {name}: () -> %string fn {name}() {{ return "\\G\"&#65;"; }}
        val f: () -> %string fn f() {{ var s: %string; s = {name}(); return "{long}"; }}"#
    );
    let Some((nodes, edges)) = drawn(&module, "") else { return };
    assert_eq!(
        (nodes, edges),
        (vec![name.trim_matches('`').into(), "f".into()], vec!["1>0 ".into()])
    );

    let typed = name.trim_matches('`').replace(r"\\", r"\");
    let (nodes, _) = drawn(&module, &format!("--fn {typed}")).unwrap();
    assert_eq!(nodes, [format!("fn {name}() -> %string"), r#"return "\\G\"&#65;";"#.into()]);
    assert!(drawn(&module, "--fn f").unwrap().0[1].replace('\n', "").contains(&long));
}

#[test]
fn a_models_call_graph_names_every_function_once_and_has_few_edges() {
    let Some(folder) = corpus() else { return };
    let text = std::fs::read_to_string(folder.join("isla-riscv64-2023.ir")).unwrap();
    let Some((nodes, edges)) = drawn(&text, "") else { return };
    let rows = nodes.iter().flat_map(|node| node.lines());
    let functions = rows.filter(|row| !row.ends_with(':') && !row.ends_with("(initialiser)"));
    assert_eq!(functions.count(), text.matches("\nfn ").count());
    assert!(edges.len() < 1000, "{}", edges.len());
}

#[test]
fn an_extern_has_no_graph() {
    check(
        &[("m", b"jib 1 val e: () -> %i = \"e\"")],
        "print m --format dot --fn e",
        expect![[r#"
        error: "e" is an extern, and has no body
        status 1
    "#]],
    );
}
