//! Each kind of breakpoint.

use expect_test::expect;
use serde_json::json;

use crate::client::{Client, ENDLESS, list, program_file, text};

#[test]
fn a_breakpoint_moves_to_the_nearest_statement_or_says_why_not() {
    let mut client = Client::of_program("work_cpu", json!({}));
    let asked = json!([{"line": 60}, {"line": 38}, {"line": 44}, {"line": 42, "column": 21}, {"line": 1}, {"line": 999}]);
    let moved = client.break_at(asked).into_iter().map(|it| {
        format!("{} {} {} {}\n", it["verified"], it["line"], it["column"], it["message"])
    });
    expect![[r#"
        true 61 null null
        true 39 null null
        true 45 null null
        true 42 22 null
        false null null "no function of the model has code at or around line 1"
        false null null "no function of the model has code at or around line 999"
    "#]]
    .assert_eq(&String::from_iter(moved));
    assert_eq!(client.start(), "breakpoint in main:61:3");
    assert_eq!(client.stop["hitBreakpointIds"], json!([1]));
    assert_eq!(client.go("continue"), "breakpoint in exec:39:3");
    assert_eq!(client.go("continue"), "breakpoint in exec:45:5");
}

#[test]
fn one_line_is_armed_in_every_instance() {
    let mut client = Client::of_program("poly_functions", json!({}));
    let source = program_file("poly_functions.sail");
    let line = 1 + source.lines().position(|line| line.starts_with("function choose")).unwrap();
    client.break_at(json!([{"line": line}]));
    let mut stops = vec![client.start()];
    while !stops.last().unwrap().starts_with("exit") {
        stops.push(client.go("continue"));
    }
    stops.dedup();
    expect![[r#"
        breakpoint in choose<O<i>>:5:28
        breakpoint in choose<s>:5:28
        breakpoint in choose<B8>:5:28
        exit 0"#]]
    .assert_eq(&stops.join("\n"));
    assert_eq!(client.output, program_file("poly_functions.expect"));
}

#[test]
fn conditions_and_hit_counts() {
    let peaks = |breakpoint| {
        let mut client = Client::of_program("loops", json!({}));
        client.break_at(json!([breakpoint]));
        let (mut stop, mut steps) = (client.start(), Vec::new());
        while stop != "exit 0" {
            steps.push(client.evaluate("steps"));
            stop = client.go("continue");
        }
        steps.join(" ")
    };
    assert_eq!(peaks(json!({"line": 19, "condition": "n > 7000"})), "66 76");
    assert_eq!(peaks(json!({"line": 19, "condition": "n > 7000", "hitCondition": "2"})), "76");
    assert_eq!(peaks(json!({"line": 19, "hitCondition": "% 50"})), "49 99");
    assert_eq!(peaks(json!({"line": 19, "hitCondition": ">= 110", "condition": ""})), "109 110");
    assert_eq!(peaks(json!({"line": 19, "hitCondition": "<3"})), "0 1");
}

#[test]
fn a_count_survives_a_change_to_another_breakpoint() {
    let mut client = Client::of_program("loops", json!({}));
    let counted = json!({"line": 19, "hitCondition": "5"});
    client.break_at(json!([counted, {"line": 18, "hitCondition": "3"}]));
    assert_eq!(client.start(), "breakpoint in main:18:5");
    assert_eq!(client.break_at(json!([counted]))[0]["id"], 1);
    client.go("continue");
    assert_eq!(client.evaluate("steps"), "4");
}

#[test]
fn a_condition_without_a_value_stops_and_says_so() {
    let mut client = Client::of_program("loops", json!({}));
    let asked = json!([{"line": 19, "condition": "m > 1"}, {"line": 18, "condition": "n >"}, {"line": 18, "hitCondition": "%0"}]);
    let reasons = client.break_at(asked).into_iter().map(|it| format!("{}\n", it["message"]));
    let reasons = String::from_iter(reasons);
    assert_eq!(client.start(), "breakpoint in main:19:5");
    expect![[r#"
        null
        "in the condition: expected a value, and found the end"
        "the hit count \"%0\" is none of `N`, `== N`, `>= N`, `> N`, `<= N`, `< N` and `% N`"
        1 5 9 3 -2 -7 once 11 22 21 33 32 31 
        bound calls 5
        in the condition: nothing here is named "m"
    "#]]
    .assert_eq(&(reasons + &client.output));
}

#[test]
fn a_log_point_prints_in_order_and_does_not_stop() {
    let mut client = Client::of_program("fail_assert", json!({}));
    client.break_at(json!([{"line": 9, "logMessage": "é {n} + {LEVEL} = {n + LEVEL} {no} {", "condition": "n > 3"}]));
    assert_eq!(client.start(), "exit 1");
    expect![[r#"
        level 1
        level 3
        level 6
        é 4 + 6 = 10 <nothing here is named "no"> {
        level 10
        é 5 + 10 = 15 <nothing here is named "no"> {
        level 15
        error: assertion failed: tank overflows
          in `push` at fail_assert.sail:7:34
          in `fill` at fail_assert.sail:13:52
          in `main` at fail_assert.sail:16:7
    "#]]
    .assert_eq(&client.output);
}

#[test]
fn functions_mappings_and_externs() {
    let mut client = Client::of_program("work_cpu", json!({}));
    let asked = json!([{"name": "encdec", "hitCondition": "1"}, {"name": "wr", "condition": "r == 3"}, {"name": "exce"}]);
    let set =
        list(client.ask("setFunctionBreakpoints", json!({"breakpoints": asked})), "breakpoints");
    expect![[r#"the model has no function "exce" with a body or a call; did you mean `exec`?"#]]
        .assert_eq(&text(&set[2]["message"]));
    assert!(client.start().starts_with("function breakpoint in encdec_forwards:"));
    assert_eq!(client.go("continue"), "function breakpoint in wr:36:46");
    assert_eq!(client.variables("Locals"), "r = 0x3; v = 0x00000001");

    let mut client = Client::of_program("fail_assert", json!({}));
    client.ask("setFunctionBreakpoints", json!({"breakpoints": [{"name": "print_int"}]}));
    assert_eq!(client.start(), "function breakpoint in push:10:3");
}

#[test]
fn a_loop_at_the_start_of_a_function_is_no_new_call() {
    let mut client = Client::of_text(ENDLESS, json!({}));
    client.ask("setFunctionBreakpoints", json!({"breakpoints": [{"name": "main"}]}));
    client.break_at(json!([{"line": 6, "hitCondition": "9"}]));
    assert_eq!(client.start(), "function breakpoint in main:6:5");
    assert_eq!(client.go("continue"), "breakpoint in main:6:5");
    assert_eq!(client.evaluate("count"), "8");
}

fn stops_on_writes(program: &str, name: &str, count: usize) -> String {
    let mut client = Client::of_program(program, json!({"stopOnEntry": true}));
    client.start();
    let id = client.ask("dataBreakpointInfo", json!({"name": name}))["dataId"].take();
    client.ask("setDataBreakpoints", json!({"breakpoints": [{"dataId": id}]}));
    (0..count)
        .map(|_| format!("{}: {}\n", client.go("continue"), text(&client.stop["text"])))
        .collect()
}

#[test]
fn writes_to_a_register_directly_through_a_reference_and_in_part() {
    expect![[r#"
        data breakpoint in main:73:8: PC is 0x00000000, and was 0x00000000
        data breakpoint in exec:51:8: PC is 0x00000001, and was 0x00000000
    "#]]
    .assert_eq(&stops_on_writes("work_cpu", "PC", 2));
    expect![[r#"
        data breakpoint in exchange:14:10: B is 0x00000020, and was 0x00000020
        data breakpoint in exchange:15:10: B is 0x00000020, and was 0x00000020
        data breakpoint in main:28:12: B is 0x00000940, and was 0x00000020
    "#]]
    .assert_eq(&stops_on_writes("register_refs", "B", 3));
    expect![[r#"
        data breakpoint in wr:36:63: X[2] is 0x00001000, and was 0x00000000
        data breakpoint in wr:36:63: X[2] is 0x00000800, and was 0x00001000
    "#]]
    .assert_eq(&stops_on_writes("work_cpu", "X[2]", 2));
}

#[test]
fn only_a_register_can_be_watched() {
    let mut client = Client::of_program("work_cpu", json!({}));
    client.break_at(json!([{"line": 40}]));
    client.start();
    let ids = [("Locals", "next"), ("Registers", "PC")].map(|(scope, name)| {
        let arguments = json!({"variablesReference": client.scope(scope), "name": name});
        client.ask("dataBreakpointInfo", arguments)["dataId"].take()
    });
    assert_eq!(ids, [json!(null), json!("PC")]);
}

fn stops_on(filter: &str, program: &str) -> String {
    let mut client = Client::of_program(program, json!({}));
    client.ask("setExceptionBreakpoints", json!({"filters": [filter]}));
    let (mut stop, mut transcript) = (client.start(), String::new());
    while !stop.starts_with("exit") {
        let info = client.ask("exceptionInfo", json!({"threadId": 1}));
        transcript += &format!("{stop}: {}\n", text(&info["description"]));
        stop = client.go("continue");
    }
    assert!(client.output.starts_with(&program_file(&format!("{program}.expect"))));
    transcript + &stop
}

#[test]
fn throws() {
    expect![[r#"
        exception in layered:19:22: Low(7)
        exception in layered:24:37: Mid(7)
        exception in layered:20:22: Mid(8)
        exception in layered:24:62: Mid(8)
        exception in layered:27:44: Low(8)
        exception in layered:21:22: High("skips both")
        exception in layered:24:62: High("skips both")
        exception in layered:27:98: High("skips both")
        exception in dive:8:27: Low(0)
        exception in dive:10:56: Low(1)
        exception in dive:10:56: Low(2)
        exception in dive:8:27: Low(0)
        exception in dive:10:56: Low(1)
        exception in dive:10:56: Low(2)
        exception in dive:10:56: Low(3)
        exception in dive:11:15: Mid(304)
        exit 0"#]]
    .assert_eq(&stops_on("throw", "exn_nested"));
    assert_eq!(stops_on("uncaught", "exn_nested"), "exit 0");
    expect![[r#"
        exception in main:14:80: Overdrawn(50)
        exit 1"#]]
    .assert_eq(&stops_on("uncaught", "fail_uncaught"));
}

#[test]
fn failures() {
    expect![[r#"
        exception in push:8:10: assertion failed: tank overflows
        exit 1"#]]
    .assert_eq(&stops_on("assert", "fail_assert"));
    expect![[r#"
        exception in area:7:3: no pattern matched
        exit 1"#]]
    .assert_eq(&stops_on("match", "fail_match"));
    assert_eq!(stops_on("match", "fail_assert"), "exit 1");
}

#[test]
fn a_throw_in_readable_jib() {
    let text = "jib 1
        union exception {Oops: %i}
        val main: (%unit) -> %unit
        fn main(u) {
          var e: %union exception;
          e = Oops(7);
          try { throw e; }
          @have_exception = false;
          throw e;
        }";
    let mut client = Client::of_text(text, json!({}));
    client.ask("setExceptionBreakpoints", json!({"filters": ["uncaught"]}));
    assert_eq!(client.start(), "exception in main:9:11");
    assert_eq!(client.evaluate("current_exception"), "Oops(7)");
}

#[test]
fn breakpoints_may_come_before_the_launch_and_stop_the_set_up() {
    let files = ["work_cpu.ir", "work_cpu.sail"].map(program_file);
    let mut client =
        Client::new(&[("/p/a.ir", files[0].as_bytes()), ("/p/work_cpu.sail", files[1].as_bytes())]);
    client.source = "/p/work_cpu.sail".to_owned();
    assert_eq!(client.break_at(json!([{"line": 4}]))[0]["reason"], "pending");
    client.ask("configurationDone", json!({}));
    client.ask("launch", json!({"program": "a.ir", "cwd": "/p"}));
    assert_eq!(client.event("breakpoint")["breakpoint"]["verified"], true);
    client.event("stopped");
    assert_eq!(client.stack(), ["LIMIT:4:5"]);
    assert!(client.go("next").starts_with("step in initialize_registers:"));
}

#[test]
fn the_places_of_a_line_are_listed() {
    let mut client = Client::of_program("work_cpu", json!({}));
    let body =
        client.ask("breakpointLocations", json!({"source": {"path": client.source}, "line": 42}));
    let columns =
        Vec::from_iter(list(body, "breakpoints").iter().map(|it| it["column"].to_string()));
    assert_eq!(columns, ["7", "15", "22", "30"]);
}

#[test]
fn a_launch_without_debugging_never_stops() {
    let mut client = Client::of_program("loops", json!({"noDebug": true, "stopOnEntry": true}));
    client.break_at(json!([{"line": 19}]));
    assert_eq!(client.start(), "exit 0");
}

#[test]
fn an_optimised_clone_stops_and_claims_no_name_of_an_inlined_call() {
    let text = r#"jib 1
        val `f@(%i64)`: (%i64) -> %i64
        fn `f@(%i64)`(n) {
          var a: %i64 = n at "a.sail":9:2-9:5 from "a.sail":2:2-2:6;
          return a at "a.sail":3:2-3:6;
        }"#;
    let mut client = Client::of_text(text, json!({"function": "f@(%i64)", "args": [7]}));
    client.ask("setFunctionBreakpoints", json!({"breakpoints": [{"name": "f"}]}));
    assert!(client.start().starts_with("function breakpoint in f@(%i64):"));
    client.go("next");
    assert_eq!(["Locals", "Temporaries"].map(|scope| client.variables(scope)), ["n = 7", "a = 7"]);
}
