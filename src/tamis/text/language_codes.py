"""The languages that Tamis can tell apart, by the codes that people type."""

from tamis.errors import UsageError

# ISO 639-3 to ISO 639-1.
TWO_LETTERS = dict(
    pair.split(":")
    for pair in """afr:af aka:ak amh:am ara:ar arg:an asm:as aze:az bak:ba bel:be ben:bn bos:bs
    bre:br bul:bg cat:ca ces:cs cmn:zh cym:cy dan:da deu:de ell:el eng:en epo:eo est:et eus:eu
    fao:fo fin:fi fra:fr fry:fy fuv:ff gla:gd gle:ga glg:gl gug:gn guj:gu hat:ht hau:ha heb:he
    hin:hi hrv:hr hun:hu hye:hy ibo:ig ind:id isl:is ita:it jav:jv jpn:ja kan:kn kat:ka kaz:kk
    khm:km kik:ki kin:rw kir:ky kor:ko lao:lo lat:la lav:lv lin:ln lit:lt ltz:lb lug:lg mal:ml
    mar:mr mkd:mk mlg:mg mlt:mt mon:mn msa:ms mya:my nep:ne nld:nl nno:nn nob:nb oci:oc ori:or
    orm:om pan:pa pes:fa pol:pl por:pt pus:ps que:qu ron:ro rus:ru san:sa sin:si slk:sk slv:sl
    sme:se sna:sn snd:sd som:so sot:st spa:es sqi:sq srp:sr swa:sw swe:sv tam:ta tat:tt tel:te
    tgk:tg tgl:tl tha:th tuk:tk tur:tr uig:ug ukr:uk urd:ur uzb:uz vie:vi vol:vo wln:wa xho:xh
    yid:yi yor:yo zul:zu""".split()
)
CODES = frozenset([*TWO_LETTERS.values(), "ckb", "crh", "kab", "kmr", "nso"])
_OTHER_NAMES = {"no": "nb", "ku": "ckb", "zho": "zh", "fas": "fa", "iw": "he", "fil": "tl"}


def primary_code(tag: str) -> str:
    """The language of a tag such as `ar-EG` or `ara`."""
    code = tag.strip().lower().replace("_", "-").partition("-")[0]
    return TWO_LETTERS.get(code) or _OTHER_NAMES.get(code, code)


def language_code(tag: str) -> str:
    if (code := primary_code(tag)) not in CODES:
        known = ", ".join(sorted(CODES))
        raise UsageError(f"Tamis cannot tell the language {tag!r}. Use one of: {known}.")
    return code
