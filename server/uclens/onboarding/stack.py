"""A project's language and framework."""

from typing import NamedTuple

from uclens.onboarding.manifests import DOTNET, GRADLE, NODE, PYTHON, Manifests

# The first that fits counts: a Next.js project has React too.
_NODE_FRAMEWORKS = (
    ("react-native", "React Native", "react-native"),
    ("next", "Next.js", "nextjs"),
    ("nuxt", "Nuxt", "nuxt"),
    ("@angular/core", "Angular", "angular"),
    ("vue", "Vue", "vue"),
    ("react", "React", "react"),
    ("@nestjs/core", "NestJS", ""),
    ("express", "Express", ""),
)


class Stack(NamedTuple):
    """Under the names of the keys of `tech_stack`."""

    language: str = ""
    framework: str = ""
    module: str = ""
    """It implies a platform, so only a framework that leaves little doubt gives one."""


def find_stacks(files: Manifests) -> dict[str, Stack]:
    """By ecosystem. Node is last, as many projects have a package.json only for their tools."""
    found = {}
    if files.has("pubspec.yaml"):
        is_flutter = files.name("flutter", "pubspec.yaml")
        found["dart"] = Stack("Dart", "Flutter", "flutter") if is_flutter else Stack("Dart")
    if files.has("pom.xml", *GRADLE):
        language = "Kotlin" if files.has("src/main/kotlin", "app/src/main/kotlin") else "Java"
        is_spring = "springframework" in files.text("pom.xml", *GRADLE)
        found["jvm"] = Stack(language, "Spring", "java-spring") if is_spring else Stack(language)
    if files.has(*DOTNET):
        found["dotnet"] = Stack("C#", ".NET", "dotnet")
    if files.has("go.mod"):
        found["go"] = Stack("Go", "", "golang")
    if files.has(*PYTHON, "pytest.ini", "conftest.py", "behave.ini"):
        name = next((name for name in ("Django", "FastAPI", "Flask") if files.name(name, *PYTHON)), "")
        found["python"] = Stack("Python", name, name and f"python-{name.lower()}")
    if files.has(*NODE):
        known = (entry[1:] for entry in _NODE_FRAMEWORKS if files.has_package(entry[0]))
        found["node"] = Stack(
            "TypeScript" if files.has("tsconfig.json") else "JavaScript", *next(known, ("", ""))
        )
    return found
