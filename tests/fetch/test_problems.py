import pickle
import re
from pathlib import Path

import tray.fetch
from tray.fetch import FatalError
from tray.i18n.messages import TEMPLATES, fetch


def test_each_code_has_its_words_and_no_other_table_takes_them():
    source = "".join(path.read_text() for path in Path(tray.fetch.__file__).parent.glob("*.py"))
    assert set(re.findall(r'Problem\(\s*"([\w-]+)"', source)) - {"other"} == set(fetch.TEMPLATES)
    assert {code: TEMPLATES[code] for code in fetch.TEMPLATES} == fetch.TEMPLATES


def test_a_caller_may_still_give_a_reason_in_words():
    error = pickle.loads(pickle.dumps(FatalError("https://me:pw@host/", "a {reason}")))
    assert (str(error), error.problem.code) == ("https://host/: a {reason}", "other")
