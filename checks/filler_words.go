package checks

import (
	"regexp"
	"slices"
	"sync"
)

type fillerWords struct {
	lexicon
	// phrases are filler wherever they stand, unless one of naming stands before one of namedThings.
	phrases             *phrasebook
	naming, namedThings wordClass
	// blank is a template's gap, such as <feature name>. One word in angle brackets may be a tag or a type.
	blank *regexp.Regexp
	// plainEdits make or change one kind of file, which the step's files then name.
	improvements, attention, plainEdits *phrasebook
	// A word before one of objectOpeners is a verb, listed or not.
	acts, edits, verbs, objectOpeners wordClass
	// files are known by their name alone.
	files, broad, headings, opinions, loose wordClass
	// pins tie a change to a case or an amount, and means lead to how it is made. After "to", aims say what it comes to.
	pins, means, aims wordClass
	// foreign words show that a title is not English.
	foreign wordClass
}

var fillerLanguage = sync.OnceValue(func() *fillerWords {
	l := newLexicon()
	return &fillerWords{
		lexicon: l,
		phrases: l.phrasebook(slices.Concat(discretions(), deferrals(), openLists(), vagueWords(), likelihoods(), beliefs())...),
		naming:  l.class("things stuff misc miscellaneous tbd tba tbc maybe whatever as-needed case-by-case etc various later"),
		namedThings: l.class(`table variable column columns field flag cell cells label folder directory package module option status state
			value values marker markers constant badge category type enum tab button key prefix entry entries rows class function branch answer`),
		blank:        regexp.MustCompile(`<[a-z]+( [a-z]+)* (name|here|title|description)>`),
		improvements: l.phrasebook(improvements()...),
		attention:    l.phrasebook(attentions()...),
		plainEdits: l.phrasebook("^add|write|create|update|fix|edit|run the|a|an? unit|integration|failing? " +
			"test|tests|docs|documentation|comments|examples|config|configuration|settings|module|service|main|logging|validation $"),
		acts:          l.class(acts),
		edits:         l.class(edits),
		files:         l.class("readme changelog dockerfile makefile license licence codeowners gemfile jenkinsfile"),
		verbs:         l.class(verbs + " " + emptyVerbs + " " + edits),
		objectOpeners: l.class("the a an all our any some one each every both no up out off over through into with everything it that at on to"),
		broad:         l.class(genericWords + " " + functionWords + " " + emptyVerbs + " " + broadWords + " " + headings),
		headings:      l.class(headings),
		opinions:      l.class(opinions),
		loose:         l.class(indefinites + " " + talk),
		pins: l.class(`by each per every from after before than when whenever under below instead only its whose no not without
			zero two three four five six seven eight nine ten twice once first`),
		means: l.class(", by with to from using via so into through against at when whenever after before than until if per as under below above instead only"),
		aims:  l.class("use pass take accept return call read send reject require import expect throw raise"),
		foreign: l.class("le la les un une des du de et el los las del y en para il lo di e o os um uma der die das den ein eine und zu het een i w na " +
			"ajouter corriger supprimer modifier renommer configurer installer activer tester mettre hacer poner remover escrever"),
	}
})

// improvements open a title that asks for something better, which is filler unless it says how.
func improvements() []string {
	const quality = "quality|performance|accuracy|reliability|coverage|security|speed|efficiency|usability|readability|complexity|stability|" +
		"jank|lag|bloat|rigor|rigour|clarity|depth|appeal|polish|bill|spend|" +
		"latency|debt|risk|friction|noise|overhead|engagement|visibility|conversion|conversions|resilience|robustness|flakiness|costs|usage"
	return []string{
		"!^tidy " + literal + " $", "!^optimize|optimise imports", "!^ensure * *s are",
		"^improve|enhance|polish|optimize|optimise|tidy|tweak|refine|rework|revisit|streamline|modernize|modernise|harden|strengthen|revamp",
		"^simplify|boost|elevate|freshen|tune|fine-tune|perfect|enrich|bolster|fortify|declutter|rejig|overhaul|redesign|reorganize|reorganise",
		"^restructure|rethink|reimagine|future-proof|stabilize|stabilise|smarten|sharpen|tighten|soften|beautify|rationalize|rationalise|reinforce",
		"^supercharge|uplevel|finesse|massage|hone|revitalize|solidify|productionize|robustify|deepen|broaden|maximize|maximise|refactor|balance",
		"^beef|spruce|punch|jazz|spice|speed|shore|firm|brush|touch|level|step|liven|dress|ramp|amp|shape|toughen|button|clean|patch|fix up",
		"^speed|clean|tighten|spice|jazz|lock *? *? *? up|down $", "^iterate on", "^flesh|smooth|round|iron|build|even out|over|off",
		"^increase|reduce|raise|lower|cut|minimize|minimise|decrease|drive|ensure|address|upgrade|expand|extend up|down|the? *? *? " + quality,
		"^ensure|provide|deliver|create a|an *? *? *? experience",
		"^make|keep|ensure|get *? *? *? *? *? more|less|quality|" + alternatives(qualities),
		"^better|faster|cleaner|nicer|smarter|improved|enhanced|smoother",
	}
}

// attentions open a title that names a subject and no change.
func attentions() []string {
	return []string{
		"!^look up", "!^work on a copy", "!^take a snapshot|backup|screenshot|lock|copy",
		"^investigate|explore|examine|study|address|tackle|deal|think|reconsider|finish|finalize|finalise|complete|continue|double-check",
		"^research|assess|evaluate|analyze|analyse|review|audit|understand|troubleshoot|debug|diagnose|redo|leverage|embrace|ponder|survey",
		"^wrap|sort|work|look|go|follow|nail|read|focus|touch|brush|start|get up|out|on|at|over|through|down|for|into",
		"^dig|dive|delve|drill|check|poke into|around|on", "^identify|sketch|scope|discuss|consider|manage|oversee|familiarize", "^take care|stock",
		"^roll|map out", "^regarding|concerning|about|re", "^do|perform|conduct the", "^account|allow|cater|prepare|plan|watch|brace for", "^write|talk|read|worry about|up", "^get rid|to|started|going|a|an|familiar|acquainted|up",
		"^make|have|give|take|do|spend it|a|another|progress|headway|room|some|time", "^see|attend|tend to", "^get *? *? *? *ing|ready|done|green|sorted|fixed|right|live",
		"^pick|choose|select|find|decide|settle a|an|on", "^pay attention", "^keep *? *? *? in mind", "^lay the", "^give the *? *? *? some|more", "^give the *? *? *? a|an * $", "^do a|another pass|round|sweep", "^touch the",
	}
}
