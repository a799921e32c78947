"""What everything else is built on: ids, text, Markdown, diagnostics, translation and memos."""
