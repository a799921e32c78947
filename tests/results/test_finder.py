"""The tests that a source file has, their statements, and the tests that a tag is on."""

import pytest

from uclens.results.finder import SourceFile, find_tests


def names(file, text):
    return [" › ".join(test.names) for test in find_tests(file, text)]


def statements(file, text):
    return [statement.text for statement in find_tests(file, text)[0].statements]


PYTHON = '''\
import pytest

@pytest.fixture
def test_client(): ...

def test_twice():
    assert first

class TestLoans:
    # Five at most.
    @pytest.mark.parametrize("n", [6, 7])  # too many
    async def test_refused(self, n):
        """assert documented"""
        # assert commented
        with pytest.raises(Refused):
            borrow(n,  # assert trailing
                   card)
        for loan in loans:
            if loan.late:
                assert loan.fine == 2
            else:
                "assert quoted"
        def test_inner(): ...

def test_twice():
    assert second
'''


def test_a_python_test_has_its_lines_and_its_innermost_statements():
    refused, twice = find_tests("tests/test_a.py", PYTHON)
    assert refused.key == "tests/test_a.py › TestLoans › test_refused"
    assert (refused.first, refused.line, refused.last) == (9, 11, 22)
    assert [(line, " ".join(text.split())) for line, text in refused.statements][:6] == [
        (10, '@pytest.mark.parametrize("n", [6, 7])'),
        (14, "with pytest.raises(Refused):"),
        (15, "borrow(n, card)"),
        (17, "for loan in loans:"),
        (18, "if loan.late:"),
        (19, "assert loan.fine == 2"),
    ]
    assert not any("quoted" in text for _line, text in refused.statements)
    assert [text for _line, text in twice.statements] == ["assert second"]


@pytest.mark.parametrize("file", ["a.test.js", "a.test.ts", "a.test.tsx"])
def test_a_scripts_statements_leave_out_comments_and_subtests(file):
    text = """it.each([[1, 2]])('adds %i', async (t) => {
      // expect(commented).toBe(1);
      await withDb(async (db) => {
        expect(db.size /* expect(inner) */).toBe(2);
      });
      expect(() => { borrow(6); }).toThrow('five');
      await t.test('inner', () => { expect(sub).toBe(3); });
    });"""
    assert statements(file, text) == [
        "it.each([[1, 2]])",
        "await withDb(async (db) =>",
        "expect(db.size ).toBe(2);",
        "expect(() => { borrow(6); }).toThrow('five');",
        "borrow(6);",
    ]
    assert names(file, text) == ["adds %i", "adds %i › inner"]
    assert statements(file, "it('adds', () => expect(sum).toBe(3))") == ["expect(sum).toBe(3)"]


@pytest.mark.parametrize(
    ("file", "text", "found", "said"),
    [
        (
            "A.java",
            "class A { void help() {} @Nested class B { @Test void adds() {"
            "\n// no();\nif (a) { yes(); } } } }",
            ["A › B › adds"],
            ["@Test", "if (a)", "yes();"],
        ),
        (
            "A.kt",
            "class A {\n @Test\n fun `adds one`() = runTest {\n// no()\n yes()\n }\n}",
            ["A › adds one"],
            ["@Test", "runTest", "yes()"],
        ),
        (
            "A.cs",
            "class A { void Help() {} [Fact] void Adds() => Yes(/* no */); }",
            ["A › Adds"],
            ["Fact", "Yes()"],
        ),
        (
            "a_test.go",
            "package a\nfunc TestA(t *T) {\n// no()\nyes()\n"
            't.Run("b", func(t *T) { sub() })\n}\nfunc Testing() {}',
            ["TestA", "TestA › b"],
            ["yes()"],
        ),
        (
            "a_spec.rb",
            "describe Cart do\n it 'adds' do\n # no\n expect { add }.to raise_error\n end\nend",
            ["Cart › adds"],
            ["expect { add }.to raise_error", "add"],
        ),
        ("a_spec.rb", "it 'adds' do\n # no\nend", ["adds"], []),
        (
            "ATest.php",
            "<?php class A { private function testNot() {} "
            "/** @test */ function adds() { # no();\nyes(); } }",
            ["A › adds"],
            ["yes();"],
        ),
    ],
)
def test_other_languages(file, text, found, said):
    assert (names(file, text), statements(file, text)) == (found, said)


def test_what_only_looks_like_a_test_is_none():
    text = "/a/.test('a'); re.test('b'); test.skip(isMobile, 'why'); test.step('c', () => {}); test.use({});"
    assert names("a.js", text + "test.skip(({ a }) => a, 'why'); // it('d', () => {})") == []
    assert names("a.dart", "test('a', () {});") == []


@pytest.mark.parametrize(
    ("file", "text", "proves_nothing"),
    [
        ("a.js", "it.todo('a')", True),
        ("a.js", "test.concurrent.failing('a', () => {})", True),
        ("a.js", "describe.todo('a', () => { it('b', () => {}) })", True),
        ("a.js", "it('a', check)", False),
        ("a.py", "@pytest.mark.xfail(reason='a')\ndef test_a(): ...", True),
        ("a.py", "@pytest.mark.xfail\nclass TestA:\n  def test_a(self): ...", True),
        ("a.py", "@pytest.mark.xfail(os.name == 'nt', reason='a')\ndef test_a(): ...", False),
    ],
)
def test_an_unwritten_test_or_an_expected_failure_proves_nothing(file, text, proves_nothing):
    assert [test.proves_nothing for test in find_tests(file, text)] == [proves_nothing]


def test_line_ends_a_byte_order_mark_and_accents_change_nothing():
    text = "\ufeffdescribe('mượn sa\u0301ch', () => {\r\n"
    text += "  it('từ \\u0063hối', () => {\r\n    đúng();\r\n  });\r\n});"
    (test,) = find_tests("a.ts", text)
    assert (test.key, test.line, test.statements) == ("a.ts › mượn sách › từ chối", 1, ((2, "đúng();"),))


@pytest.mark.parametrize(
    "text",
    [
        "describe('a', () => {" * 20_000 + "it('b', () => {})" + "})" * 20_000,
        "it('a', () => {" + "expect(() => {" * 20_000 + "})" * 20_001,
        "it(`" + "${a}b" * 100_000 + "`, () => {})",
        "it(" + "'a' + " * 100_000 + "'b', () => {})",
        "it" + ".each()" * 20_000 + "('a', () => {})",
        "// a\n" * 50_000 + "it('\\ud800 \\u{ffffff} \ud800\0', () => {})",
        "(" * 500_000,
    ],
    ids=range(7),
)
def test_absurd_text_has_a_limit(text):
    for test in find_tests("a.js", text):
        assert len(test.key.encode()) < 10_000
        assert sum(len(own.text) for own in test.statements) < 4 * len(text)


@pytest.mark.parametrize(
    ("file", "text", "tagged"),
    [
        ("a.js", "// TAG\n\n/* more */\nit('a', () => {});\nit('b', () => {});", ["a"]),
        ("a.js", "it('a', () => {}); // TAG\nit('b', () => {});", ["a"]),
        ("a.js", "it('a', () => {\n  // TAG\n  check();\n});\nit('b', () => {});", ["a"]),
        ("a.js", "it('a', () => {\n  check();\n  // TAG\n});\nit('b', () => {});", ["a"]),
        (
            "a.js",
            "/**\n * TAG\n */\ndescribe('d', () => { it('a', f); it('b', f) });\nit('c', f)",
            ["a", "b"],
        ),
        ("a.js", "// TAG\nfor (const n of [1]) it(`a ${n}`, f);\nit('b', f)", ["a ${n}"]),
        ("a.js", "// TAG\nimport a from 'a';\nit('a', f)", []),
        ("a.js", "const note = 'TAG';\nit('a', f)", []),
        ("a.py", "class A:\n  # TAG\n  def test_a(s): ...\n  def test_b(s): ...", ["test_a"]),
        ("a.py", "def test_a():\n  a()\n\n# TAG\n@slow\ndef test_b(): ...", ["test_b"]),
        ("a.py", "@slow\n# TAG\ndef test_a(): ...\ndef test_b(): ...", ["test_a"]),
        ("a.py", '@slow\nclass A:\n  """TAG"""\n  def test_a(s): ...\ndef test_b(): ...', ["test_a"]),
        ("a.py", 'def test_a():\n  """Adds.\n\n  TAG\n  """\ndef test_b(): ...', ["test_a"]),
        ("a.py", '"""TAG"""\ndef test_a(): ...', []),
        ("A.java", "class A {\n@Test\n// TAG\nvoid a() {}\n@Test void b() {} }", ["a"]),
        ("A.kt", "// TAG\nclass A {\n@Test\nfun a() {}\n}", ["a"]),
        ("A.cs", "class A {\n/// TAG\n[Fact]\nvoid a() {}\n[Fact] void b() {} }", ["a"]),
        ("a.rb", "describe A do\n  # TAG\n  it('a') { x }\n  it('b') { x }\nend", ["a"]),
        (
            "a.go",
            'package a\nfunc TestA(t *T) {\n// TAG\nt.Run("a", func() {})\nt.Run("b", func() {})\n}',
            ["a"],
        ),
        ("a.js", "// TAG\n// it('a', () => {});\nit('b', () => {});", []),
        ("a.js", "/*\n// TAG\nit('a', () => {});\n*/\nit('b', () => {});", []),
        ("a.js", "// TAG\n// it should refuse (a sixth)\nit('b', () => {});", ["b"]),
        ("A.java", "class A {\n// TAG\n// @Test void a() {}\n@Test void b() {}\n}", []),
    ],
)
def test_a_tag_belongs_to_the_tests_in_what_it_sits_on(file, text, tagged):
    line = text[: text.index("TAG")].count("\n")
    tests, _classes = SourceFile(file, text.replace("TAG", "@trace.verifies=T-UC1-SC1")).tagged_at(line)
    assert [test.names[-1] for test in tests] == tagged
