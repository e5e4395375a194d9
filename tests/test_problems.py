import ast
from pathlib import Path
from string import Formatter

import pytest

import tray
from tray.i18n.messages import TEMPLATES
from tray.i18n.problem import Problem, several
from tray.model.notices import Health, Severity


def problems_in_the_source():
    for path in Path(tray.__file__).parent.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            is_problem = isinstance(node, ast.Call) and getattr(node.func, "id", "") == "Problem"
            if is_problem and isinstance(node.args[0], ast.Constant):
                yield node.args[0].value, {keyword.arg for keyword in node.keywords}


def test_every_problem_that_is_raised_has_words_for_its_arguments():
    raised = list(problems_in_the_source())
    assert len(raised) > 100
    for code, arguments in raised:
        forms = [TEMPLATES[code]] if isinstance(TEMPLATES[code], str) else TEMPLATES[code]
        names = {name for form in forms for _, name, *_ in Formatter().parse(form) if name}
        assert names <= arguments or None in arguments, code  # None stands for **these


def test_a_nested_problem_survives_being_stored():
    inner = Problem("excluded", word='{"code": 1}')
    problem = several(
        [inner.about("a"), Problem("takeover-records-damaged", count=1000), inner.about("a")]
    )
    assert Problem.from_json(problem.to_json()) == problem
    assert str(problem) == 'a: has the excluded word “{"code": 1}”; Skipped 1,000 damaged records.'


@pytest.mark.parametrize("problem", [Problem("of-a-later-release"), Problem("excluded")])
def test_a_problem_that_has_no_words_shows_its_code(problem):
    assert problem.words == problem.code


def test_ranked_values_compare_by_rank():
    assert sorted(Severity) == [Severity.INFO, Severity.WARNING, Severity.CRITICAL]
    assert Health.FAILED > Health.WAITING >= Health.WAITING > Health.OK
