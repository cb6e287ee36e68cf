"""Split patterns: text -> tree (`parse`) -> `program` -> `classes` and `automaton`."""
