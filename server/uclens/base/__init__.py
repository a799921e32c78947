"""What everything else is built on: ids, text, Markdown, diagnostics, translation, memos and safeguards."""
