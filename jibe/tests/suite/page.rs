//! The page of `opt --html`, in a browser.

use std::fmt::Write;
use std::fs;

use jibe::explore::PassPage;
use jibe::ir::{Context, parse};
use serde_json::json;

use crate::browser::Browser;
use crate::command::{folder, jibe, run};

const HOSTILE: &str = r#"jib 1
val `</script><img/src=x/onerror=alert(1)>`: (%bv8) -> %string
fn `</script><img/src=x/onerror=alert(1)>`(`<b>&amp;`) {
  var unused: %bv8 = `<b>&amp;`;
  if `<b>&amp;` == (0x01 + 0x02) { return "<!--<script>alert(2)</script>"; }
  return "{style} {data}";
}"#;

#[test]
fn a_click_highlights_a_name_in_every_version_and_text_stays_text() {
    let (folder, name) =
        (folder(&[("m", HOSTILE.as_bytes())]), "</script><img/src=x/onerror=alert(1)>");
    let passes = "inline-all,inline-all,fold-tree,sweep-tree";
    let arguments = format!("opt m -p {passes} --html page.html --fn {name}");
    assert_eq!(run(&mut jibe(folder.path(), &arguments), b"").2, 0);
    let Some(mut browser) = Browser::open(&folder.path().join("page.html")) else { return };

    let texts = |browser: &mut Browser, selector: &str| {
        browser.evaluate(&format!("all({selector:?}).map((it) => it.textContent.trim())"))
    };
    assert_eq!(texts(&mut browser, "h1"), json!([format!("`{name}`")]));
    assert_eq!(browser.evaluate("[all('img, b').length, all('script').length]"), json!([0, 2]));
    assert_eq!(
        texts(&mut browser, "section:first-child .string"),
        json!(["\"<!--<script>alert(2)</script>\"", "\"{style} {data}\""])
    );
    assert_eq!(
        texts(&mut browser, ".collapsed .strip"),
        json!(["inline-all, inline-all: no change"])
    );
    assert_eq!(texts(&mut browser, ".line.added"), json!(["if `<b>&amp;` == 0x03 {"]));
    assert_eq!(
        texts(&mut browser, ".line.removed"),
        json!(["if `<b>&amp;` == (0x01 + 0x02) {", "var unused: %bv8 = `<b>&amp;`;"])
    );

    let parameter = "all('.name').find((it) => it.textContent.includes('<b>'))";
    let chosen = "all('section').map((it) => it.querySelectorAll('.chosen').length)";
    browser.click(parameter);
    assert_eq!(browser.evaluate(chosen), json!([3, 0, 3, 2]));
    browser.click("all('.collapsed .strip')[0]");
    assert_eq!(browser.evaluate(chosen), json!([3, 3, 3, 2]));
    browser.click(parameter);
    assert_eq!(browser.evaluate(chosen), json!([0, 0, 0, 0]));

    let paper = "getComputedStyle(document.body).backgroundColor";
    assert_eq!(browser.evaluate(paper), "rgb(255, 255, 255)");
    let dark = json!({ "features": [{ "name": "prefers-color-scheme", "value": "dark" }] });
    browser.call("Emulation.setEmulatedMedia", dark);
    assert_eq!(browser.evaluate(paper), "rgb(13, 17, 23)");
}

#[test]
fn a_long_function_draws_only_what_is_in_view_and_its_versions_scroll_together() {
    let mut cx = Context::default();
    let mut version = |skipped: std::ops::Range<u32>| {
        let mut text = "jib 1 val f: () -> %unit fn f() {".to_owned();
        let numbers = (0..7000).filter(|number| !skipped.contains(number));
        numbers.for_each(|number| _ = write!(text, "var v{number}: %bool;"));
        parse(&mut cx, &(text + "return (); }")).unwrap().module
    };
    let [input, first, second] = [0..0, 3000..4000, 3000..5000].map(&mut version);
    let page = PassPage::new(&cx, input, cx.find_ident("f").unwrap());
    page.after_step(&cx, "first", cx[first][1]);
    page.after_step(&cx, "second", cx[second][1]);
    page.after_pass(&cx, "both", second);
    page.after_step(&cx, "third", cx[input][1]);

    let folder = folder(&[]);
    let path = folder.path().join("page.html");
    fs::write(&path, page.html()).unwrap();
    let Some(mut browser) = Browser::open(&path) else { return };
    assert_eq!(
        browser.evaluate("all('h2').map((it) => it.textContent)"),
        json!(["input", "both › first", "both › second", "unfinished pass › third"])
    );
    let top_lines = "all('.code').slice(0, 3).map((code) => {
        const { x, y } = code.getBoundingClientRect();
        return document.elementFromPoint(x + 5, y + 5).textContent.trim();
    })";
    browser.evaluate("all('.code')[0].scrollTop = 18 * 6002");
    assert_eq!(browser.evaluate(top_lines), json!(vec!["var v6000: %bool;"; 3]));
    browser.click("all('.previous')[1]");
    assert_eq!(browser.evaluate(top_lines), json!(vec!["var v2997: %bool;"; 3]));
    assert!(browser.evaluate("all('.line').length").as_u64() < Some(500));
}
