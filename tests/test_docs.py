import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_link_leads_somewhere(page):
    for link in re.findall(r'(?:\]\(|src=")(?!https?:)([^)"]+)', page.read_text()):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


def test_every_security_promise_names_a_test_that_exists():
    promises = re.findall(r"^\| (?!Promise).*", (ROOT / "SECURITY.md").read_text(), re.MULTILINE)
    assert len(promises) > 10
    for promise in promises:
        named = re.findall(r"\[`(test_\w+)`\]\((.*?)\)", promise)
        assert named, promise
        for test, path in named:
            assert f"def {test}(" in (ROOT / path).read_text(), test
