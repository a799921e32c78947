"""Turns Word, HTML or free Markdown into a PRD, made of the source's own words."""
