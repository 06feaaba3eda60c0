//! What a definition can say, and faulty ones.

use jibe::lexers::syntax::{Definition, MAX_DEPTH, Registry};

use super::{check, parse, tokenizer};

fn with_states(states: &str) -> String {
    format!(r#"{{"defaultToken": "", "words": ["if"], "tokenizer": {{{states}}}}}"#)
}

#[test]
fn rules_mean_what_they_do_in_monarch() {
    let cases = [
        (r#""r": [["a|ab", "x"], ["abc", "y"]]"#, "‹x a›bc"),
        (r#""r": [["a*(?:ab|b?c)|a*d", "x"], ["<.*?>", "y"]]"#, "‹x aab›‹y <1>›2>"),
        (r#""r": [["^a", "x"], ["b$", "y"], ["c(?=d(?!e))", "z"]]"#, "‹x a›ab‹z c›dcde‹y b›"),
        (r#""r": [["(?:|a)+b?\\b", "x", "@s"]], "s": [["a", "y"]]"#, "‹x aa› ‹y a›"),
        (r#""r": [["(a)(b*)(c)", ["x", "y", "z"]]]"#, "‹x a›‹z c›‹x a›‹y bb›‹z c›"),
        (
            r#""r": [["\\w+", {"cases": {"@words": {"token": "k.$0", "next": "@s"}, "@eos": "e"}}]], "s": [["i", "x"]]"#,
            "i ‹e a›\n‹k.if if› ‹x i›",
        ),
        (
            r#""r": [["<(\\w+)", "x", "@s.$1"]], "s": [["^$S2$", "x", "@pop"], [".+", "y"]]"#,
            "‹x <ab›\n‹y abc›\n‹x ab›\nab",
        ),
        (
            r#""r": [["a", "x", "@s.b"]], "s": [["$S2", {"token": "$S2", "switchTo": "@s.c"}]]"#,
            "‹x a›c‹b b›b‹c c›",
        ),
        (r#""r": [["\\uD83D\\uDE00", "x"]]"#, "😁😁‹x 😀›"),
        (r#""r": [["(\\w+)", {"cases": {"$1@words": "k"}}]]"#, "i ‹k if›"),
        (r#""r": [["\\d", "@rematch", "@s"]], "s": [["\\d+", "x", "@popall"]]"#, "a‹x 12›"),
    ];
    for (states, expected) in cases {
        check(&tokenizer(&parse(&with_states(states))), expected);
    }
    let folded = r#"{"ignoreCase": true, "w": ["If"], "tokenizer": {"r": [["[a-z]+", {"cases": {"@w": "k"}}]]}}"#;
    check(&tokenizer(&parse(folded)), "‹k iF›‹source  X›");
    let wide =
        r#"{"ignoreCase": true, "tokenizer": {"r": [["[é-\uffff]+", "w"], ["[a-z]+", "a"]]}}"#;
    check(&tokenizer(&parse(wide)), "‹a asK›‹w \u{212a}É›");
}

#[test]
fn json_extends_a_language_and_comes_back_the_same() {
    let child = parse(
        r#"{"extends": "c", "keywords": {"add": ["kernel"], "remove": ["int"]},
            "tokenizer": {"root": [["@@\\w+", "tag"]]}}"#,
    );
    check(&tokenizer(&child), "‹keyword.kernel kernel› ‹identifier int› ‹tag @a›");
    for definition in [child, Definition::cuda()] {
        assert_eq!(parse(&definition.to_json().to_string()), definition);
    }
}

#[test]
fn a_fault_is_named_with_its_state_and_rule() {
    let cases = [
        (r#"["(a", "x"]"#, "bad pattern /(a/: unclosed group"),
        (r#"["a", "x", "@gone"]"#, "unknown state `gone`"),
        (r#"{"include": "@gone"}"#, "unknown state `gone`"),
        (r#"{"include": "@s"}"#, "the state `s` includes itself"),
        (r#"["a", {"cases": {"@gone": "x"}}]"#, "unknown word list `gone`"),
        (r#"["@gone", "x"]"#, "unknown named pattern `gone`"),
        (r#"["a*", "x"]"#, "the rule cannot advance"),
        (r#"["(?=a)", "x", "@push"]"#, "the rule cannot advance"),
        (r#"["a*", {"cases": {"a": {"token": "", "next": "@r"}}}]"#, "the rule cannot advance"),
        (r#"["[\\uD800-\\uDBFF]", "x"]"#, "half of a surrogate pair is not supported"),
        (r#"["(a)b", ["x"]]"#, "the pattern must be 1 groups in a row"),
        (r#"["(?<=a)b", "x"]"#, "look-behind is not supported"),
        (r#"["(a)\\1", "x"]"#, "a back-reference is not supported"),
        (r#"["a", {"token": "x", "nextEmbedded": "c"}]"#, "`nextEmbedded` is not supported"),
        (r#"["((a{999}){999}){999}", "x"]"#, "the definition needs more than"),
        ("[7]", "`regex` must be a string"),
    ];
    for (rule, message) in cases {
        let json = with_states(&format!(r#""r": [["s", "", "@s"]], "s": [["z", ""], {rule}]"#));
        let error = Registry::default().parse("t", &json).and_then(|it| it.compile());
        let error = error.unwrap_err().to_string();
        assert!(error.starts_with(&format!("state `s`, rule 2: {message}")), "{error}");
    }
    let unreached = parse(&with_states(r#""r": [], "s": [["[", ""]]"#)).compile().unwrap_err();
    assert!(unreached.to_string().starts_with("state `s`, rule 1: bad pattern"));
}

#[test]
fn the_stack_stops_at_its_limit_and_a_guarded_loop_ends() {
    let nested = r#""r": [["<", "x", "@s"]], "s": [["<", "x", "@push"], [">", "x", "@pop"]]"#;
    let (open, close) = ("<".repeat(500), ">".repeat(MAX_DEPTH as usize - 1));
    check(&tokenizer(&parse(&with_states(nested))), &format!("‹x {open}{close}›>"));

    let endless = r#""r": [["b", "y"], ["", "", "@pop"]]"#;
    check(&tokenizer(&parse(&with_states(endless))), "a‹y b›");

    // Only the count of empty matches ends this one.
    let guarded = r#""r": [["<(q)", "", "@s.$1"]],
        "s": [["b", "y"], ["()", {"cases": {"$1==$S2": {"token": "", "next": "@pop"}}}]]"#;
    check(&tokenizer(&parse(&with_states(guarded))), "<qa‹y b›");
}

#[test]
fn the_example_closes_a_string_with_its_own_quote() {
    let ini = tokenizer(&parse(include_str!("../../../../examples/ini.json")));
    check(&ini, "‹attribute.name a.b› = ‹string 'it\"s'› ‹keyword on›\n‹comment ; done›");
}
