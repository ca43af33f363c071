"""`${NAME}` and `${NAME:-DEFAULT}` in the settings of a program that we start."""

import re

VARIABLE = re.compile(r"\$\{(?:env:)?(\w+)(?::-([^}]*))?\}")
