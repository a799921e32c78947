"""Which tests in the source an outcome counts for, and what a tagged test that no report names does."""

import pytest

from tests.results.idioms import Marked
from tests.results.loans import UC, case, junit, recorded
from tests.support.library import write
from uclens.results import sources


def report(*cases):
    return f"<testsuite>{''.join(cases)}</testsuite>".encode()


def keys(root, files, *cases, services=()):
    """The outcome and the keys of each case, in a project with no tag."""
    for name, text in files.items():
        write(root / name, text)
    placed, _targets = Marked(root).placed(report(*cases), services)
    return [(test.outcome, *test.sources) for test in placed.others]


def jest(name, result="pass"):
    return case(name, result, group=name)


TWINS = {"test/a.js": "it('lends', f)", "test/b.js": "it('lends', f)"}
BOTH = ("test/a.js › lends", "test/b.js › lends")


@pytest.mark.parametrize(
    ("results", "expected"),
    [
        (["pass"], [("pass",)]),
        (["pass", "pass"], [("pass", *BOTH)] * 2),
        (["pass", "fail"], [("pass",), ("fail", *BOTH)]),
        (["pass", "skip"], [("pass",), ("not_run", *BOTH)]),
    ],
)
def test_a_pass_counts_for_namesakes_only_if_each_has_passed(root, results, expected):
    assert keys(root, TWINS, *(jest("lends", result) for result in results)) == expected


def test_the_rows_of_one_namesake_are_not_passes_of_both(root):
    files = TWINS | {"test/a.js": "it.each([1, 2])('lends', f)"}
    assert keys(root, files, jest("lends"), jest("lends")) == [("pass",)] * 2


def test_tests_with_no_title_pass_once_there_is_a_pass_for_each(root):
    files = {"a_spec.rb": "describe Cart do\n it { a }\n it { b }\nend"}
    first, second = (case(f"Cart is {word}", group="a_spec.rb") for word in ("empty", "open"))
    assert keys(root, files, first) == [("pass",)]
    assert len(keys(root, files, first, second)[0]) == 3


def test_a_literal_title_beats_a_template_unless_both_may_have_given_the_name(root):
    files = {"test/a.js": "it('loan 6', f); it.each([6, 7])('loan %i', f); it(name, f)"}
    literal, template = "test/a.js › loan 6", "test/a.js › loan %i"
    assert keys(root, files, jest("loan 6", "fail"), jest("loan 7"), jest("other")) == [
        ("fail", literal),
        ("pass", template),
        ("pass",),
    ]
    assert keys(root, files, jest("loan 6"), jest("loan 6", "fail"))[1] == ("fail", literal, template)


def test_a_failed_row_counts_for_its_template_whatever_its_value(root):
    files = {"a.js": "it.each(rows)('loan %s ends', f); describe('b', () => it('loan 6 ends', f))"}
    rows = (case(f"loan {value} ends", "fail", "a.js") for value in ("6", "a > b\n", "x" * 9000, ""))
    assert [found[1] for found in keys(root, files, *rows)] == ["a.js › loan %s ends"] * 4


def test_gradles_numbered_rows_pass_only_if_each_method_has_a_first_row(root):
    files = {
        "ATest.java": "class ATest { @ParameterizedTest void a(int n){} @ParameterizedTest void b(int n){} }"
    }
    first, second, other = (case(name, group="ATest") for name in ("[1] 6", "[2] 7", "[1] 9"))
    assert keys(root, files, first, second) == [("pass",)] * 2
    assert [len(found) for found in keys(root, files, first, second, other)] == [3] * 3


def test_the_rest_of_a_report_or_the_service_tells_which_package_ran(root):
    files = {f"{name}/tests/test_a.py": "def test_up(): ..." for name in ("api", "web")}
    files["web/tests/test_b.py"] = "def test_page(): ..."
    up, page = case("test_up", group="tests.test_a"), case("test_page", group="tests.test_b")
    assert keys(root, files, up) == [("pass",)]
    assert keys(root, files, up, page)[0] == ("pass", "web/tests/test_a.py › test_up")
    assert keys(root, files, up, services=["api"]) == [("pass", "api/tests/test_a.py › test_up")]


@pytest.mark.parametrize(
    ("file", "text", "group", "name"),
    [
        ("test/a.test.ts", "it('a', f)", "C:\\ci\\dist\\test\\a.test.js", "a"),
        ("tests/features/test_a.py", "def test_a(): ...", "tests.features.test_a", "test_a[x.feature]"),
        ("tests/test_a.py", "class A:\n  def test_a(s): ...", "", "tests.test_a"),
        ("tests/test_a.py", "class A:\n  def test_a(s): ...", "tests.test_a.A", "setUpClass"),
        ("tests/test_a.py", "class A:\n  def test_a(s): ...", "tests/test_a.py", "A::test_a"),
        ("test/ATest.java", "class ATest { @Test void a() {} }", "b.ATest", "initializationError"),
        ("a/a_test.go", "package a\nfunc TestA() {}", "x.test/a", "[build failed]"),
        ("a/a_test.go", "package a\nfunc TestS() {}\nfunc (s *S) TestA() {}", "x.test/a", "TestS/TestA"),
        ("test/a_test.rb", "class ATest\n test 'a b' do\n end\nend", "ATest", "test_a_b"),
        ("tests/ATest.php", "<?php it('adds', fn () => 1);", "tests/ATest.php::it adds", "it adds"),
    ],
)
def test_other_forms_of_names(root, file, text, group, name):
    ((_outcome, key),) = keys(root, {file: text}, case(name, "fail", group))
    assert key.startswith(file) and not key.endswith("TestS")


@pytest.mark.parametrize(
    ("group", "name"), [("cart.js adds", "cart.js adds"), ("cart.js", "adds"), ("test", "adds")]
)
def test_a_block_may_be_named_after_a_file(root, group, name):
    write(root / "src/cart.js", "")
    write(root / "test/a.js", "describe('cart.js', () => {\n// WANT pass\nit('adds', f) })")
    ran = f'<testsuite name="cart.js">{case(name, group=group)}</testsuite>'
    assert Marked(root).outcomes(ran.encode()) == {"test/a.js:2": "pass"}


def test_only_the_files_that_a_report_points_to_are_parsed(root, monkeypatch):
    parsed, real = [], sources.SourceFile
    monkeypatch.setattr(sources, "SourceFile", lambda file, text: parsed.append(file) or real(file, text))
    files = {f"test/{name}.js": f"it('{name}s', f)" for name in ("lend", "renew", "fine")}
    files["tests/test_steps.py"] = "scenarios('a.feature')"
    gherkin = case("A book is lent", group="Loans"), case("test_a_book_is_lent", group="tests.test_steps")
    keys(root, files, *gherkin, jest("renews"), case("fines", group="test/fine.js"))
    assert sorted(parsed) == ["test/fine.js", "test/renew.js"]


def test_a_failure_that_node_only_counts_is_kept(root):
    counted = case("lends", group="test"), "<!-- fail 1 -->"
    assert [outcome for outcome, *_keys in keys(root, TWINS, *counted)] == ["pass", "fail"]


def test_a_pass_in_doubt_names_the_tagged_test(root):
    write(root / "test/a.js", "// WANT not_run\nit('lends', f)")
    write(root / "test/b.js", "it('lends', f)")
    placed, targets = Marked(root).placed(report(jest("lends")))
    (absent,) = placed.tests[targets["test/a.js:1"]]
    assert absent.outcome == "not_run" and "“test/a.js › lends” from another" in absent.message


def tagged(app, *names):
    for name in names:
        write(app.root / f"test/{name}.js", f"// @trace.verifies={UC}-SC1\nit('{name}s', f);\n")


def test_a_tagged_test_that_no_report_names_holds_its_scenario_until_one_does(app, uclens):
    tagged(app, "lend", "renew")
    assert recorded(uclens("results", junit(jest("lends")), "--json")) == {"SC1": "not_run"}
    assert app.verdict == "not-run"
    uclens("results", junit(jest("renews"), name="second.xml"))
    assert app.verdict == "passing"


def test_a_file_that_loads_on_a_second_try_ends_its_failure(app, uclens):
    tagged(app, "lend")
    uclens("results", junit(case("test/lend.js", "fail", "Test suite failed to run")))
    assert app.verdict == "failing"
    uclens("results", junit(jest("lends"), name="second.xml"), "--rerun")
    assert app.verdict == "passing"


@pytest.mark.parametrize(
    ("file", "text", "verdict"),
    [
        ("tests/test_a.py", "# TAG\n@given('a reader')\ndef reader(): ...", "passing"),
        ("tests/test_a.py", "# TAG\n@scenario('a.feature', 'A')\ndef test_a(): ...", "passing"),
        ("test/steps.js", "// TAG\nGiven('a reader', () => {});", "passing"),
        ("tests/a.rs", '// TAG\n#[given("a reader")]\nfn reader() {}', "passing"),
        ("tests/a.rs", "// TAG\n#[test]\nfn lends() {}", "not-run"),
        ("tests/test_a.py", "# TAG\ndef test_a(): ...\ndef test_a(): ...", "not-run"),
    ],
)
def test_only_a_tag_on_a_plain_test_waits_for_a_result(app, file, text, verdict):
    write(app.root / file, text.replace("TAG", f"@trace.verifies={UC}-SC1"))
    app.run(others=[case("test_a", group="tests.test_a")] if text.count("def test_a") > 1 else [])
    assert app.verdict == verdict
