"""The keyword formula as a plain BeautifulSoup and NLTK script, for Tamis to be measured against.

    python -m benchmarks.plain_keywords FOLDER

A keyword scores 1 if its stem occurs three times or more, and a half if it occurs less often.
"""

import json
import sys
from collections import Counter
from pathlib import Path

from bs4 import BeautifulSoup
from nltk.stem import PorterStemmer
from nltk.tokenize import RegexpTokenizer

from benchmarks.prose import COMMON, TOPICS, keywords

FREQUENT = 3


def main(folder: Path) -> None:
    stem, tokenize = PorterStemmer().stem, RegexpTokenizer(r"\w+").tokenize
    stop_words = set(COMMON["en"].split())
    topics = {topic: [stem(word) for word in keywords(topic)] for topic in TOPICS}
    for path in sorted(folder.rglob("*.html")):
        soup = BeautifulSoup(path.read_text(encoding="utf-8"), "html.parser")
        for furniture in soup(["script", "style", "nav", "footer", "form"]):
            furniture.decompose()
        words = tokenize(soup.get_text(" ").lower())
        counts = Counter(stem(word) for word in words if word not in stop_words)
        scores = {
            topic: sum(1 if counts[each] >= FREQUENT else 0.5 for each in stems if counts[each])
            for topic, stems in topics.items()
        }
        print(json.dumps({"url": str(path), "scores": scores}))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
