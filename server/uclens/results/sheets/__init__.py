"""The sheet that manual testers fill in, as a workbook or as CSV."""
