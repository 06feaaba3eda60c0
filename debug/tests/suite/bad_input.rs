//! Each bad message gets an error, and the adapter goes on.

use expect_test::expect;
use serde_json::json;

use crate::client::{Client, ENDLESS};

#[test]
fn malformed_messages() {
    let (mut client, mut errors) = (Client::new(&[]), String::new());
    let mut answered = |client: &mut Client| {
        errors += &(client.response().unwrap_err() + "\n");
        client.ask("threads", json!({}));
    };
    let too_long = format!("Content-Length: 99999999999\r\n\r\n{}", "x".repeat(5000));
    for bytes in [
        "hello\r\n\r\n",
        "Content-Length: -1\r\n\r\n{}",
        "Content-Length: 3\r\n\r\n{\"seq\": 1}",
        &too_long,
    ] {
        client.write(bytes.as_bytes());
        answered(&mut client);
    }
    let deep = "[".repeat(100_000);
    for body in [
        "",
        "[]",
        r#"{"seq": 1, "type": "event", "command": "threads"}"#,
        r#"{"type": "request", "seq": 2}"#,
        &deep,
    ] {
        client.write_message(body);
        answered(&mut client);
    }
    expect![[r#"
        the header has no `Content-Length`
        the `Content-Length` "-1" is no number of bytes
        the message is not JSON: EOF while parsing a string at line 1 column 3
        a message has at most 4194304 bytes, and this one has 99999999999
        the message is not JSON: EOF while parsing a value at line 1 column 0
        the message is no request: it needs the `type` "request", a `seq` and a `command`
        the message is no request: it needs the `type` "request", a `seq` and a `command`
        the message is no request: it needs the `type` "request", a `seq` and a `command`
        the message is not JSON: recursion limit exceeded at line 1 column 128
    "#]]
    .assert_eq(&errors);
    client.disconnect();
}

#[test]
fn bad_requests() {
    let files = [
        ("/p/a.jib", ENDLESS),
        ("/p/typo.jib", "jib 1\nfn 7"),
        ("/p/wrong.jib", "jib 1\nfn f() { x = 1; }"),
    ];
    let (mut client, mut errors) =
        (Client::new(&files.map(|(path, text)| (path, text.as_bytes()))), String::new());
    let mut refused = |client: &mut Client, requests: &[(&str, serde_json::Value)]| {
        for (command, arguments) in requests {
            errors += &format!(
                "{command}: {}\n",
                client.attempt(command, arguments.clone()).unwrap_err()
            );
        }
    };
    let before_launch = [
        ("dance", json!({})),
        ("next", json!({})),
        ("launch", json!({})),
        ("launch", json!(7)),
        ("launch", json!({"program": "/p/none.ir"})),
        ("launch", json!({"program": "/p/typo.jib"})),
        ("launch", json!({"program": "/p/wrong.jib"})),
        ("launch", json!({"program": "/p/a.jib", "function": "mian"})),
        ("launch", json!({"program": "/p/a.jib", "args": [1, 2]})),
        ("launch", json!({"program": "/p/a.jib", "elf": "/p/a.jib"})),
        ("launch", json!({"program": "/p/a.jib", "elf": "a", "function": "main"})),
        ("setBreakpoints", json!({"source": {}})),
        ("setBreakpoints", json!({"source": {"path": "a"}, "lines": vec![1; 10_001]})),
        ("setBreakpoints", json!({"source": {"path": "a"}, "breakpoints": [{"line": -1}]})),
    ];
    refused(&mut client, &before_launch);
    client.ask("launch", json!({"program": "/p/a.jib", "stopOnEntry": true}));
    client.start();
    let stale = client.scope("Locals");
    client.go("next");
    let while_stopped = [
        ("launch", json!({"program": "/p/a.jib"})),
        ("scopes", json!({"frameId": 0})),
        ("variables", json!({"variablesReference": stale})),
        (
            "setVariable",
            json!({"variablesReference": client.scope("Registers"), "name": "count", "value": "0.5"}),
        ),
        (
            "setVariable",
            json!({"variablesReference": client.scope("Registers"), "name": "PC", "value": "1"}),
        ),
        ("evaluate", json!({"expression": "(".repeat(100_000)})),
        ("exceptionInfo", json!({})),
        ("source", json!({"source": {"path": "/p/none.sail"}, "sourceReference": 0})),
    ];
    refused(&mut client, &while_stopped);
    expect![[r#"
        dance: the request "dance" is not supported
        next: no program has been launched
        launch: bad arguments: missing field `program`
        launch: bad arguments: invalid type: integer `7`, expected struct Launch
        launch: /p/none.ir: entity not found
        launch: /p/typo.jib:2:4: expected a name, found `7`
        launch: /p/wrong.jib: in `f`: the function has no `val`
        launch: there is no function "mian"; did you mean `main`?
        note: isla-sail drops what `main` does not reach, unless it is given `--isla-preserve NAME`
        launch: "main" takes 1 arguments, and was given 2
        launch: /p/a.jib: this is not an ELF file
        launch: a launch has a `function` or an `elf`, and not both
        setBreakpoints: there is no `path` in the source
        setBreakpoints: a request has at most 10000 breakpoints
        setBreakpoints: bad arguments: invalid value: integer `-1`, expected u32
        launch: a program has been launched already
        scopes: there is no frame 0
        variables: there is no `variablesReference` 1 at this stop
        setVariable: "0.5" is no %i
        setVariable: there is no variable "PC" here
        evaluate: an expression has at most 200 words and symbols, in 65536 bytes
        exceptionInfo: the program did not stop at an exception or a failure
        source: the source was not found; say where it is with `sourceMap`, or use `showJib`
    "#]]
    .assert_eq(&errors);
    client.disconnect();
}

#[test]
fn a_set_up_that_fails_ends_the_run() {
    let mut client = Client::of_text(ENDLESS, json!({"set": {"cuont": 1}}));
    assert_eq!(client.start(), "exit 1");
    expect![[r#"
        error: there is no register, `let` or field "cuont"; did you mean `count`?
    "#]]
    .assert_eq(&client.output);
    assert_eq!(client.break_at(json!([{"line": 6}]))[0]["message"], "the program has ended");
    client.disconnect();
}

#[test]
fn a_null_is_an_argument_left_out_and_uris_are_refused() {
    let mut client = Client::of_program("loops", json!({"args": null, "stopOnEntry": null}));
    let refusal = client.attempt("initialize", json!({"pathFormat": "uri"})).unwrap_err();
    assert_eq!(refusal, r#"the `pathFormat` must be "path""#);
    assert_eq!(client.start(), "exit 0");
}
