"""Finds a use case's tags in the files that an agent may read."""

from uclens.codegen.sandbox.overlay import Overlay
from uclens.formats.code_sites import Site, read_sites
from uclens.formats.ids import uc_key


def sites_of(overlay: Overlay, uc_id: str, kind: str) -> list[Site]:
    """Those of one kind that name a scenario. It may run on a thread."""
    texts = overlay.texts(overlay.confinement.folder)
    every = (site for path, text in texts for site in read_sites(path, text))
    return [site for site in every if site.kind == kind and site.use_case == uc_key(uc_id) and site.scenario]
