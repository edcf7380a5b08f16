"""Seeded sentences on three subjects, in English, Arabic and Chinese.

Of a sentence's words, about four in ten are common words of the language, two are the subject's,
and four come from 30,000 made-up words with a long tail, so that caches of words miss at times.
"""

import random
from functools import cache

WORDS_A_SENTENCE = 10
SENTENCES = 10_000
MADE_UP_WORDS = 30_000
KEYWORDS = 6

# The last subject is no topic, so a third of the pages are not worth keeping.
SUBJECTS = ("astronomy", "cooking", "football")
TOPICS = SUBJECTS[:-1]

COMMON = {
    "en": "the of and to in is that for it with as was on by at from this have are which they",
    "ar": "في من على إلى أن التي الذي عن مع هذا هذه كان بعد بين كل قد ما لا حيث ذلك",
    "zh": "的 是 在 了 和 有 我们 这个 他们 也 就 不 都 一个 可以 因为 所以 但是 已经 没有",
}
SUBJECT_WORDS = {
    "en": (
        "star planet galaxy telescope orbit comet stars planets orbiting nebula moon eclipse solar"
        " asteroid observatory cosmic gravity supernova constellation astronomers",
        "recipe oven flour sauce bake garlic recipes baking sauces butter onion simmer dough"
        " kitchen pepper roast soup chef dessert ingredients",
        "goal striker league referee penalty match goals keeper stadium coach midfield season"
        " tackle club fans trophy defender transfer kick tournament",
    ),
    "ar": (
        "نجم كوكب مجرة تلسكوب مدار مذنب النجوم الكواكب سديم القمر كسوف الشمس مرصد الفضاء",
        "وصفة فرن دقيق صلصة خبز ثوم الطبخ زبدة بصل عجين مطبخ فلفل حساء حلوى",
        "هدف مهاجم دوري حكم ركلة مباراة حارس ملعب مدرب موسم نادي جمهور كأس بطولة",
    ),
    "zh": (
        "恒星 行星 星系 望远镜 轨道 彗星 星云 月球 日食 太阳 天文台 宇宙 引力 星座",
        "食谱 烤箱 面粉 酱汁 烘焙 大蒜 黄油 洋葱 面团 厨房 胡椒 汤 厨师 甜点",
        "进球 前锋 联赛 裁判 点球 比赛 门将 球场 教练 赛季 俱乐部 球迷 奖杯 后卫",
    ),
}
_SYLLABLES = {
    "en": "an ber con de er for ing ter al ment pro re st th tion un ver ly ed es light ward",
    "ar": "ال مس تق بل عر كت اب سل ام حد يث مد ين ور قا نو ات ون ست فع",
    "zh": "人 大 中 国 年 生 会 出 发 作 地 方 成 家 学 时 经 工 动 同 现 长 行 分 高 新 开 明",
}


def keywords(topic: str, lang: str = "en") -> list[str]:
    return SUBJECT_WORDS[lang][SUBJECTS.index(topic)].split()[:KEYWORDS]


def topic_options(lang: str = "en") -> list[str]:
    """The topics, as `--topic` takes them."""
    return [f"{topic}: {', '.join(keywords(topic, lang))}" for topic in TOPICS]


@cache
def _made_up(lang: str) -> list[str]:
    draw, syllables = random.Random(lang), _SYLLABLES[lang].split()
    return ["".join(draw.choices(syllables, k=draw.randint(2, 4))) for _ in range(MADE_UP_WORDS)]


@cache
def sentences(lang: str, subject: int) -> list[str]:
    draw = random.Random(f"{lang} {subject}")
    common, own, rare = COMMON[lang].split(), SUBJECT_WORDS[lang][subject].split(), _made_up(lang)
    space, stop = ("", "。") if lang == "zh" else (" ", ". ")

    def word() -> str:
        if (kind := draw.random()) < 0.6:
            return draw.choice(common if kind < 0.4 else own)
        return rare[int(len(rare) ** draw.random()) - 1]

    return [space.join(word() for _ in range(WORDS_A_SENTENCE)) + stop for _ in range(SENTENCES)]
