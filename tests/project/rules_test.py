"""No rule goes without a test."""

import re
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
ROW = re.compile(r'^RULE\(\w+,\s*"([^"]+)",\s*"([^"]*)"', re.MULTILINE)

# A whole string, or a word as a report shows it. Turning a rule off does not count.
NAMED = re.compile(r'["[]([\w/.-]+)(?=[]",\\])')


def text_of(folder, *patterns):
    return "\n".join(path.read_text(encoding="utf-8")
                     for pattern in patterns for path in (ROOT / folder).rglob(pattern))


class Rules(unittest.TestCase):
    def test_each_is_named_by_a_test(self):
        tables = text_of("src/verify/rules", "*.def")
        rules = {name: codes.split() for name, codes in ROW.findall(tables)}
        self.assertEqual(len(rules), tables.count("\nRULE("))
        all_codes = [code for codes in rules.values() for code in codes]
        named = set(NAMED.findall(text_of("tests", "*.c", "*.py")))

        def words_for(name):
            return [name, *(code for code in rules[name] if all_codes.count(code) == 1)]

        self.assertEqual([name for name in rules if named.isdisjoint(words_for(name))], [])


if __name__ == "__main__":
    unittest.main()
