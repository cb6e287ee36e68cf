"""Write each language's name for itself, from the CLDR data that Babel ships.

Asking Babel at run time would load a file for each of several hundred locales.
"""

import json
from pathlib import Path

from babel import Locale
from babel.localedata import locale_identifiers

TARGET = Path(__file__).parents[1] / "src/isotok/parallel/native_names.json"

if __name__ == "__main__":
    locales = (Locale.parse(tag) for tag in sorted(locale_identifiers()) if tag != "root")
    names = {}
    for locale in locales:
        if not locale.territory and (name := locale.languages.get(locale.language)):
            names.setdefault(name, locale.language)
    TARGET.write_text(json.dumps(names, ensure_ascii=False, indent=0) + "\n", encoding="utf-8")
