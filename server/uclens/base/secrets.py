"""Finds the environment's secrets, and masks secrets in a test's failure, a command's output or an error."""

import os
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from urllib.parse import quote, unquote

CUSTOM_HEADERS = "ANTHROPIC_CUSTOM_HEADERS"
MASK = "***"

_SHORTEST_SECRET = 6
"""The length of the shortest value that counts as a secret.

A shorter one, such as `false` or the `x` that a gateway takes, is found in any text by chance.
"""

# The patterns are compiled when first used, as most commands mask nothing.
_SECRET_VARIABLE = (
    r"(?:PASSWORD|PASSWD|PASSPHRASE|SECRETS?|TOKEN|CREDENTIALS?|CONNECTION_?STRING"
    r"|(?:^|_|API|ACCESS|PRIVATE)KEY|_(?:PASS|PWD|PAT|DSN)|_AUTH$)(?![A-Z])"
)
_ABOUT_A_SECRET = r"_(?:FILE|PATH|DIR|URL|URI|ID|NAME|TYPE|PREFIX|HEADER|TTL|KEY_\d+)$"
"""Matches the end of the name of a variable that only says where a secret is, or what it is like."""

_URL_PASSWORD = r"(://[^\s/:@]{0,200}:)(?!\d{1,5}[/?])([^\s\"']{1,500})(?=@)"
_LABEL = (
    r"(?:password|passwd|(?<![a-z])pwd|secret|token|(?:api|access|account|private|secret)[_-]?key|[?&]sig)"
)
_AFTER_A_LABEL = [
    _URL_PASSWORD,
    rf"""(?i)({_LABEL}(?:\\?["'])? ?[:=] ?b?\\?(["']))(?:(?!\\?\2).){{1,2000}}""",
    rf"""(?i)({_LABEL}=)(?!b?\\?["']|=)[^\s&;,)]+""",
    r"""(?i)((?:authorization|api-key|cookie)["']?: ?b?["']?(?:[a-z]{3,10} )?)[^\s"',]{12,}""",
    r"(\bBearer )[\w.~+/=-]{16,}",
]
"""Patterns for a secret after its label. The first group is kept, and the rest of the match is masked."""
_TOKEN = r"""(?x)(?<![\w-])(?:
        sk-(?:ant|proj|svcacct|admin)-[\w-]{8,} | sk-[A-Za-z0-9]{20,}    # Anthropic, OpenAI
      | [sr]k_(?:live|test)_\w{10,} | whsec_\w{16,}                      # Stripe
      | gh[opsur]_\w{20,} | github_pat_\w{20,} | glpat-[\w-]{16,}        # GitHub, GitLab
      | (?:npm|hf)_[A-Za-z0-9]{30,} | pypi-[\w-]{40,}                    # Registries
      | xox[a-z]-[\w-]{10,} | SG\.[\w-]{16,}\.[\w-]{16,}                 # Slack, SendGrid
      | A[KS]IA[A-Z0-9]{16} | AIza[\w-]{30,} | ya29\.[\w-]{20,}          # AWS, Google
      | eyJ[\w-]{8,}\.[\w-]{8,}(?:\.[\w-]*)?                             # JSON Web Tokens
    )"""
_PRIVATE_KEY = r"(?s)-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----.*?(?:-----END [A-Z ]{0,40}-----|\Z)"


def masked(text: str, keys: Iterable[str] = ()) -> str:
    """Replace `keys`, the environment's secrets, and whatever has the shape of a secret.

    Call it before a text is cut short: half a secret is no longer recognised.
    """
    kept, done = [], 0
    for start, end in sorted(_secret_spans(text, keys)) if text else ():
        if start >= done:
            kept += [text[done:start], MASK]
        done = max(done, end)
    return "".join(kept) + text[done:]


def _secret_spans(text: str, keys: Iterable[str]) -> Iterator[tuple[int, int]]:
    """Yield the start and end of each secret in the text.

    All are looked for in the same, unmasked text, since one secret may be the label or a part of another.
    """
    values = [re.escape(secret) for secret in secret_values(keys) if secret in text]
    for pattern in (*values, _TOKEN, _PRIVATE_KEY):
        yield from (match.span() for match in re.finditer(pattern, text))
    for pattern in _AFTER_A_LABEL:
        yield from ((match.end(1), match.end()) for match in re.finditer(pattern, text))


def secret_values(keys: Iterable[str] = ()) -> tuple[str, ...]:
    """List `keys` and the environment's secrets in each form that they may be printed in."""
    return _secret_values(tuple(keys), tuple(os.environ.items()))


@lru_cache(maxsize=4)  # A report may have thousands of failures.
def _secret_values(keys: tuple[str, ...], environment: tuple[tuple[str, str], ...]) -> tuple[str, ...]:
    forms = set()
    for secret in map(str.strip, [*keys, *header_secrets(), *secrets_among(environment)]):
        if len(secret) >= _SHORTEST_SECRET:
            forms |= {secret, quote(secret, safe="", errors="replace"), unquote(secret), repr(secret)[1:-1]}
    return tuple(forms)


def secrets_among(variables: Iterable[tuple[str, str]]) -> list[str]:
    """List the values of the variables that are named like secrets, and the passwords in any URL."""
    secrets = []
    for name, value in variables:
        if re.search(_SECRET_VARIABLE, name.upper()) and not re.search(_ABOUT_A_SECRET, name.upper()):
            secrets += value.splitlines()
        secrets += [password for _user, password in re.findall(_URL_PASSWORD, value)]
    return secrets


def custom_headers() -> dict[str, str]:
    """Read the headers that the environment adds to its Anthropic requests: `Name: value` on each line."""
    lines = (line.partition(":") for line in os.environ.get(CUSTOM_HEADERS, "").split("\n"))
    return {name.strip(): value.strip() for name, colon, value in lines if colon}


def header_secrets() -> list[str]:
    """List the custom headers' values, each also without a scheme such as `Bearer`."""
    secrets = []
    for value in custom_headers().values():
        secrets += [value, value.rpartition(" ")[2]]
    return secrets
