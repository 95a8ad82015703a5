"""What the opening page of a report on several y says in its own words."""

from collections.abc import Sequence

from fitsheet.language.grammar import listed
from fitsheet.language.report.phrases import Phrases
from fitsheet.tables.report_input import Comparison

_MOST_IN_TITLE = 4


def title(words: Phrases, labels: Sequence[str]) -> str:
    return words.title_for(listed(labels, _MOST_IN_TITLE))


def scope(words: Phrases, labels: Sequence[str]) -> str:
    each = f", for each {listed(words.study.by_labels)}" if words.study.by else ""
    return f"Separate regressions of {listed(labels, len(labels))} on {words.predictors}{each}"


def news(words: Phrases, comparison: Comparison | None) -> str:
    """With the warnings that lead the response's own part, such as of a shrunken input."""
    if comparison is None:
        return ""
    sentences = list(comparison.summary)
    if count := comparison.changes.height:
        sentences.append(f"Its part reports {words.numbers.count(count, 'change')}.")
    return " ".join(sentences)
