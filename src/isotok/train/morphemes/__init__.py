"""Where the morphemes of the training text's words meet."""
