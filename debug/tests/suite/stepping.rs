//! Steps, pauses and the stack.

use expect_test::expect;
use serde_json::json;

use crate::client::{Client, ENDLESS, program_file};

#[test]
fn in_and_out_of_a_call_over_many_lines() {
    let mut client = Client::of_program("work_cpu", json!({"stopOnEntry": true}));
    assert_eq!(client.start(), "entry in main:58:3");
    assert_eq!(client.lines("next", 2), "59 61");
    assert_eq!(client.go("stepIn"), "step in place:55:28");
    assert_eq!(client.stack(), ["place:55:28", "main:61:3"]);
    assert!(client.go("stepOut").starts_with("step in main:73:"));
    assert_eq!(client.lines("next", 1), "74");
}

#[test]
fn over_the_cases_of_a_match() {
    let mut client = Client::of_program("work_cpu", json!({}));
    client.break_at(json!([{"line": 39, "hitCondition": "4"}]));
    client.start();
    expect!["40 41 42 43 51 74"].assert_eq(&client.lines("next", 6));
}

#[test]
fn round_a_loop() {
    let mut client = Client::of_program("loops", json!({}));
    client.break_at(json!([{"line": 16}]));
    client.start();
    assert_eq!(client.lines("next", 7), "17 18 19 17 18 19 17");

    let mut client = Client::of_program("exn_nested", json!({}));
    client.break_at(json!([{"line": 33}]));
    client.start();
    assert_eq!(client.lines("next", 3), "34 34 35");
}

#[test]
fn from_a_throw_to_its_handler() {
    let mut client = Client::of_program("exn_nested", json!({}));
    client.ask("setExceptionBreakpoints", json!({"filters": ["throw"]}));
    assert_eq!(client.start(), "exception in layered:19:22");
    assert_eq!(client.variables("Locals"), "k = 0; seen = 1; current_exception = Low(7)");
    assert_eq!(client.lines("next", 1), "24");
}

#[test]
fn a_step_over_stops_at_a_breakpoint_within() {
    let mut client = Client::of_program("work_cpu", json!({}));
    client.break_at(json!([{"line": 61}, {"line": 55}]));
    client.start();
    assert_eq!(client.go("next"), "breakpoint in place:55:28");
}

#[test]
fn the_jib_text_is_a_source() {
    let mut client = Client::of_program("work_cpu", json!({}));
    let heading = 1 + program_file("work_cpu.ir")
        .lines()
        .position(|line| line.starts_with("fn zrd("))
        .unwrap();
    client.source = "/p/work_cpu.ir".to_owned();
    assert_eq!(client.break_at(json!([{"line": heading}]))[0]["line"], heading + 1);
    client.start();
    assert!(client.frames().iter().all(|frame| frame["source"]["path"] == "/p/work_cpu.ir"));
    assert_eq!(client.lines("next", 2), format!("{} {}", heading + 2, heading + 3));
}

/// Every variable is read at every stop, so a slot that is stale or of another type would show.
#[test]
fn stepping_changes_nothing() {
    for name in
        ["exn_nested", "tuples", "mapping_encdec", "union_nested", "register_refs", "early_return"]
    {
        let mut client = Client::of_program(name, json!({"stopOnEntry": true}));
        let mut stop = client.start();
        for _ in 0..150 {
            if stop.starts_with("exit") {
                break;
            }
            let shown = client.variables("Locals") + &client.variables("Temporaries");
            assert!(!shown.contains("<no value>"), "{name}: {stop}: {shown}");
            stop = client.go("stepIn");
        }
        assert_eq!(if stop.starts_with("exit") { stop } else { client.go("continue") }, "exit 0");
        assert_eq!(client.output, program_file(&format!("{name}.expect")), "{name}");
    }
}

#[test]
fn an_endless_loop_can_be_paused_changed_and_left() {
    let mut client = Client::of_text(ENDLESS, json!({}));
    client.ask("configurationDone", json!({}));
    assert_eq!(client.attempt("stackTrace", json!({})).unwrap_err(), "the program is not stopped");
    assert_eq!(client.go("pause"), "pause in main:6:5");
    client.ask("continue", json!({}));
    client.break_at(json!([{"line": 6}]));
    assert_eq!(client.event("stopped")["reason"], "breakpoint");
    client.break_at(json!([]));
    client.ask("continue", json!({}));
    client.disconnect();
}

#[test]
fn an_empty_loop_can_be_paused_and_ends_with_its_client() {
    for is_polite in [true, false] {
        let mut client = Client::of_text(&ENDLESS.replace("count = count + 1;", ""), json!({}));
        client.ask("configurationDone", json!({}));
        assert_eq!(client.go("pause"), "pause in main:4:1");
        client.ask("continue", json!({}));
        if is_polite {
            client.ask("terminate", json!({}));
            client.event("terminated");
        }
        client.vanish();
    }
}

#[test]
fn an_endless_recursion_stops_with_a_stack_that_can_be_paged() {
    let text = "jib 1\nval main: (%unit) -> %unit\nfn main(u) {\n  u = main(u);\n  return u;\n}";
    let mut client = Client::of_text(text, json!({}));
    client.ask("setExceptionBreakpoints", json!({"filters": ["error"]}));
    client.ask("configurationDone", json!({}));
    client.event("stopped");
    let stack = client.ask("stackTrace", json!({"startFrame": 1_000_000, "levels": 20}));
    assert_eq!(
        (&stack["totalFrames"], &stack["stackFrames"][0]["id"]),
        (&json!(1_000_001), &json!(1))
    );
}

#[test]
fn a_function_is_called_after_the_set_up() {
    let options =
        json!({"function": "rd", "args": [3], "set": {"X": "[0x2A; 16]"}, "stopOnEntry": true});
    let mut client = Client::of_program("work_cpu", options);
    assert_eq!(client.start(), "entry in rd:35:36");
    assert_eq!(client.go("stepOut"), "exit 0");
    assert_eq!(client.output, "0x0000002A\n");
}
