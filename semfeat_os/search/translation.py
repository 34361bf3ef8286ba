"""The keyword that a word of another language means, by the model's own embeddings."""

from collections.abc import Callable

from semfeat_os.arrays import Floats, top, unit
from semfeat_os.concepts.bank import Bank
from semfeat_os.concepts.keywords import keywords_of
from semfeat_os.concepts.lexicon import prompt
from semfeat_os.search import scoring


def translation(bank: Bank, word: str, embed: Callable[[str], Floats], english: bool) -> int | None:
    """Words are embedded bare, since a prompt makes the model read them as English. `english` if WordNet has it."""
    keywords = [at for at in keywords_of(bank.lexicon).sections if not bank.learned[at]]
    if len(word.split()) != 1 or len(keywords) < scoring.RUNNER_UP or any(map(str.isdigit, word)):
        return None

    def placed(text: str) -> Floats:
        return unit(bank.frame.place_texts(embed(text)))

    cosines = bank.directions[keywords] @ placed(word)
    first, *_, other = top(cosines, scoring.RUNNER_UP)
    nearest, lead = keywords[first], cosines[first] - cosines[other]
    if lead >= scoring.CLEAR_LEAD and not english:
        return nearest
    if lead < (scoring.CLEAR_LEAD if english else scoring.LEAST_LEAD):
        return None
    bare = placed(word) @ placed(bank.lexicon.names[nearest])
    if english:
        return nearest if bare - placed(prompt(word)) @ bank.directions[nearest] >= scoring.SECOND_SENSE else None
    return nearest if bare >= (scoring.SAME_WORD if word.isascii() else scoring.SAME_IN_OTHER_SCRIPT) else None
