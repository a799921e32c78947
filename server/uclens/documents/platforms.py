"""The platforms that a feature is written for, and the words that its steps use on each."""

import re
from collections.abc import Iterable

from uclens.base.errors import InputError
from uclens.base.i18n import _
from uclens.base.text import QUOTED

PLATFORMS = ("web", "app", "system", "webview", "app-ios", "app-android")

_MODULES = {
    "web": ("react", "nextjs", "vue", "nuxt", "angular", "phaser-game"),
    "app": ("flutter", "react-native", "ios-swiftui", "android-compose"),
    "system": ("java-spring", "golang", "dotnet", "php-laravel"),
}
_STEP_WORDS = {
    "web": "clicks, enters, sees (Vietnamese: nhấp, nhập, thấy); never taps or swipes",
    "app": "taps, enters, sees (Vietnamese: chạm, nhập, thấy); never clicks",
    "system": "submits; the system returns, stores, signals (Vietnamese: gửi, hệ thống trả về, lưu, báo); "
    "no screens, buttons, clicking, tapping or seeing",
}
_CLICK = r"click(?:s|ed|ing)?|nhấp"
# `chạm ngưỡng` is reaching a limit, and `tìm thấy` is finding.
_TAP = r"tap(?:s|ped|ping)?|swipes?|vuốt|chạm(?! (?:ngưỡng|mức|mốc|trần|giới hạn|hạn mức))"
_SEE = r"sees?|buttons?|screens?|bấm|nút|màn hình|(?<!tìm )(?<!cho )(?<!nhận )thấy"
_FOREIGN_WORDS = {
    family: re.compile(rf"(?<!\w)(?:{words})(?!\w)", re.I)
    for family, words in {"web": _TAP, "app": _CLICK, "system": f"{_CLICK}|{_TAP}|{_SEE}"}.items()
}


def family(platform: str) -> str:
    """Return `web`, `app` or `system`: the family whose step words a platform uses."""
    return "web" if platform == "webview" else platform.split("-")[0]


def described(platforms: Iterable[str] = PLATFORMS) -> dict[str, str]:
    """Give each of some platforms with a line that tells a person when to choose it."""
    descriptions = {
        "web": _("A website: the user clicks, enters and sees"),
        "app": _("A mobile app: the user taps, enters and sees"),
        "system": _("No screens: an API, a service, a library or a command line"),
        "webview": _("Web pages inside a mobile app"),
        "app-ios": _("The iOS app alone, where it differs from Android's"),
        "app-android": _("The Android app alone, where it differs from iOS's"),
    }
    return {platform: descriptions.get(platform, "") for platform in platforms}


def step_words(platform: str) -> str:
    """Tell a model the platform, and the verbs that its steps use."""
    return f"{platform}. Step words: {_STEP_WORDS[family(platform)]}."


def known_platform(name: str) -> str:
    """Normalise a platform's name, and raise `InputError` if there is no such platform."""
    if (platform := name.strip().lower()) not in PLATFORMS:
        message = _("unknown platform “{name}”; use one of {platforms}")
        raise InputError(message.format(name=name, platforms=", ".join(PLATFORMS)))
    return platform


def platform_of_module(module: str) -> str | None:
    """Return the platform that a stack's module, such as `react` or `flutter`, builds for."""
    module = module.lower()
    if module.startswith("python-"):
        return "system"
    return next((platform for platform, modules in _MODULES.items() if module in modules), None)


def foreign_words(step: str, platform: str) -> list[str]:
    """List the words in a step, outside its quotations, that belong to another platform."""
    return _FOREIGN_WORDS[family(platform)].findall(QUOTED.sub("", step))
