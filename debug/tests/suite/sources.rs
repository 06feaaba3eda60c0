//! Finding the sources of a model that was compiled elsewhere.

use serde_json::{Value as Json, json};

use crate::client::{Client, program_file, text};

const MODEL: &str = r#"jib 1
    val f: (%unit) -> %unit
    fn f(u) { return u at "/home/them/isa/b/util.sail":1:17-1:18; }
    val g: (%unit) -> %unit
    fn g(u) { return u at "/home/them/isa/a/util.sail":1:17-1:18; }
    val main: (%unit) -> %unit
    fn main(u) {
      u = f(u) at "/home/them/isa/top/main.sail":1:12-1:16;
      return u at 1:18-1:19;
    }"#;

/// Before `f(u)` are 12 bytes, in 9 UTF-16 units.
const MAIN: &str = "/*é😀*/  f(u); u";

fn client(options: Json) -> Client {
    let files = [
        ("/build/model.jib", MODEL),
        ("/mine/top/main.sail", MAIN),
        ("/mine/b/util.sail", "function f(u) =  u"),
        ("/else/main.sail", "other"),
    ];
    Client::new(&files.map(|(path, text)| (path, text.as_bytes()))).launched(
        "/build/model.jib",
        "/mine/top/main.sail",
        options,
    )
}

#[test]
fn one_source_that_matches_by_suffix_leads_to_the_others() {
    let mut client = client(json!({}));
    assert_eq!(client.break_at(json!([{"line": 1, "column": 10}]))[0]["column"], 10);
    assert_eq!(client.start(), "breakpoint in main:1:10");
    client.go("stepIn");
    assert_eq!(
        client.frames()[0]["source"],
        json!({"name": "util.sail", "path": "/mine/b/util.sail"})
    );
}

#[test]
fn a_remapping_finds_them_at_once() {
    for (options, path) in [
        (
            json!({"stopOnEntry": true, "sourceMap": {"/home/them/isa": "/mine"}}),
            "/mine/top/main.sail",
        ),
        (json!({"stopOnEntry": true}), "/home/them/isa/top/main.sail"),
        (json!({"stopOnEntry": true, "showJib": true}), "/build/model.jib"),
    ] {
        let mut client = client(options);
        client.start();
        assert_eq!(client.frames()[0]["source"]["path"], path);
    }
}

#[test]
fn a_path_that_fits_no_one_source_is_refused() {
    let mut client = client(json!({"sourceMap": {"/home/them/isa": "/mine"}}));
    for (path, reason) in [
        ("/x/none.sail", r#"the model has no code from a file named "none.sail""#),
        (
            "/x/util.sail",
            "the model has several such files; give more of the path: /home/them/isa/b/util.sail, /home/them/isa/a/util.sail",
        ),
        (
            "/else/main.sail",
            "the model's file of this name is /mine/top/main.sail, which has another text; a source map can name this one",
        ),
    ] {
        client.source = path.to_owned();
        assert_eq!(text(&client.break_at(json!([{"line": 1}]))[0]["message"]), reason);
    }
}

#[test]
fn lines_and_columns_may_count_from_zero() {
    let mut client = client(json!({}));
    client.ask("initialize", json!({"linesStartAt1": false, "columnsStartAt1": false}));
    assert_eq!(client.break_at(json!([{"line": 0, "column": 15}]))[0]["column"], 15);
    assert_eq!(client.start(), "breakpoint in main:0:15");
}

#[test]
fn it_does_not_matter_how_the_files_were_saved() {
    let (jib, sail) = (program_file("work_cpu.ir"), program_file("work_cpu.sail"));
    let transcript = |save: fn(&str) -> Vec<u8>, jib: &[u8]| {
        let files = [("/p/a.ir", jib), ("/p/work_cpu.sail", &save(&sail))];
        let mut client = Client::new(&files).launched("/p/a.ir", "/p/work_cpu.sail", json!({}));
        client.break_at(json!([{"line": 42, "column": 21}]));
        client.start() + &client.variables("Locals")
    };
    let windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n")).into_bytes();
    let latin_1 = |text: &str| [b"// \xE9 ", text.as_bytes()].concat();
    let tabs = |text: &str| text.replace("\n ", "\n\t").into_bytes();
    let clean = transcript(|text| text.into(), jib.as_bytes());
    assert!(
        clean.starts_with("breakpoint in exec:42:22") && clean.ends_with("x = 0x00001000"),
        "{clean}"
    );
    for save in [windows, latin_1, tabs] {
        assert_eq!(transcript(save, &windows(&jib)), clean);
    }
}
