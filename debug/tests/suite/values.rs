//! Variables, expressions, and changing both.

use expect_test::{Expect, expect};
use serde_json::{Value as Json, json};

use crate::client::{Client, ENDLESS};

fn stopped_at(program: &str, breakpoint: Json) -> Client {
    let mut client = Client::of_program(program, json!({}));
    client.break_at(json!([breakpoint]));
    client.start();
    client
}

fn check(client: &mut Client, expressions: &[&str], expected: Expect) {
    let results = expressions.iter().map(|it| format!("{it}  ->  {}\n", client.evaluate(it)));
    expected.assert_eq(&String::from_iter(results));
}

#[test]
fn locals_have_the_names_of_the_source() {
    let mut client = stopped_at("work_cpu", json!({"line": 43}));
    let scopes =
        ["Locals", "Registers", "Lets", "Temporaries"].map(|scope| client.variables(scope));
    expect![[r#"
        i = Alu(ADD, 0x2, 0x1, 0x0); next = 0x00000004; op = ADD; d = 0x2; a = 0x1; b = 0x0; x = 0x00001000; y = 0x00000000
        PC = 0x00000003; X = [0x00000000, 0x00001000, 0x00000000, 0x00000001, 0x00000000, 0x00000080, 0x00000000, 0x00000000, 0x00000000, 0x00000000, 0x00000000, 0x00000000, 0x00000000, 0x00000000, 0x00000000, 0x00000000]; MEM = [… 256 elements]; RUNNING = true; RETIRED = 0x0000000000000003
        LIMIT = 0x1000
        $103 = 0x00000003; $104 = 0x00000001; $105 = 0x00000004"#]].assert_eq(&scopes.join("\n"));
    let locals = |program, line| stopped_at(program, json!({"line": line})).variables("Locals");
    expect!["i = 0; sum = 0x64; c = false; v = false; score = -1"].assert_eq(&locals("tuples", 26));
    expect![[r#"b = 0xEF; who = "round 3"; p = -4; q = 17; r = 36893488147419103232"#]]
        .assert_eq(&locals("tuples", 32));
    expect!["round = 1; i = 0; r = &A; v = 0x00000300"].assert_eq(&locals("register_refs", 28));
}

#[test]
fn a_local_is_not_there_in_its_own_initialiser() {
    assert_eq!(
        stopped_at("exn_nested", json!({"line": 25})).variables("Locals"),
        "k = 4; seen = 1; inner = 50"
    );
}

#[test]
fn a_temporary_does_not_take_the_name_of_what_it_updates() {
    assert_eq!(stopped_at("bitfields", json!({"line": 18})).variables("Locals"), "");
}

#[test]
fn a_mapping_names_the_fields_that_it_decodes() {
    let mut client = Client::of_program(
        "work_cpu",
        json!({"function": "encdec_backwards", "args": ["0x01234001"]}),
    );
    client.break_at(json!([{"line": 21}]));
    assert_eq!(client.start(), "breakpoint in encdec_backwards:21:3");
    assert_eq!(
        client.variables("Locals"),
        "arg# = 0x01234001; d = 0x2; b = 0x4; a = 0x3; op = SUB"
    );
}

#[test]
fn a_literal_in_a_pattern_is_no_variable() {
    let mut client =
        Client::of_program("work_cpu", json!({"function": "sense_forwards", "args": [true]}));
    client.break_at(json!([{"line": 18, "column": 47}]));
    assert_eq!(client.start(), "breakpoint in sense_forwards:18:47");
    assert_eq!(client.variables("Locals"), "arg# = true");
}

#[test]
fn older_jib_keeps_its_names() {
    let text = "val zmain : (%unit) -> %unit
        fn zmain(zgsz31) {
          zx_lz30 : %i64 = 1;
          zgaz35_lz31 : %i64 = 2;
          zxshadowz37_lz32 : %i64 = 3;
          return = ();
          end;
        }";
    let mut client = Client::of_text(text, json!({}));
    client.break_at(json!([{"line": 6}]));
    client.start();
    assert_eq!(client.variables("Locals"), "x = 3");
    assert_eq!(client.variables("Temporaries"), "gs#1 = (); x_l#0 = 1; ga#5_l#1 = 2");
}

#[test]
fn expressions() {
    let expressions = [
        "next + 1",
        "PC == 3 & op == ADD",
        "x[15 .. 8] @ 0b1",
        "x[12]",
        "-x",
        "~d",
        "signed(0xFF) * 2",
        "x >> 4",
        "1 + 2 * 3 < 8",
        "X[a]",
        "i.0",
        "i == Alu(ADD, 2, 1, 0)",
        "i != Halt()",
        "rd(1)",
        "LIMIT",
        "\"a\\\"\" == \"b\"",
        "false & nothing",
        "nothing",
        "X[16]",
        "x[32]",
        "i.9",
        "1 / 0",
        "op == ADDD",
        "op + 1",
        "[1]",
        "rd(1, 2)",
        "1 +",
        "(1",
    ];
    check(
        &mut stopped_at("work_cpu", json!({"line": 43})),
        &expressions,
        expect![[r#"
        next + 1  ->  0x00000005
        PC == 3 & op == ADD  ->  true
        x[15 .. 8] @ 0b1  ->  0b000100001
        x[12]  ->  0b1
        -x  ->  0xFFFFF000
        ~d  ->  0xD
        signed(0xFF) * 2  ->  -2
        x >> 4  ->  0x00000100
        1 + 2 * 3 < 8  ->  true
        X[a]  ->  0x00001000
        i.0  ->  ADD
        i == Alu(ADD, 2, 1, 0)  ->  true
        i != Halt()  ->  true
        rd(1)  ->  0x00001000
        LIMIT  ->  0x1000
        "a\"" == "b"  ->  false
        false & nothing  ->  false
        nothing  ->  error: nothing here is named "nothing"
        X[16]  ->  error: `X` has no part `16`
        x[32]  ->  error: index out of range
        i.9  ->  error: `i` has no part `9`
        1 / 0  ->  error: division by zero
        op == ADDD  ->  error: "ADDD" is no %enum aluop; did you mean `ADD` or `AND`?
        op + 1  ->  error: `op + 1` is not defined for operands of these types
        [1]  ->  error: the type of `[1]` is not known; put it on the right of `==` or `=`
        rd(1, 2)  ->  error: "rd" takes 1 arguments, and was given 2
        1 +  ->  error: expected a value, and found the end
        (1  ->  error: expected `,` or `)`, and found the end
    "#]],
    );
}

#[test]
fn assignments() {
    let expressions = [
        "X[1] = x + 1",
        "rd(1)",
        "i.0 = SUB",
        "i",
        "i = Halt()",
        "d = 16",
        "RUNNING = 1",
        "1 = 2",
        "wr(2, 7)",
        "X[2]",
    ];
    check(
        &mut stopped_at("work_cpu", json!({"line": 43})),
        &expressions,
        expect![[r#"
        X[1] = x + 1  ->  0x00001001
        rd(1)  ->  0x00001001
        i.0 = SUB  ->  SUB
        i  ->  Alu(SUB, 0x2, 0x1, 0x0)
        i = Halt()  ->  Halt(())
        d = 16  ->  error: "16" is no %bv4
        RUNNING = 1  ->  error: "1" is no %bool
        1 = 2  ->  error: `1` is not a variable, nor a field or an element of one
        wr(2, 7)  ->  ()
        X[2]  ->  0x00000007
    "#]],
    );
}

#[test]
fn a_new_value_changes_the_run() {
    let mut client = stopped_at("work_cpu", json!({"line": 51}));
    let (locals, registers) = (client.scope("Locals"), client.scope("Registers"));
    client.ask("setVariable", json!({"variablesReference": locals, "name": "next", "value": "19"}));
    client.ask(
        "setVariable",
        json!({"variablesReference": registers, "name": "RETIRED", "value": "100"}),
    );
    client.ask("setExpression", json!({"expression": "MEM[128]", "value": "next + 1"}));
    client.break_at(json!([]));
    assert_eq!(client.go("continue"), "exit 0");
    assert_eq!(client.output, "retired 102\ncollatz steps 20\nchecksum 0x00000000\n");
}

#[test]
fn values_expand_page_and_change_in_their_parts() {
    let mut client = stopped_at("work_cpu", json!({"line": 55, "condition": "at == 17"}));
    let mut parts = |expression: &str, mut arguments: Json| {
        let handle =
            client.ask("evaluate", json!({"expression": expression}))["variablesReference"].take();
        arguments["variablesReference"] = handle;
        client.children(arguments) + "\n"
    };
    let shown = parts("code", json!({}))
        + &parts("code[1]", json!({}))
        + &parts("MEM", json!({"filter": "indexed", "start": 16, "count": 2}));
    expect![[r#"
        [0] = Alu(SUB, 0x1, 0x1, 0x3); [1] = Branch(false, 0x1, 0x0, 0xFFF1); [2] = Halt(())
        0 = false; 1 = 0x1; 2 = 0x0; 3 = 0xFFF1
        [16] = 0x0900FFF4; [17] = 0x00000000
    "#]]
    .assert_eq(&shown);

    let list = client.ask("evaluate", json!({"expression": "code"}))["variablesReference"].take();
    client.ask(
        "setVariable",
        json!({"variablesReference": list, "name": "[0]", "value": "Load(1, 2)"}),
    );
    assert_eq!(client.evaluate("code[0]"), "Load(0x1, 0x2)");
    let caller = client.frames()[3]["id"].take();
    assert_eq!(
        client.ask("evaluate", json!({"expression": "at", "frameId": caller}))["result"],
        "14"
    );
}

#[test]
fn a_hover_has_no_effects_and_a_watch_does_not_assign() {
    let mut client = stopped_at("work_cpu", json!({"line": 43}));
    for (context, expression) in [("hover", "wr(1, 1)"), ("watch", "PC = 1")] {
        let error =
            client.attempt("evaluate", json!({"expression": expression, "context": context}));
        assert!(error.unwrap_err().ends_with("which is not allowed here"));
    }
}

#[test]
fn a_call_leaves_a_pending_exception_alone() {
    let mut client = Client::of_program("exn_nested", json!({}));
    client.ask("setExceptionBreakpoints", json!({"filters": ["throw"]}));
    client.start();
    check(
        &mut client,
        &["layered(4)", "layered(2)", "current_exception"],
        expect![[r#"
        layered(4)  ->  503
        layered(2)  ->  error: uncaught exception High("skips both"), thrown at exn_nested.sail:27.97-27.108
        current_exception  ->  Low(7)
    "#]],
    );
}

#[test]
fn a_call_that_never_ends_is_given_up() {
    let mut client = Client::of_text(ENDLESS, json!({"stopOnEntry": true}));
    client.start();
    assert!(client.evaluate("main()").starts_with("error: the time is up"));
}
