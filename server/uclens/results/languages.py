"""How tests are declared in each language: a row of `LANGUAGES`, and a function that reads a syntax node."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from uclens.results.definitions import HOLE

if TYPE_CHECKING:
    from tree_sitter import Node

_LONGEST_TITLE = 1000
_ESCAPE = re.compile(r"\\(?:u\{(\w{1,6})\}|u(\w{4})|x(\w\w)|(.))", re.S)
_FILLED_IN = ("template_substitution", "interpolation", "variable_name", "member_access_expression")


class Declared(NamedTuple):
    """A test, or a class or block that may hold tests."""

    name: str
    """Its name as written. It is empty for a helper, which may be called from within any block."""
    titles: tuple[str, ...]
    body: "Node | None"
    is_test: bool = False
    extras: tuple["Node", ...] = ()
    """Its decorators, annotations or table of cases."""
    bases: tuple[str, ...] | None = None
    """The classes that it inherits from, or None if it is no class."""
    is_method: bool = False
    is_repeated: bool = False
    proves_nothing: bool = False
    runs_scenarios: bool = False


def _text(node: "Node | None") -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def _field(node: "Node", name: str) -> str:
    return _text(node.child_by_field_name(name))


def _children(node: "Node | None", *kinds: str) -> list["Node"]:
    """List a node's children of some kinds, or with no `kinds` all but its comments."""
    children = node.named_children if node else []
    return [own for own in children if (own.type in kinds if kinds else "comment" not in own.type)]


def _unescaped(escape: re.Match[str]) -> str:
    with suppress(ValueError):
        if digits := escape[1] or escape[2] or escape[3]:
            return chr(int(digits, 16))
    return " " if escape[4] in ("n", "r", "t", "\n") else escape[4] or ""


def _pieces(title: "Node") -> Iterator[tuple[str, str]]:
    """Yield each piece of a title as it is written, and as it is reported."""
    ahead = [title]
    while ahead:
        node = ahead.pop()
        if node.type in ("binary_expression", "binary") and _field(node, "operator") in ("+", "."):
            ahead += reversed(_children(node))
        elif "string" not in node.type:
            yield "${" + _text(node) + "}", HOLE
        else:
            for part in _children(node):
                text = _text(part)
                if part.type in _FILLED_IN:
                    yield text, HOLE
                else:
                    is_raw = node.type.startswith(("raw", "verbatim"))
                    yield (text if is_raw else _ESCAPE.sub(_unescaped, text),) * 2


def _title(node: "Node") -> tuple[str, str]:
    """Return a title as it is written, and as it is reported, with a `HOLE` for what is filled in."""
    if node.end_byte - node.start_byte > _LONGEST_TITLE * 4:
        return _text(node)[:_LONGEST_TITLE], HOLE
    pieces = list(_pieces(node))
    written, reported = "".join(own for own, _ in pieces), "".join(own for _, own in pieces)
    # A character that is escaped as two halves is one in the report.
    whole = (
        text.encode("utf-16", "surrogatepass").decode("utf-16", "replace") for text in (written, reported)
    )
    return next(whole), next(whole)


def _last_names(nodes: list["Node"]) -> tuple[str, ...]:
    """Return the names of some classes, without their modules and their arguments."""
    heads = (re.split(r"[<\[(]", _text(node))[0] for node in nodes)
    return tuple(re.split(r"\W", head.strip())[-1] for head in heads)


def _class(node: "Node", body: "Node | None", bases: list["Node"]) -> Declared:
    name = _field(node, "name").rpartition("::")[2]
    return Declared(name, (name,), body, bases=_last_names(bases))


def _helper(body: "Node | None") -> Declared:
    return Declared("", ("", HOLE), body, is_repeated=True)


_EXPECTED_TO_FAIL = re.compile(
    r"@[\w.]*\b(?:expectedFailure|xfail(?:\(\s*(?:\)|(?!condition)\w+\s*=[^=]).*)?)", re.S
)


def _python(node: "Node") -> Declared | None:
    own = node.child_by_field_name("definition") or node
    name, body = _field(own, "name"), own.child_by_field_name("body")
    decorators = tuple(_children(node, "decorator"))
    written = [_text(decorator) for decorator in decorators]
    fails = any(_EXPECTED_TO_FAIL.fullmatch(text) for text in written)
    if own.type == "class_definition":
        bases = _children(own.child_by_field_name("superclasses"), "identifier", "attribute", "subscript")
        return _class(own, body, bases)._replace(proves_nothing=fails, extras=decorators)
    called = {text.partition("(")[0].lstrip("@").rpartition(".")[2] for text in written}
    if not name.startswith("test") or "fixture" in called:
        return _helper(None)
    # The libraries `parameterized` and `ddt` add each row's number to the name.
    titles = (name, f"{name}_{HOLE}") if called & {"expand", "data", "file_data"} else (name,)
    test = Declared(name, titles, body, True, decorators, is_method=True, proves_nothing=fails)
    return test._replace(runs_scenarios="scenario" in called)


_JS_FUNCTIONS = ("arrow_function", "function_expression", "function_declaration", "method_definition")
_JS_TEST = re.compile(r"[xf]?(?:it|test|specify)|[a-z]\w*Test")
_JS_BLOCK = re.compile(r"[xf]?(?:describe|context|suite)")
_JS_TABLES = {"each", "for"}
_JS_UNPROVEN = {"todo", "fail", "fails", "failing"}
_JS_MODIFIERS = _JS_TABLES | _JS_UNPROVEN | {
    "only", "skip", "fixme", "concurrent", "sequential", "serial", "parallel", "shuffle", "skipIf", "runIf",
}  # fmt: skip
_JS_PLACEHOLDER = re.compile(r"%[sdifjoOpc#$%]|\$[\w#]+(?:\.\w+)*")


def _callee(call: "Node") -> tuple[list[str], list["Node"]]:
    """Return the words of a call such as `it.only.each(table)(…)`, and the calls among them."""
    words: list[str] = []
    calls, node = [], call.child_by_field_name("function")
    for _link in range(8):
        if node is None or node.type not in ("member_expression", "call_expression"):
            break
        if node.type == "call_expression":
            calls.append(node)
        else:
            words.insert(0, _field(node, "property"))
        node = node.child_by_field_name("object") or node.child_by_field_name("function")
    return ([_text(node), *words], calls) if node and node.type == "identifier" else ([], [])


def _javascript(node: "Node") -> Declared | None:
    if node.type in _JS_FUNCTIONS:
        return _helper(node.child_by_field_name("body"))
    words, calls = _callee(node)
    arguments = _children(node.child_by_field_name("arguments"))
    if not (words and arguments):
        return None
    function = next((own for own in reversed(arguments) if own.type in _JS_FUNCTIONS), None)
    body = function.child_by_field_name("body") if function else None
    if words[-1] in ("forEach", "map") and body:
        return Declared("", ("",), body, is_repeated=True)
    named = [word for word in words if word not in _JS_MODIFIERS]
    is_block = bool(named and _JS_BLOCK.fullmatch(named[-1]))
    if is_block and body and arguments[0] == function:
        return Declared("", ("",), body)
    if not named or len(named) > 2 or not (is_block or _JS_TEST.fullmatch(named[-1])):
        return None
    # Neither `pattern.test("text")` nor Playwright's `test.skip(isMobile, "why")` declares a test.
    has_a_title = "string" in arguments[0].type
    is_well_known = named in (["it"], ["test"], ["xit"], ["xtest"], ["specify"])
    is_passed_on = len(arguments) > 1 and "string" not in arguments[-1].type
    if arguments[0] == function or not (body or (is_well_known and (has_a_title or is_passed_on))):
        return None
    if named[-1].endswith("Test") and not has_a_title:
        return None
    name, title = _title(arguments[0])
    if has_table := not _JS_TABLES.isdisjoint(words):
        title = _JS_PLACEHOLDER.sub(HOLE, title)
    is_unwritten = not _JS_UNPROVEN.isdisjoint(words)
    body = body or (arguments[-1] if is_passed_on else None)
    return Declared(
        name,
        (title,),
        body,
        not is_block,
        tuple(calls[:1]),
        is_repeated=has_table,
        proves_nothing=is_unwritten,
    )


_ANNOTATED_TEST = re.compile(
    r"\w*(?:Test|Fact|Theory|TestMethod)|Test(?:Case|CaseSource|Factory|Template)|Property"
)
_DISPLAY_NAME = re.compile(
    r'(?:DisplayName\(|TestMethod\(|TestDox\(|\b(?:name|DisplayName|TestName)\s*=)\s*@?(["\'])((?:\\.|[^\\])*?)\1'
)
_ROWS_OF_JUNIT = {
    "ParameterizedTest": f"[{HOLE}]{HOLE}",
    "RepeatedTest": f"repetition {HOLE} of {HOLE}",
    "TestFactory": HOLE,
}


def _method(node: "Node", body: "Node | None", annotations: list["Node"], *, is_test: bool) -> Declared:
    """Read a method, which is a test if `is_test` or if one of its annotations says so."""
    name, kinds = _field(node, "name").strip("`"), _last_names(annotations)
    if not (body and (is_test or any(map(_ANNOTATED_TEST.fullmatch, kinds)))):
        return _helper(None)
    titles = [name, name.replace("_", " ")]
    for kind, annotation in zip(kinds, annotations, strict=True):
        if shown := _DISPLAY_NAME.search(_text(annotation)[:_LONGEST_TITLE]):
            titles.append(re.sub(r"\{\w*\}", HOLE, _ESCAPE.sub(_unescaped, shown[2])))
        elif kind in _ROWS_OF_JUNIT:
            titles.append(_ROWS_OF_JUNIT[kind])
    return Declared(name, tuple(titles), body, True, tuple(annotations), is_method=True)


def _below(node: "Node", *path: str) -> list["Node"]:
    """List the nodes that are reached through children of the kinds in `path`, where `|` parts choices."""
    nodes = [node]
    for kinds in path:
        above, nodes = nodes, []
        for own in above:
            nodes += _children(own, *filter(None, kinds.split("|")))
    return nodes


def _java(node: "Node") -> Declared | None:
    body = node.child_by_field_name("body")
    if node.type != "method_declaration":
        interfaces = _below(node, "super_interfaces|extends_interfaces", "type_list", "")
        return _class(node, body, _below(node, "superclass", "") + interfaces)
    annotations = _below(node, "modifiers", "annotation|marker_annotation")
    # JUnit 3 has no annotations.
    owner = node.parent.parent if node.parent and _field(node, "name").startswith("test") else None
    is_test = bool(owner and "TestCase" in _field(owner, "superclass") and _field(node, "parameters") == "()")
    return _method(node, body, annotations, is_test=is_test)


def _kotlin(node: "Node") -> Declared | None:
    body = next(iter(_children(node, "class_body", "function_body")), None)
    if node.type != "function_declaration":
        return _class(node, body, _below(node, "delegation_specifiers", ""))
    return _method(node, body, _below(node, "modifiers", "annotation"), is_test=False)


def _c_sharp(node: "Node") -> Declared | None:
    body = node.child_by_field_name("body")
    if node.type != "method_declaration":
        return _class(node, body, _below(node, "base_list", ""))
    return _method(node, body, _below(node, "attribute_list", "attribute"), is_test=False)


def _php(node: "Node") -> Declared | None:
    body = node.child_by_field_name("body")
    if node.type == "function_call_expression":
        return _pest(node)
    if node.type != "method_declaration":
        traits = _below(node, "declaration_list", "use_declaration", "name|qualified_name")
        return _class(node, body, traits + _below(node, "base_clause", ""))
    above = node.prev_named_sibling
    is_marked = bool(above and above.type == "comment" and re.search(r"@test\b", _text(above)))
    is_public = all(_text(own) == "public" for own in _children(node, "visibility_modifier"))
    is_test = is_public and (is_marked or _field(node, "name").startswith("test"))
    return _method(
        node, body, _below(node, "attribute_list", "attribute_group", "attribute"), is_test=is_test
    )


def _pest(node: "Node") -> Declared | None:
    word = _field(node, "function")
    arguments = _below(node, "arguments", "argument", "") if word in ("it", "test", "describe") else []
    if len(arguments) < 2:
        return None
    name, title = _title(arguments[0])
    title = {"it": f"it {title}", "describe": f"`{title}` →"}.get(word, title)
    return Declared(name, (title,), arguments[1].child_by_field_name("body"), word != "describe")


def _go(node: "Node") -> Declared | None:
    if node.type != "call_expression":
        name, body = _field(node, "name"), node.child_by_field_name("body")
        if not re.match(r"(?:Test|Fuzz|Example)(?![a-z])", name) or name == "TestMain":
            return _helper(None)
        # A suite's method is reported as a subtest of the function that runs the suite.
        title = f"Test{HOLE}/{name}" if node.type == "method_declaration" else name
        return Declared(name, (title,), body, True, runs_scenarios="godog." in _text(body))
    function, arguments = node.child_by_field_name("function"), _below(node, "argument_list", "")
    if not function or _field(function, "field") != "Run" or len(arguments) != 2:
        return None
    name, title = _title(arguments[0])
    # The subtests that are named by a table are rows of the test around them.
    if title == HOLE:
        return Declared("", (HOLE,), arguments[1].child_by_field_name("body"), is_repeated=True)
    body = arguments[1].child_by_field_name("body")
    return Declared(name, (title,), body, True) if body else None


_RUBY_TEST = re.compile(r"[xf]?(?:it|specify|example|scenario)|test")
_RUBY_BLOCK = re.compile(r"[xf]?(?:describe|context|feature)")


def _ruby(node: "Node") -> Declared | None:
    if node.type in ("class", "module"):
        calls = _below(node, "body_statement", "call")
        bases = _below(node, "superclass", "")
        for call in (call for call in calls if _field(call, "method") == "include"):
            bases += _below(call, "argument_list", "")
        # RSpec leaves a module's name out of its titles.
        return _class(node, node.child_by_field_name("body"), bases)._replace(titles=("", HOLE))
    if node.type == "method":
        name, body = _field(node, "name"), node.child_by_field_name("body")
        return (
            Declared(name, (name,), body, True, is_method=True) if name.startswith("test_") else _helper(body)
        )
    word, body = _field(node, "method"), node.child_by_field_name("block")
    if body is None:
        return None
    if word.startswith("shared_"):
        return _helper(body)
    if not (_RUBY_BLOCK.fullmatch(word) or _RUBY_TEST.fullmatch(word)):
        return Declared("", ("",), body, is_repeated=True) if word.startswith(("each", "times")) else None
    name, title = _ruby_title(_below(node, "argument_list", ""))
    if word == "test":
        return Declared(name, ("test_" + re.sub(r"\s+", "_", title),), body, True, is_method=True)
    is_test = bool(_RUBY_TEST.fullmatch(word))
    return Declared(name or " ".join(_text(body).split())[:_LONGEST_TITLE], (title,), body, is_test)


def _ruby_title(arguments: list["Node"]) -> tuple[str, str]:
    """Read a title that may be a class, or a class and a string. With none, RSpec makes one up."""
    if not arguments:
        return "", HOLE
    if arguments[0].type not in ("constant", "scope_resolution", "simple_symbol"):
        return _title(arguments[0])
    subject = _text(arguments[0]).lstrip(":")
    name, title = _title(arguments[1]) if arguments[1:] and arguments[1].type == "string" else ("", "")
    return f"{subject} {name}".strip(), f"{subject} {title}"


class Language(NamedTuple):
    """What the finder needs to know of one language. The kinds of nodes are parted by spaces."""

    grammar: str
    """The grammar's module and its function."""
    read: Callable[["Node"], Declared | None]
    declarations: str
    """The kinds of nodes that `read` is given."""
    blocks: str
    """The kinds of nodes whose children are statements."""
    subtests: re.Pattern[bytes] | None = None
    """What a test's body must have in order to be searched for subtests."""


_JAVASCRIPT = Language(
    "tree_sitter_javascript.language",
    _javascript,
    " ".join(("call_expression", *_JS_FUNCTIONS)),
    "statement_block",
    re.compile(rb"\b(?:it|test)\s*[(.]"),
)
_TYPESCRIPT = _JAVASCRIPT._replace(grammar="tree_sitter_typescript.language_typescript")
LANGUAGES = {
    "py": Language(
        "tree_sitter_python.language",
        _python,
        "decorated_definition function_definition class_definition",
        "block",
    ),
    **dict.fromkeys(("js", "jsx", "cjs", "mjs"), _JAVASCRIPT),
    **dict.fromkeys(("ts", "cts", "mts"), _TYPESCRIPT),
    "tsx": _JAVASCRIPT._replace(grammar="tree_sitter_typescript.language_tsx"),
    "java": Language(
        "tree_sitter_java.language",
        _java,
        "class_declaration interface_declaration method_declaration",
        "block",
    ),
    "kt": Language(
        "tree_sitter_kotlin.language",
        _kotlin,
        "class_declaration object_declaration function_declaration",
        "block lambda_literal function_body",
    ),
    "cs": Language(
        "tree_sitter_c_sharp.language",
        _c_sharp,
        "class_declaration record_declaration method_declaration",
        "block arrow_expression_clause",
    ),
    "go": Language(
        "tree_sitter_go.language",
        _go,
        "function_declaration method_declaration call_expression",
        "block statement_list",
        re.compile(rb"\.Run\("),
    ),
    "rb": Language(
        "tree_sitter_ruby.language",
        _ruby,
        "class module method call",
        "do_block block body_statement block_body then else do",
    ),
    "php": Language(
        "tree_sitter_php.language_php",
        _php,
        "class_declaration trait_declaration method_declaration function_call_expression",
        "compound_statement",
    ),
}
"""The languages whose tests can be found, by their files' extensions."""
