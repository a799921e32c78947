"""What can be wrong in a document. Each check is named after the code that it reports."""
