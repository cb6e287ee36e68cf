"""Split patterns, from their text to native splitters.

parse       text -> a tree of `nodes`. `cursor`, `brackets`, `escapes`, `anchors`, `folding` and
            `named_sets` read its parts; `shape` and `rewrites` say which trees are refused.
program     tree -> instructions
classes     the characters that the instructions cannot tell apart
automaton   instructions -> tables, with `lookbehind` and `flags`
word_rules  tables -> settings of a vector kernel, where those give the same flags
splitter    runs all of these
"""
