- id: uclens-check
  name: uclens check
  description: Report what is wrong in PRDs, their features and their ledgers.
  entry: uclens check
  language: python
  # A changed dictionary or a deleted PRD bears on files that are not in the commit.
  pass_filenames: false
  always_run: true
