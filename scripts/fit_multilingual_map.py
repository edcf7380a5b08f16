"""Fit the linear map from the multilingual model's vectors to the English model's.

    python scripts/fit_multilingual_map.py

Both models encode each word of the English one's vocabulary, and ridge regression joins the two.
The multilingual model gives translations nearly one vector, so the map serves all its languages.
It takes about a CPU minute.
"""

import numpy as np

from tamis.arrays import unit
from tamis.topics.embeddings import MAP_FILE, MULTILINGUAL_MODEL, load_embeddings
from tamis.topics.word_model.download import model_folder
from tamis.topics.word_model.encoder import encoder_in
from tamis.topics.word_model.tokens import COMMON_TOKENS, scale_of

RIDGE = 3


def main() -> None:
    table = load_embeddings(None)
    english = encoder_in(table.folder)
    multilingual = encoder_in(model_folder(MULTILINGUAL_MODEL, None))
    words = [word for word in dict.fromkeys(english.words()) if len(word) > 1 and word.isascii()]
    source, target = multilingual.encode(words), english.encode(words) - table.centre
    source -= source.mean(0)
    target /= np.linalg.norm(target @ table.axes, axis=1, keepdims=True)
    penalty = RIDGE * np.eye(source.shape[1])
    weights = np.linalg.solve(source.T @ source + penalty, source.T @ target)
    # Function words and pieces of words say nothing, so their mean is the origin.
    common = np.setdiff1d(np.arange(COMMON_TOKENS), multilingual.special)
    centre = multilingual.of_tokens(common).mean(0)
    weights *= scale_of(multilingual, centre, weights @ table.axes)
    np.savez_compressed(MAP_FILE, map=weights.astype(np.float16), centre=centre)
    cosines = (unit(source @ weights @ table.axes) * (target @ table.axes)).sum(1)
    print(f"{len(words):,} words, with a mean cosine of {cosines.mean():.2f} after the map")


if __name__ == "__main__":
    main()
