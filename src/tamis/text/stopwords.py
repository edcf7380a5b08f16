"""Words that say nothing about a subject, spelled as `words` folds them."""

ENGLISH = frozenset(
    """a about above after again against all also am an and any are as at be because been before
    being below between both but by can could d did do does doing down during each few for from
    further had has have having he her here hers herself him himself his how however i if in into
    is it its itself just ll m may me might more most must my myself no nor not of off on once only
    or other our ours out over own re s same shall she should so some such t than that the their
    theirs them themselves then there these they this those through to too under until up upon ve
    very was we were what when where whether which while who whom whose why will with within
    without would you your yours""".split()
)
# Only words that mean nothing of note in English either, since one list serves all pages.
_OTHERS = """
    في من علي الي عن مع ان او ثم قد لا لم لن ما هذا هذه ذلك تلك التي الذي الذين هو هي هم كان كانت
    كما كل بعد قبل بين حتي اذا انه انها به بها له لها فيه فيها منه منها وفي ومن وان وقد ولا وهو وهي
    وما عند غير اي حيث خلال لكن هناك يكون ايضا عليه عليها و
    le la les de des du un une et est que qui dans pas sur au aux ce cette il elle ils nous vous
    avec sont mais ou où à l qu
    der das und ist nicht ein eine einen einer dem zu von für auf sich im auch es sie ich wir wird
    bei aus nach oder wie
    el y en por con una del se lo como pero más não uma os em da di che della sono
    het een dat niet och att är
    и в не на что с по как это из к у за от но он она они для
    """
STOP_WORDS = ENGLISH | frozenset(_OTHERS.split())
