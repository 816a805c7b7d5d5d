package checks

import (
	"strings"
	"sync"
)

type signal struct {
	name    string
	phrases *phrasebook
}

// scopeSignal is the place of scope among the signals.
const scopeSignal = 0

type requestWords struct {
	lexicon
	references, changes, topics                *phrasebook
	signals                                    []signal
	vague, chat, shortTerms, articles, grammar wordClass
}

var requestLanguage = sync.OnceValue(func() *requestWords {
	l := newLexicon()
	const count = "two|three|four|five|six|seven|eight|nine|ten|twenty|hundred"
	return &requestWords{
		lexicon: l,
		references: l.phrasebook(
			"last|latest|previous|current|this "+count+"? commit|commits|diff|branch",
			"staged|unstaged|uncommitted changes|files|work|edits", "diff|changes against|since",
			"pr|issue|ticket|bug|request|mr|build|run|line #",
			"fail|fails|failed|crash|crashes|dies|exits|stops|aborts with *? *? #|"+literal,
			"^run|install|uninstall|update|bump *? *? "+literal, "select *? *? from * where", "segmentation fault", "stack trace|overflow ,",
			"connection refused|reset", "permission denied", "no such file", "out of memory|range",
		),
		changes: l.phrasebook(
			"^add|fix|implement|make|change|create|move|set|show|hide|send|store|allow|stop|sort|update|draft|use|let|turn|enable|disable|switch|support",
			"^migrate|limit|port|extract|merge|install|configure|log|cache|validate|increase|decrease|raise|lower|drop|generate|print|sync|require|prevent",
			"^replace|remove|delete|rename|bump|upgrade|uninstall|purge|truncate|format|convert|revert|ask",
			"^run|block|restrict|notify|display|rotate|lock|encrypt|compress|schedule|publish|deploy|import|filter|group|wrap|expose|mask|pin|redirect",
			"please|you add|fix|implement|make|change|create|move|set|update|draft",
		),
		signals: []signal{
			scopeSignal: {"scope", l.phrasebook(
				"!when you", "only|except|excluding|without|between|since|within|instead|versus|vs|compare|focusing|focus|when|whenever|after|before|every|per|than",
				count, "from|in|until|chapter|section|page|version|top|first|last|under|over #", "seconds|minutes|hours|days|weeks|months|ms|kb|mb|gb",
				"endpoint|function|method|class|module|package|page|screen|form|button|column|field|header|footer|handler|route|query|box|dialog|menu|job|export|flag|test|script|sidebar|toolbar|tab|link",
				"*s that|which|who|whose|where *", "hourly|daily|nightly|weekly|monthly|yearly", "^does|do|is|are|did|will the|our|my",
				"in|on|for|with|to|from|and|under|using @ ,|and|for|in|with|to",
				"crashes|fails|rejects|returns|throws|shows|hangs|ignores", "in|across|among|for * , * ,? and|or *",
				"with|to|as "+literal, "*s|regex|query|script that *s",
				"rename|replace|swap|convert|upgrade|downgrade|bump|split|translate|remove|delete|reject|return",
			)},
			{"an audience", l.phrasebook(
				"aimed|targeted at", "for *? *s $", "explain|teach|describe|introduce|present * *? *? to",
				"audience|readers|beginners|newcomers|executives|engineers|developers|students|investors|stakeholders|managers|children|kids",
			)},
			{"a format", l.phrasebook(
				"table|checklist|slides|paragraph|paragraphs|bullet|bullets|markdown|json|csv|pdf|yaml|haiku|sonnet|spreadsheet|diagram|words",
				"a|an|one *-word",
			)},
			{"the intended use", l.phrasebook("so that|i|we", "in order to", "to decide|choose|pick|publish|present", "because", "for my|our|a|an|the")},
		},
		articles: l.class("the a an all every each our my up out down off"),
		topics: l.phrasebook(
			"research|investigate|explore|study|explain|describe|discuss|survey|summarize|summarise|understand|learn|about|weigh",
			"^the *? * of|between", "look|dig|read into|up",
			// Chat has many words that no list of vague ones foresees.
			"somebody|someone|something|anything|thing|things|stuff|maybe|whether", "thoughts|dive|info|something|anything on",
		),
		grammar:    l.class("the this that which with from for of to on in by at and or as it"),
		shortTerms: l.class("ci ui db api sql css csv tcp udp tls ssl dns utc url cli pdf xml log key tab box job row"),
		vague:      l.class(genericWords + " " + functionWords + " " + opinions + " show"),
		chat:       l.class(inflected(chatVerbs) + " " + chatWords),
	}
})

// inflected adds the regular forms of each verb. It also makes some that no text has.
func inflected(verbs string) string {
	var forms []string
	for verb := range strings.FieldsSeq(verbs) {
		stem := strings.TrimSuffix(verb, "e")
		forms = append(forms, verb, verb+"s", stem+"ed", stem+"ing", verb+verb[len(verb)-1:]+"ing")
	}
	return strings.Join(forms, " ")
}

// chatVerbs and chatWords are the stuff of conversation, which says nothing of a subject.
const chatVerbs = `agree align annoy appreciate ask bear begin believe bore bother bring bug call care catch chat circle come complain consider
	decide discuss dive drive enjoy expect explain explore feel figure find fit focus forget get give go grumble guess handle happen hate hear help hold hope
	imagine improve keep know lean learn leave let like look lose love make manage matter mean mention mind miss move mull nag need nod notice
	picture pile pick poke ponder prefer put realise realize reckon remember say see seem sense sit sort sound speak start struggle suggest suppose
	surprise take talk tangle tell thank think trust try turn understand unlock use want watch wish wonder work worry read`

const chatWords = `*ly hello hey hiya morning afternoon evening cheers sorry please thanks okay yeah well anyway anyhow alright oops haha
	i've i'll we've we'd we'll we're you're you've you'd you'll they're they've it'd it'll that's that'd let's here's he's she's everything's something's
	can't won't isn't aren't wasn't weren't didn't haven't hasn't couldn't wouldn't shouldn't dont cant might must ought shall being having doing done
	began begun brought came caught felt found forgot gave given gone goes got gotten heard held kept knew known left lost made meant said saw seen
	spoke took taken thought thoughts told went tried
	everyone everybody everywhere someone somebody somewhere somehow sometime sometimes something anyone anybody anything anywhere nobody nothing none
	whatever whenever wherever however whoever myself yourself ourselves itself yours ours mine people folks team boss colleague colleagues friend company companies
	although though because while whether until unless since before after either neither both such else enough even ever never always often still already
	almost quite rather pretty much many most less least lots little bunch couple whole another same different similar kinda sorta maybe perhaps
	here around along across ahead away back down forward through together apart behind beyond toward towards aside instead further overall once again
	today yesterday tonight tomorrow weekend week weeks day days ages year moment time times soon later earlier first last next past long short recent asap
	thing things stuff kind sort side part point place ways idea ideas sense gist vibe vibes magic energy mess story situation chance room level board
	opinion opinions feeling hunch meeting conversation rush pressure hurry priority priorities outcome outcomes value impact potential progress movement
	direction attention effort luck head finger shot crack stab pass spin love life world deal steps step rest case matter fault reason answer question
	good great nice best fine okay cool lovely awesome amazing wonderful brilliant bad worse worst wrong right weird strange funny crazy boring messy clunky
	hard easy easier tough huge big bigger real true honest clear vague rough solid smooth smoother slow faster quick quicker broken happy unhappy glad
	excited curious confused worried tired busy urgent free able ready worth possible proper appropriate essential important meaningful serious
	modern fresh powerful flexible creative ambitious innovative impressive delightful useful helpful interesting special professional technical
	options alternatives latest trends topic overview info deep`
