//! The languages that come with Jibe.

use serde_json::json;

use super::Transition::{Pop, Push, Switch};
use super::{Action, Definition, Rule, Transition};

const C_KEYWORDS: &str = "\
    alignas alignof auto bool break case char const constexpr continue default do double else \
    enum extern false float for goto if inline int long nullptr register restrict return short \
    signed sizeof static static_assert struct switch thread_local true typedef typeof \
    typeof_unqual union unsigned void volatile while _Alignas _Alignof _Atomic _BitInt _Bool \
    _Complex _Decimal128 _Decimal32 _Decimal64 _Generic _Imaginary _Noreturn _Static_assert \
    _Thread_local asm";

const CPP_KEYWORDS: &str = "\
    alignas alignof and and_eq asm auto bitand bitor bool break case catch char char16_t \
    char32_t char8_t class co_await co_return co_yield compl concept const const_cast consteval \
    constexpr constinit continue decltype default delete do double dynamic_cast else enum \
    explicit export extern false final float for friend goto if import inline int long module \
    mutable namespace new noexcept not not_eq nullptr operator or or_eq override private \
    protected public register reinterpret_cast requires return short signed sizeof static \
    static_assert static_cast struct switch template this thread_local throw true try typedef \
    typeid typename union unsigned using virtual void volatile wchar_t while xor xor_eq";

const MICROSOFT_KEYWORDS: &str = "\
    _asm _based _cdecl _declspec _fastcall _if_exists _if_not_exists _inline \
    _multiple_inheritance _pascal _single_inheritance _stdcall _virtual_inheritance _w64 \
    __nullptr __abstract __alignof __asm __assume __based __box __builtin_alignof __cdecl \
    __clrcall __declspec __delegate __event __except __fastcall __finally __forceinline __gc \
    __hook __identifier __if_exists __if_not_exists __inline __int128 __int16 __int32 __int64 \
    __int8 __interface __leave __m128 __m128d __m128i __m256 __m256d __m256i __m512 __m512d \
    __m512i __m64 __multiple_inheritance __newslot __nogc __noop __nounwind __novtordisp \
    __pascal __pin __pragma __property __ptr32 __ptr64 __raise __restrict __resume __sealed \
    __single_inheritance __stdcall __super __thiscall __try __try_cast __typeof __unaligned \
    __unhook __uuidof __value __virtual_inheritance __w64 __wchar_t tile_static";

const CUDA_KEYWORDS: &str =
    "__host__ __global__ __device__ __shared__ __noinline__ __forceinline__ __restrict__";

/// A pattern that can fail far from its start doubles the tables, so few of these rules can.
const PATTERNS: [(&str, &str); 11] = [
    ("encoding", "u8|u|U|L"),
    ("escapes", r#"\\(?:[abfnrtv\\"'?]|[0-7]{1,3}|x@hex{1,4}|u@hex{4}|U@hex{8})"#),
    ("hex", r"[\dA-Fa-f]"),
    ("digits", r"\d(?:'?\d)*"),
    ("hexdigits", "@hex(?:'?@hex)*"),
    ("suffix", r"(?:'?\w)*"),
    ("blanks", r"[ \t\v\f]*"),
    ("splice", r"\\@blanks$"),
    ("unspliced", r"(?:[^\\]|(?!@splice)\\)*"),
    ("unclosed", r#"(?:[^"\\]|\\[^])*$"#),
    ("inclusion", r"@blanks#@blanks(?:include_next|include)\b"),
];

impl Definition {
    /// C23.
    pub fn c() -> Self {
        let mut c = c_family("c", ".c");
        c.extensions = owned(".c .i");
        c.add_words("keywords", owned(C_KEYWORDS));
        c
    }

    /// C++20, with the keywords that Compiler Explorer shows.
    pub fn cpp() -> Self {
        let mut cpp = c_family("c++", ".cpp");
        cpp.extensions = owned(".cpp .cc .cp .cxx .c++ .C .ii .cppm .ixx");
        cpp.extensions.extend(owned(".h .hh .hp .hpp .hxx .h++ .inl .ipp .tcc .tpp .txx"));
        cpp.add_words("keywords", [CPP_KEYWORDS, MICROSOFT_KEYWORDS].into_iter().flat_map(owned));

        let opener = r#"@encoding?R"([^ ()\\\t]*)\("#;
        cpp.rules_mut("strings").insert(0, Rule::new(opener, ("string.raw.begin", push("raw.$1"))));
        let end = || Action::from(("string.raw.end", Pop));
        *cpp.rules_mut("raw") = vec![
            Rule::new("[^)]+", "string.raw"),
            Rule::new(r#"\)$S2""#, end()),
            // Monaco cuts `$S2` at a dot, so there only the state's whole name has such a delimiter.
            Rule::new(r#"\)([^ ()\\\t"]*)""#, cases("$S0==raw.$1", end(), "string.raw")),
            Rule::new(r"\)", "string.raw"),
        ];
        cpp
    }

    /// CUDA: C++ and seven keywords.
    pub fn cuda() -> Self {
        let mut cuda = Self::cpp().derive("cuda", ".cu");
        cuda.extensions = owned(".cu .cuh");
        cuda.add_words("keywords", owned(CUDA_KEYWORDS));
        cuda
    }
}

/// What C and C++ share.
fn c_family(id: &str, token_postfix: &str) -> Definition {
    let states = [
        ("root", code()),
        ("leading", leading_comments()),
        ("angledheader", header_name('>')),
        ("quotedheader", header_name('"')),
        ("whitespace", whitespace()),
        ("comment", block_comment("comment")),
        ("doccomment", block_comment("comment.doc")),
        ("linecomment", continued_comment()),
        ("numbers", numbers()),
        ("strings", literals()),
        ("string", [vec![Rule::new("^@unclosed", ("string.invalid", Pop))], quoted('"')].concat()),
        ("character", quoted('\'')),
        ("annotation", attribute()),
    ];
    Definition {
        token_postfix: token_postfix.to_owned(),
        default_token: String::new(),
        patterns: PATTERNS.map(|(name, pattern)| (name.to_owned(), pattern.to_owned())).into(),
        states: states.map(|(name, rules)| (name.to_owned(), rules)).into(),
        configuration: configuration(),
        ..Definition::new(id)
    }
}

fn code() -> Vec<Rule> {
    let word = r"[a-zA-Z_\u0080-\uffff][\w\u0080-\uffff]*";
    let mut rules = directives("^", None);
    rules.extend([
        Rule::new(r"^(?=@blanks/\*)", ("", push("leading"))),
        include("strings"),
        Rule::new(word, cases("@keywords", "keyword.$0", "identifier")),
        include("whitespace"),
        // `[[&`, `[[=`, and `[[]` without a second `]`, are a lambda in a subscript.
        Rule::new(
            r"\[@blanks\[(?![&=]|@blanks\](?!@blanks\]))",
            ("annotation", push("annotation")),
        ),
        Rule::new("<=>|<<=|>>=|<=|>=|->|--", "delimiter"),
        Rule::new(r"[{}()<>\[\]]", "@brackets"),
        include("numbers"),
        Rule::new(r"[=!~?:&|+\-*/^%;,.]", "delimiter"),
    ]);
    rules
}

/// Only comments have come since the start of a line, so a directive may follow.
fn leading_comments() -> Vec<Rule> {
    [directives("", Some(Pop)), vec![include("whitespace"), Rule::new("(?=[^])", ("", Pop))]]
        .concat()
}

fn directives(anchor: &str, then: Option<Transition>) -> Vec<Rule> {
    let last = |class: &str| Action::Token(class.to_owned(), then.clone());
    let header = |state: &str| {
        let enter = if then.is_some() { Switch(state.to_owned()) } else { push(state) };
        let begin = ("keyword.directive.include.begin", enter);
        Action::Groups(vec!["keyword.directive.include".into(), "".into(), begin.into()])
    };
    let rules = [
        ("(@inclusion)(@blanks)(<)(?!$)", header("angledheader")),
        (r#"(@inclusion)(@blanks)(")(?!$)"#, header("quotedheader")),
        ("@inclusion", last("keyword.directive.include")),
        (r"@blanks#@blanks\w+", last("keyword.directive")),
    ];
    rules.map(|(pattern, action)| Rule::Match(format!("{anchor}{pattern}"), action)).into()
}

fn header_name(closer: char) -> Vec<Rule> {
    let class = "string.include.identifier";
    vec![
        Rule::new(&format!("[^{closer}]+"), cases("@eos", (class, Pop), class)),
        Rule::new(&closer.to_string(), ("keyword.directive.include.end", Pop)),
    ]
}

fn whitespace() -> Vec<Rule> {
    vec![
        Rule::new(r"[ \t\v\f]+", ""),
        Rule::new(r"/\*\*(?!/)", ("comment.doc", push("doccomment"))),
        Rule::new(r"/\*", ("comment", push("comment"))),
        Rule::new("//@unspliced", cases("@eos", "comment", ("comment", push("linecomment")))),
    ]
}

fn block_comment(class: &str) -> Vec<Rule> {
    vec![Rule::new(r"\*/", (class, Pop)), Rule::new(r"[^*]+|\*", class)]
}

fn continued_comment() -> Vec<Rule> {
    vec![
        Rule::new("@splice", "comment"),
        Rule::new("@unspliced", cases("@eos", ("comment", Pop), "comment")),
    ]
}

fn numbers() -> Vec<Rule> {
    let rules = [
        (r"0[xX](?:@hexdigits\.?@hexdigits?|\.@hexdigits)[pP][+-]?@digits", "number.float"),
        (r"(?:@digits\.@digits?|\.@digits)(?:[eE][+-]?@digits)?", "number.float"),
        ("@digits[eE](?:[+-]?@digits)?", "number.float"),
        ("0[xX]@hex", "number.hex"),
        ("0'?[0-7]", "number.octal"),
        ("0[bB][01]", "number.binary"),
        (r"\d", "number"),
    ];
    rules.map(|(pattern, class)| Rule::new(&format!("{pattern}@suffix"), class)).into()
}

fn literals() -> Vec<Rule> {
    vec![
        Rule::new(r#"@encoding?"@unclosed"#, "string.invalid"),
        Rule::new(r#"@encoding?""#, ("string", push("string"))),
        Rule::new(r"@encoding?'(?=(?:[^'\\]|\\[^])+')", ("string", push("character"))),
        // A lone quote, as in `#error don't`, hides any comment on the rest of its line.
        Rule::new("''|'(?:[^]*/[/*][^]*)?", "string.invalid"),
    ]
}

fn quoted(quote: char) -> Vec<Rule> {
    vec![
        Rule::new(&format!(r"[^\\{quote}]+"), "string"),
        Rule::new("@escapes", "string.escape"),
        Rule::new(r"\\[^]", "string.escape.invalid"),
        Rule::new(&quote.to_string(), ("string", Pop)),
    ]
}

fn attribute() -> Vec<Rule> {
    vec![
        include("whitespace"),
        include("strings"),
        Rule::new(r"(?:using|alignas)\b", "keyword"),
        Rule::new(r"\d@suffix|\w+", "annotation"),
        Rule::new("[,:]", "delimiter"),
        Rule::new("[()]", "@brackets"),
        Rule::new(r"\]@blanks\]", ("annotation", Pop)),
        // It was no attribute, and must not take the rest of the file.
        Rule::new(";", ("delimiter", Pop)),
    ]
}

fn configuration() -> serde_json::Value {
    let pair = |open, close| json!({ "open": open, "close": close });
    json!({
        "comments": { "lineComment": "//", "blockComment": ["/*", "*/"] },
        "brackets": [["{", "}"], ["[", "]"], ["(", ")"]],
        "autoClosingPairs": [
            pair("{", "}"), pair("[", "]"), pair("(", ")"),
            { "open": "'", "close": "'", "notIn": ["string", "comment"] },
            { "open": "\"", "close": "\"", "notIn": ["string"] },
        ],
        "surroundingPairs":
            [pair("{", "}"), pair("[", "]"), pair("(", ")"), pair("'", "'"), pair("\"", "\"")],
        "folding": {
            "markers": { "start": r"^\s*#pragma\s+region\b", "end": r"^\s*#pragma\s+endregion\b" },
        },
    })
}

fn cases(guard: &str, then: impl Into<Action>, otherwise: impl Into<Action>) -> Action {
    Action::Cases(vec![(guard.to_owned(), then.into()), ("@default".to_owned(), otherwise.into())])
}

fn include(state: &str) -> Rule {
    Rule::Include(state.to_owned())
}

fn push(state: &str) -> Transition {
    Push(state.to_owned())
}

fn owned(words: &str) -> Vec<String> {
    words.split(' ').map(str::to_owned).collect()
}
