"""The official Gherkin parser, with a shorter way past comments and blank lines."""

from typing import Any

from gherkin.parser import Parser, ParserContext
from gherkin.token import Token

from uclens.formats.text import clean


class _Parser(Parser):
    """Half of a feature's lines lie between a step and the next scenario.

    The grammar passes over them there, but only after it has tried every keyword on each.
    """

    _is_after_a_step = False

    def match_token(self, state: int, token: Token, context: ParserContext) -> int:
        if self._is_after_a_step and not token.eof():
            if token.line.is_empty():
                return state
            if context.token_matcher.match_Comment(token):
                self.ast_builder.build(token)
                return state
        # The parser's own method builds a table of all its states for each line.
        state = int(getattr(self, f"match_token_at_{state}")(token, context))
        self._is_after_a_step = getattr(token, "matched_type", None) == "StepLine"
        return state


def parse(text: str) -> Any:
    """Raises the parser's own errors."""
    return _Parser().parse(clean(text))
