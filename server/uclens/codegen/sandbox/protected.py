"""The names of files that an agent may not see, or may see but not change. Letter case never matters."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from uclens.project.index import ledger_identity

_SECRET = (
    ".git", ".env*", "*.key", "*.pem", "*.p12", "*.pfx", "*.jks", "*.keystore", "application-prod*",
    "appsettings.production.json", "id_rsa*", "id_ecdsa*", "id_ed25519*", ".ssh", ".aws", ".netrc", ".npmrc",
    ".pypirc",
)  # fmt: skip
_SECRET_WORDS = ("secret", "password", "credential", "token")
_SOURCE = {
    "c", "cc", "clj", "cjs", "cpp", "cs", "cshtml", "css", "dart", "erl", "ex", "exs", "fs", "go", "groovy",
    "h", "hpp", "hs", "html", "java", "js", "jsx", "kt", "less", "lua", "m", "mjs", "mm", "php", "py", "pyi",
    "razor", "rb", "rs", "scala", "scss", "svelte", "swift", "ts", "tsx", "vb", "vue", "zig",
}  # fmt: skip
_SETTINGS = (
    # Editors, CI services, git and uclens itself all keep their settings under hidden names.
    ".*", "*.code-workspace", "*.sublime-project", "*.iml", "claude.md", "agents.md", "jenkinsfile*",
    "azure-pipelines*", "bitbucket-pipelines*", "appveyor.y*ml", "cloudbuild*.y*ml", "buildspec*.y*ml",
    "codemagic.y*ml", "bitrise.y*ml",
)  # fmt: skip
_SPECS = ("*.feature", "design-spec", "tech-docs")


def _any_named(parts: Sequence[str], patterns: Sequence[str]) -> bool:
    return any(fnmatchcase(part.casefold(), pattern) for part in parts for pattern in patterns)


def is_secret(path: Path, *, is_folder: bool = False) -> bool:
    """`path` is from the project's root. A folder such as `token/` may hold source files."""
    if _any_named(path.parts, _SECRET):
        return True
    is_source = is_folder or path.suffix[1:].casefold() in _SOURCE
    return not is_source and any(word in path.as_posix().casefold() for word in _SECRET_WORDS)


def is_setting(path: Path) -> bool:
    return _any_named(path.parts, _SETTINGS) or _any_named(path.parts[:-1][:1], ("ci",))


def is_spec(path: Path) -> bool:
    """By its name alone."""
    return _any_named(path.parts, _SPECS) or ledger_identity(path) is not None
