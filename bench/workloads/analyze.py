"""Tokenizes, parses, prints and compares modules of the standard library. Usage: analyze.py train|measure"""
import ast
import collections
import difflib
import io
import pathlib
import pprint
import sys
import tokenize
import zlib

MODULES = {
    "train": ["argparse", "zipfile", "configparser", "pickle"],
    "measure": ["tarfile", "inspect", "typing", "doctest", "mailbox", "pydoc"],
}


def analyze(source: str) -> str:
    words = collections.Counter(token.string for token in tokenize.generate_tokens(io.StringIO(source).readline))
    printed = ast.unparse(ast.parse(source))
    changes = difflib.unified_diff(source.splitlines(), printed.splitlines())
    return pprint.pformat(words.most_common()) + "".join(changes)


for name in MODULES[sys.argv[1]]:
    text = pathlib.Path(ast.__file__).with_name(f"{name}.py").read_text(encoding="utf-8")
    print(name, zlib.crc32(analyze(text).encode()))
