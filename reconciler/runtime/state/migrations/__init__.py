"""The way up from each stored format of the database to the next. `format_N.py` leads to format N."""
