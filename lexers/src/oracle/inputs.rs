//! Inputs that real code hardly has.

use fastrand::Rng;

/// Groups of fragments that interact. An input draws on a few groups, so that they meet often.
const THEMES: &[&[&str]] = &[
    &["/", "*", "\"", "'", "\\", "\n", "\r"],
    &["/*", "*/", "//", "/", "*", "\n", " ", "x"],
    &["\\\n", "\\\r\n", "\\\r", "\\\n\r", "\\ \n", "\\\t ", "\\\\", "/", "*"],
    &[
        "1", "'", "a", "e", "+", ".", "0x", "p", "-", "_", "$", "1'2", "'/'", "\u{e9}", " ", "//",
        "\n",
    ],
    &[
        "R\"(", ")\"", "R\"a(", ")a\"", "R\"ab(", ")ab\"", "R\"", "R", "\"", "(", ")", "u8", "L",
        "u", " ", "/*", "*/",
    ],
    &[
        "R\"0123456789abcdef(",
        ")0123456789abcdef\"",
        "R\"0123456789abcdefg(",
        "R\"\"(",
        ")\"\"",
        "R\"R\"R(",
        ")R\"R\"",
        " ",
    ],
    &[
        "\n#include <",
        "\n # import<",
        "\n#include_next ",
        "#",
        "inc",
        "lude",
        "<",
        ">",
        "\n",
        " ",
        "//",
        "'",
        "\\\n",
    ],
    &["\0", "\u{feff}", "\x0C", "name", " "],
];

/// What most of real code is like. A lexer may take a short way through it.
const CALM: &[&str] = &[
    "name",
    "typename T",
    " ",
    "    ",
    ", ",
    "12",
    "(x)",
    "<",
    ">",
    "*",
    "\n",
    " \\\n",
    "// c",
    "/* c */",
    "\"s\"",
    " \"/*\\n\" ",
    "('/')",
    " '\"'",
    "// it's \\b \"c\"\n",
];

/// About `length` bytes, dense in delimiters, splices, numbers, raw strings and header names, with
/// runs that are long enough to span words and tiles. Half of the inputs have calm stretches too.
pub fn hard_source(rng: &mut Rng, length: usize) -> Vec<u8> {
    let themes = (0..rng.usize(1..=4)).flat_map(|_| THEMES[rng.usize(..THEMES.len())]);
    let fragments: Vec<_> = themes.map(|fragment| fragment.as_bytes()).collect();
    let (run_rarity, splice_rarity) = (rng.u32(8..200), rng.u32(2..100));
    let calm: Vec<_> = CALM.iter().filter(|_| rng.bool()).chain(&CALM[..1]).collect();
    let calm_rarity = if rng.bool() { rng.u32(1..12) } else { u32::MAX };
    let mut source = Vec::new();
    while source.len() < length {
        if rng.u32(..calm_rarity) == 0 {
            (0..rng.usize(..80)).for_each(|_| source.extend(calm[rng.usize(..calm.len())].bytes()));
        }
        let fragment = fragments[rng.usize(..fragments.len())];
        if rng.u32(..run_rarity) == 0 {
            source.extend(fragment.repeat(rng.usize(..=length / 4) / fragment.len()));
        } else if rng.u32(..splice_rarity) == 0 {
            let (head, tail) = fragment.split_at(rng.usize(..=fragment.len()));
            let splices = if rng.u32(..8) == 0 { rng.usize(..=length / 8) } else { 1 };
            source.extend([head, &b"\\\n".repeat(splices), tail].concat());
        } else {
            source.extend(fragment);
        }
    }
    source
}

/// `length` bytes, each drawn evenly from `/ * " ' \`, LF and CR.
pub fn dense_delimiters(rng: &mut Rng, length: usize) -> Vec<u8> {
    (0..length).map(|_| b"/*\"'\\\n\r"[rng.usize(..7)]).collect()
}
