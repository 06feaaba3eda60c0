//! `jibe highlight` and `jibe language`.

use expect_test::expect;
use serde_json::json;

use crate::browser::Browser;
use crate::command::{check, folder, jibe, run};

const FILES: &[(&str, &[u8])] = &[
    ("a.cu", b"__host__ x\r\n"),
    ("harm.c", b"//\x1B[2J\xC2\x9B\xFF"),
    ("base.json", br#"{"tokenizer": {"root": [["\\w+", "word"]]}}"#),
    ("child.json", br#"{"extends": "base.json", "tokenizer": {"root": [["x", "ex"]]}}"#),
    ("bad.json", br#"{"tokenizer": {"root": [["a", "x", "@gone"]]}}"#),
];

#[test]
fn tokens_are_listed_in_a_built_in_language_or_a_users() {
    let expected = expect![[r#"
        [
        {"offset":0,"length":8,"class":"keyword.--host--.cu"},
        {"offset":8,"length":1,"class":""},
        {"offset":9,"length":1,"class":"identifier.cu"},
        {"offset":10,"length":2,"class":""}
        ]
        status 0
    "#]];
    check(FILES, "highlight a.cu --format json", expected);

    let folder = folder(FILES);
    let output = |arguments| run(&mut jibe(folder.path(), arguments), b"").0;
    std::fs::write(folder.path().join("mine.json"), output("language child.json")).unwrap();
    let tokens = output("highlight a.cu --lang mine.json --format json");
    assert!(tokens.contains("word.base") && tokens.contains("ex.base"), "{tokens}");
}

#[test]
fn a_terminal_gets_no_control_character_of_the_source() {
    let (text, ..) = run(&mut jibe(folder(FILES).path(), "highlight harm.c --format ansi"), b"");
    assert_eq!(text, "\x1B[90m//\\u{1b}[2J\\u{9b}\u{fffd}\x1B[0m");
}

#[test]
fn a_faulty_or_unknown_language_is_an_error() {
    let expected = expect![[r#"
        error: bad.json: state `root`, rule 1: unknown state `gone`
        status 1
    "#]];
    check(FILES, "highlight a.cu --lang bad.json", expected);
    let expected = expect![[r#"
        error: unknown language `zig`; name c, c++, cuda or a JSON file
        status 1
    "#]];
    check(FILES, "language zig", expected);
}

#[test]
fn the_page_has_line_numbers_and_two_themes_and_text_stays_text() {
    let source = "\nint a; /* </pre><script>alert(1)</script>\n&lt; */ \"<img src=x>\"\n";
    let folder = folder(&[("<b>.c", source.as_bytes())]);
    let (page, ..) = run(&mut jibe(folder.path(), "highlight <b>.c --format html"), b"");
    std::fs::write(folder.path().join("page.html"), page).unwrap();
    let Some(mut browser) = Browser::open(&folder.path().join("page.html")) else { return };

    let seen = browser.evaluate(
        "[document.title, all('pre')[0].textContent, all('script, img, b, link').length,
          all('pre a').map((it) => getComputedStyle(it, '::before').content)]",
    );
    assert_eq!(seen, json!(["<b>.c", source, 0, ["\"1\"", "\"2\"", "\"3\""]]));
    let [light, dark] = ["light", "dark"].map(|scheme| {
        let features = json!([{ "name": "prefers-color-scheme", "value": scheme }]);
        browser.call("Emulation.setEmulatedMedia", json!({ "features": features }));
        browser.evaluate("all('body, .keyword').map((it) => getComputedStyle(it).color)")
    });
    assert!(light[0] != light[1] && light[0] != dark[0] && light[1] != dark[1], "{light} {dark}");
}

#[test]
fn an_extension_names_its_language() {
    let folder = folder(&[]);
    let named = |name| run(&mut jibe(folder.path(), &format!("language {name}")), b"").0;
    assert!(named("cpp").contains(r#""id": "c++""#));
    assert!(named("cu").contains(r#""id": "cuda""#));
}
