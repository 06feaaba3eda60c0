#!/usr/bin/env python3
"""Compares `jibe mask` and `jibe strip` with clang's raw lexer on real files.

usage: compare_with_clang.py JIBE LANG COUNT FOLDER

It takes COUNT source files, spread evenly over FOLDER. Each must have clang's mask, apart from the
two differences in docs/comment-mask.md, and the same tokens before and after `strip`.
"""
import pathlib
import re
import subprocess
import sys
import tempfile

import clang_mask

SPLICE = re.compile(rb"\\[ \t\f\v]*(?:\r\n|\n\r|\n|\r)")
HEADER_NAME = re.compile(rb"^([ \t]*#[ \t]*(?:include|include_next|import)[ \t]*<)([^>\r\n]*)", re.M)
SUFFIXES = {".c", ".h", ".hh", ".hpp", ".ipp", ".tcc"}
# No header has this, so it tells where one stripped file ends. It is a file of its own.
SEPARATOR = b"\0\1end of file\1\0\n"


def expected_digits(source, lang, found):
    """clang's mask, with Jibe's two deliberate differences applied."""
    plain = clang_mask.digits(clang_mask.mask(source, lang))
    if plain == found:
        return plain
    source = HEADER_NAME.sub(lambda name: name[1] + b"x" * len(name[2]), source)
    return clang_mask.digits(clang_mask.mask(source + b" */", lang))[: len(source)]


def code_tokens(source, lang):
    return [
        (kind, SPLICE.sub(b"", source[start:end]))
        for kind, start, end in clang_mask.tokens(source, lang)
        if kind != clang_mask.COMMENT
    ]


def main(jibe, lang, count, folder):
    paths = sorted(path for path in pathlib.Path(folder).rglob("*") if path.suffix in SUFFIXES and path.is_file())
    if len(paths) < count:
        sys.exit(f"{folder} has {len(paths)} source files, fewer than {count}")
    paths = [paths[index * len(paths) // count] for index in range(count)]

    def run(*arguments):
        return subprocess.run([jibe, *arguments], check=True, stdout=subprocess.PIPE).stdout

    masks = run("mask", "--lang", lang, "--format", "digits", *paths).decode().splitlines()
    with tempfile.NamedTemporaryFile() as separator:
        separator.write(SEPARATOR)
        separator.flush()
        stripped = run("strip", "--lang", lang, *(name for path in paths for name in (path, separator.name)))

    failures = 0
    for path, found, bare in zip(paths, masks, stripped.split(SEPARATOR)[:-1], strict=True):
        source = path.read_bytes()
        if found != expected_digits(source, lang, found):
            failures += 1
            print(f"{path}: the mask differs")
        elif code_tokens(source, lang) != code_tokens(bare, lang):
            failures += 1
            print(f"{path}: strip changed the tokens")
    print(f"{count - failures} of {count} files agree with clang as {lang}")
    sys.exit(failures > 0)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], int(sys.argv[3]), sys.argv[4])
