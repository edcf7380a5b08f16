"""The languages that Tamis can tell apart, by the codes that people type."""

from tamis.errors import UsageError

TWO_LETTERS = dict(
    pair.split(":")
    for pair in """afr:af aka:ak amh:am ara:ar aze:az bel:be ben:bn bul:bg cat:ca ces:cs cmn:zh
    cym:cy dan:da deu:de ell:el eng:en epo:eo est:et fin:fi fra:fr guj:gu heb:he hin:hi hrv:hr
    hun:hu hye:hy ind:id ita:it jav:jv jpn:ja kan:kn kat:ka khm:km kor:ko lat:la lav:lv lit:lt
    mal:ml mar:mr mkd:mk mya:my nep:ne nld:nl nob:nb ori:or pan:pa pes:fa pol:pl por:pt pus:ps
    ron:ro rus:ru sin:si slk:sk slv:sl sna:sn snd:sd spa:es srp:sr swe:sv tam:ta tel:te tgl:tl
    tha:th tuk:tk tur:tr uig:ug ukr:uk urd:ur uzb:uz vie:vi yid:yi zul:zu ckb:ckb""".split()
)
_OTHER_NAMES = {"no": "nb", "ku": "ckb", "zho": "zh", "fas": "fa", "iw": "he", "fil": "tl"}


def primary_code(tag: str) -> str:
    """The language of a tag such as `ar-EG` or `ara`."""
    code = tag.strip().lower().replace("_", "-").partition("-")[0]
    return TWO_LETTERS.get(code) or _OTHER_NAMES.get(code, code)


def language_code(tag: str) -> str:
    if (code := primary_code(tag)) not in TWO_LETTERS.values():
        known = ", ".join(sorted(TWO_LETTERS.values()))
        raise UsageError(f"Tamis cannot tell the language {tag!r}. Use one of: {known}.")
    return code
