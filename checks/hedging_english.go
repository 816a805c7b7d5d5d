package checks

import (
	"slices"
	"sync"
)

type hedgeWords struct {
	lexicon
	// doubts are always hedges. Predictions are not, in a sentence that reports a requirement.
	doubts, predictions             *phrasebook
	requirements, comparisons, past *phrasebook
}

var hedgeLanguage = sync.OnceValue(func() *hedgeWords {
	l := newLexicon()
	return &hedgeWords{
		lexicon:     l,
		doubts:      l.phrasebook(slices.Concat(likelihoods(), appearances(), beliefs(), provisos(), omissions(), admissions(), approximations())...),
		predictions: l.phrasebook(predictions()...),
		requirements: l.phrasebook(
			"spec|specification|rfc|requires|required|requirement|requirements|says|said|states|stated|according|whether",
			"it|that|which|readme|guide|manual|page|"+literal+" documents", "criterion|criteria|documented|contract|policy|asks|asked|verified|confirms|confirmed|asserts|warns|specifies|mandates",
			"per the|"+literal, "state|say|specify|warn|note|notes that",
			"controls|decides|determines|sets|chooses|checks|tells if|when|which|how|what|where",
		),
		comparisons: l.phrasebook("but|yet|however|instead|whereas", "and it|they? does|do|did|is|are|was|were", "^got|actual|observed"),
		past:        l.phrasebook("previously|formerly|originally", "before|until|without the|this|my fix|change|patch", "old|original|previous code|version"),
	}
})

// Slots that several kinds of hedge share.
const (
	theWriter = "i|we|i'd|we'd|i'm|we're|i've|we've"
	degree    = "about|mostly|pretty|fairly|quite|all|very|much|somewhat|rather|*ly"
	allIsWell = "fine|ok|okay|good|correct|right|alright|reasonable|plausible|safe|sane|solid|sound|valid|sufficient|enough|green|ready|" +
		"stable|healthy|clean|complete|fixed|resolved|harmless|compatible|faster|better|unaffected|gone|done|working|accurate|consistent|" +
		"normal|promising|great|successful|identical|equal|equivalent|similar|unchanged|intact|unrelated|unused|acceptable|adequate|legit|" +
		"sensible|decent|functional|empty|benign|well-formed|secure|thread-safe|idempotent|straightforward|trivial|fast"
)

// likelihoods grade how probable a statement is.
func likelihoods() []string {
	return []string{
		"!the|from|to|by most|least to? least|most? likely token|tokens|word|label|class|candidate|match|sequence|first|$",
		"!maximum likely", "!possibly lost", "!seemingly unrelated regression|regressions", "!probable and|or? confirmed? case|cases", "!potentially unwanted", "!probable prime|primes",
		"!a|an possibly|potentially empty|nil|null|zero|negative|infinite|unbounded|absent",
		"probably|presumably|hopefully|perhaps|maybe|possibly|apparently|seemingly|supposedly|arguably|ostensibly|potentially",
		"likely|unlikely|likeliest|probable|improbable|theoretically|hypothetically|conceivably|plausibly|allegedly|reportedly|purportedly",
		"surely|doubtless|undoubtedly|evidently|afaik|afaict|iirc|imo|imho|lgtm|oughta", "^ideally", "is|are expected to be *? by|once|after|soon|now", "no doubt",
		"almost|nearly|most certainly|definitely", "all but certain", "^tentatively", "stands to reason", "doubtful that|whether",
		"in theory|principle", "in all likelihood|probability", "on paper", "chances|odds are",
		"good|decent|fair|slight|small|slim|outside|strong chance|possibility", "there's|is a|some chance|possibility that|the|it|this|we|i",
		"it's|is also|still|quite|entirely? possible|plausible|conceivable that|the|this|it|i|we|some|there",
		"possible|potential|plausible|suspected root? cause|explanation|culprit|reason is|was|$",
		"with any? a? bit? of? luck", "fingers crossed", "touch|knock on? wood", "time will tell", "remains to be seen",
	}
}

// appearances report how a thing looks in place of what it is.
func appearances() []string {
	const (
		looks    = "look|looks|looked|looking|sound|sounds|sounded|feels|felt"
		appears  = "appear|appears|appeared"
		allIsNot = "wrong|broken|off|odd|stuck|stale|suspicious|flaky|slow|slower|worse|corrupt|dead|hung|idle|flat|happy"
	)
	return []string{
		"seem|seems|seemed",
		"!" + appears + "|look|looks right after|before|above|below|under|next|beside|at|in|on|away", "!look|looks right to left",
		"!dialog|toast|banner|prompt|popup|modal|tooltip|spinner|button|menu " + appears + " to ask|confirm|tell|warn|let|offer|show",
		appears + " to pass|process|address|bypass|miss|succeed|proceed|exceed|need",
		"!" + appears + " to the|a|an|all|any|every|each|both|no|only|its|their|everyone|anyone|nobody|them|staff|" + literal + "|*s|*ed|*-in",
		appears + " to|that|not|so", "would appear the|that|to|so|it", "^it appears the|this|we|i|there",
		"!" + appears + " *ly",
		looks + " " + degree + "|a? lot|bit|little? " + allIsWell + "|" + allIsNot + "|*ed|*able",
		appears + " " + degree + "? " + allIsWell + "|" + allIsNot,
		"look|looks|looked to be|have", "look|looks|looked as expected|intended|if|though",
		"!what it|this|that looks|looked like", "look|looks|looked like it|it's|they|we|there|there's|everything|nothing",
		"nothing jumps|stands|jumped|stood out", "no|any obvious|apparent problems|issues|regressions|errors|bugs", "anything odd|unusual|amiss|suspicious",
		"it|this|that|which|failure|error|crash|problem|issue|cause|bug looks|looked|sounds|feels|smells like|as", "^looks|sounds|smells like|as",
		"reads|read as though|if", "feels|feel|felt " + degree + "? smoother|snappier|quicker|responsive|smooth|snappy|natural|lighter", "is|are|seems plausible", "reads|read as " + degree + "? correct|fine|right|sound|safe", "strikes|struck me|us as",
		"by|from the look|looks|sound|sounds of", "looks|looked|appears that way", "to|by all appearances", "at first? a? glance", "at first sight", "on the surface|face",
		"!compiler|checker|linter|editor|message|tool|flag|option suggests|implies",
		"suggest|suggests|suggesting|implies that|it|the|a|an|there|this|we", "hint|hints|hinting at a|an",
		"evidence|signs|symptoms|timings|everything point|points to|towards", "point|points|pointing to|towards a|an|some *? problem|issue|bug|race|leak|fault",
	}
}

// beliefs give the writer's state of mind, or hearsay, in place of an observation.
func beliefs() []string {
	const (
		holds = "think|believe|guess|assume|suspect|expect|hope|suppose|imagine|feel|reckon|presume|trust|doubt|anticipate|foresee|" +
			"bet|wager|figure|speculate|surmise|wonder|estimate|predict|infer|conjecture|fear|worry|venture|theorize|hypothesize"
		stance = "guess|hunch|impression|assumption|understanding|sense|feeling|gut|belief|suspicion|expectation|theory|hypothesis|bet|hope|intuition|instinct"
		sure   = "sure|certain|confident|convinced|positive"
	)
	return []string{
		"!we trust|expect only", "!i|we figure out", "!i|we expect #",
		"i'd|would have thought|expected|guessed", "one|you would expect|think|assume|imagine", "you'd expect|think",
		"reason|led|willing|inclined|tempted to believe|think|suspect|bet|say|expect", "little doubt", "comfortable saying|calling",
		"my|our read|take|reading|money is", "presumed safe|correct|fixed|harmless", "considered low|low-risk|harmless",
		theWriter + " *ly|just|also|still? do|don't|didn't|would|wouldn't|can? not|just|also|still|*ly? " + holds,
		theWriter + " am|are|have? just|still|*ly? assumed|assuming|guessing|hoping|expecting|hopeful|confident|optimistic|unsure|uncertain|doubtful|inclined|leaning",
		"i'm|am sure|certain|convinced", "i'm|am|we're about|*ly? # percent? " + sure,
		"i'd|we'd say|argue|call|consider", "i|we would say|argue|call|consider", "i gather|take the|that|it",
		"i|we tend|lean to|towards|toward", "be surprised", "i|we wouldn't worry", "i|we have|get a|the feeling|hunch|suspicion|impression",
		"fairly|pretty|reasonably|quite|almost|mostly|somewhat|relatively " + sure,
		"not quite|100|so|too|yet|*ly? sure|certain|confident|convinced", "^unsure",
		"my|our best|working|current|initial? " + stance, "the|one hope|assumption|expectation|suspicion is that", "^best|educated|rough guess $",
		"under the impression", "on the assumption", "in my|our opinion|view|estimation|judgement|judgment",
		"^guessing|hoping|hope this|that|it|the", "let's hope|assume", "safe|fair|reasonable to assume|say|expect|suppose", "no reason to|it|why|this|that",
		"is|are believed|assumed|presumed|thought|said|anticipated|suspected to", "can|could be assumed|presumed|expected",
		"regressions|impact|issues|problems|downtime|effects|breakage is|are expected|anticipated|foreseen",
		"i|we can't|cannot|don't see|think why|how|of", "will|would be fine|ok|okay|alright",
	}
}

// provisos limit a statement to what the writer happens to know.
func provisos() []string {
	return []string{
		"to my|our knowledge", "best of my|our knowledge", "for all i|we know", "from what i|we",
		"far|best|near as? i|we|i'm|we're can|could|know|understand|remember|am|are|aware", "i'm|am|we're not aware", "not that i|we know",
		"in a|an perfect|ideal world", "if all|everything goes", "all being well", "if everything is *ed|set up? correctly|properly|right",
		"unless i'm|i|i've am|have? missing|mistaken|missed|wrong|overlooked|overlooking|misread", "unless something",
		"if i'm|i am? not? mistaken|remember|recall|understand|understood|right|wrong|reading", "if my|our reading|memory|analysis|math|maths", "if memory serves",
		"^assuming|barring|supposing", "^provided nothing|nobody", "long as nothing|nobody", "to the extent that? i|we", "top of my head", "i|we could be wrong|mistaken",
		"don't quote me", "grain|pinch of salt", "^no guarantees|promises", "works|worked|passes fine? on my machine",
	}
}

// approximations call a thing nearly right, or right most of the time.
func approximations() []string {
	const nearly = "mostly|basically|essentially|largely|generally|roughly|approximately|nearly|almost|usually|normally|typically|practically|virtually|broadly|reasonably|fairly"
	const right = "works|work|worked|working|fine|correct|ok|okay|right|done|complete|fixed|finished|equivalent|accurate|ready|there|resolved|solved|" +
		"matches|match|identical|compliant|consistent|stable|good|sound|functional|aligned|passing|gone|safe|agrees|agree|holds|perfect|behaves"
	return []string{
		"!more or less than", "more or less", "pretty much", "in most cases", "for the most part", "tend|tends to", "so far ,? so good",
		nearly + " " + right, nearly + " in line|sync|order|agreement|place", nearly + " as expected|intended|specified|designed", nearly + " what|where|on",
		"just about " + right, "close to correct|right|done|working|finished|ready|complete", "give or take", "near enough", "by and large", "for all practical|intents", "or thereabouts", "most of the way", "not far off",
		"mostly|usually|generally|normally|typically passes|succeeds $", "about right $",
		"basically|essentially|roughly|practically the same $", "somewhat better|faster|improved",
		"kind|sort of " + right + "|$", "is|are kind|sort of *ing", "kinda|sorta|ballpark", "good|close|well enough", "works|work|passes most of the time",
	}
}

// predictions say what will or may happen.
func predictions() []string {
	const (
		adverb  = "now|still|also|just|all|then|already|really|therefore|always|generally|well|not|never|only|*ly"
		succeed = "work|pass|fix|resolve|solve|succeed|suffice|compile|build|hold|help|do|cover|address|behave|function|take|go|improve|scale"
		trouble = "fail|break|cause|affect|matter|crash|leak|need|explain|happen|occur|lead|introduce|regress|miss|differ|indicate|mean|" +
			"mask|hang|flake|deadlock|overflow|panic|result|stem|interfere|conflict|degrade|slow|vary|lag|race|come|" +
			"lock|block|stall|drop|corrupt|exceed|skip|grow|spike|expire|drift|collide|timeout|throw|hide|delay|duplicate"
	)
	return []string{
		"might|might've|should've|could've|may've|must've", "would indicate|suggest|imply|seem", "you should now? see|be good|fine|able|set", "you should now", "!as it|they should $", "!you should|shouldn't|may", "!should clause|clauses|matcher|matchers|assertion|assertions|keyword|query|block",
		"!may be omitted|empty|null|nil|absent|repeated|given|set|used|passed|specified|called",
		"!may|should pass " + literal + "|nil|null|a|an", "!may have|be up|at to|most", "!may only be|have|see|change|happen|occur",
		"!may not contain|exceed|begin|start|end",
		"!may be|see a|an|only string|number|list|integer|boolean|their", "!may be *ed by a|an|the? admin|admins|owner|user|caller", "!may happen|occur|be *ed? at most",
		"may " + adverb + "? be|have|change|work|fix|resolve|solve|help|require|time|see|become|experience|encounter|lose|" + trouble,
		"may or may", "it|this|that|there|which|these|those|i|we may", "may well|still|not",
		"could still|also|well|just|*ly? be|go|work|fix|help|" + trouble, "could have been|caused|*ed",
		"would|that'd|it'd also|still? work|explain|suffice $|the|it|why|for|too|on|with|here", "that|this would fix|solve|resolve|help",
		"it|this|that must|has to? be a|an|the|some *ing? issue|problem|bug|race|fluke|glitch|cause",
		"it|this|that must have been", "it|this|that must work|pass $", "must have crashed|failed|changed|timed|died|missed|happened|gone",
		"should|shouldn't|ought " + adverb + "? to? " + adverb + "? " + succeed + "|" + trouble,
		"should|shouldn't|ought " + adverb + "? to? be " + degree + "? " + allIsWell + "|able|any|no",
		"shouldn't|should not? be a|an problem|issue",
		"should now|no",
		"should|shouldn't|ought",
		"supposed to",
		"expected|meant|bound to work|pass|succeed|fix|hold|improve|resolve|help|stop|handle|reduce|cut|speed|solve|prevent",
		"expected|bound to be " + degree + "? " + allIsWell, "bound to be|have", "!expected to fail", "is|are expected to",
	}
}
