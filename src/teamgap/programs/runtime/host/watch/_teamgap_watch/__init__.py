"""What teamgap runs inside each Python process of a program, with only the standard library of Python 3.9."""
