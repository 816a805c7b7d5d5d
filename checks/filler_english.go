package checks

// discretions leave a choice to whoever does the step.
func discretions() []string {
	const (
		when   = "as|if|when|where|wherever|whenever"
		called = "needed|necessary|appropriate|required|applicable|desired|possible|relevant|useful|warranted|suitable|feasible|helpful|" +
			"practical|sensible|beneficial|reasonable|fitting|convenient|worthwhile|justified|advisable"
	)
	return []string{
		"!only when needed", "!mark|flag|declare|treat|label|list *? *? *? *? as required|relevant|applicable", "!as required in the schema|form|spec",
		when + " " + called + " $|to|in|for|and|by", "where|wherever missing $",
		when + " it|that|this|they|it's|they're? is|are|seems|proves|deemed|feels? " + called + " $",
		when + " it|that|this|they would|might|could|will? help|helps|matters|matter|fits|improves|simplifies|clarifies *? $", "where|wherever it|they is|are *ed|*ing $",
		"as|if|however|wherever|whichever|what you like|want|prefer|wish|choose|please $", "you deem|think|judge|feel",
		"if need be", "to taste", "to suit|fit $", "that|which need|needs|deserve|deserves|warrant|warrants|require|requires|merit it|one|them|attention|work|help $", "any|whatever|whichever way|means|method|order|format|style you|that|necessary|possible|available", "your call|choice|pick $", "you like|prefer|wish|please|fancy $", "either|any|both is|are|will|would|works|work fine|ok|okay|do|acceptable|$",
		"one * or another", "to the extent", "the choice *? *? *? to|open", "^pick|choose|select|use|go with? either|between", "to|for the implementer|executor|assignee|implementor",
		"depending on taste|preference|time|mood|how|circumstances|need|needs", "as you go", "should it|that|this be|prove " + called,
		"see|sees fit", "make|makes the? most|more? sense", "time|moment is right|ripe", "however *s|you|is|it", "the need arise|arises", "situation demands|requires", "as-needed|case-by-case",
		"if time permits|allows", "if there's|there|you is|have? time", "time permitting", "as time|we allows|permits|go",
		"your|own best? discretion|judgement|judgment", "of your choice|choosing", "feel free", "up to you", "up|left to the|whoever implementer|developer|executor|writer|author|designer|engineer|team|dev|assignee|does|implements|writes|picks",
		"works|fits|suits best", "as many|much|few|little|simple|small|fast|clean|far as possible $",
		"maybe|perhaps|possibly|probably|ideally|hopefully|presumably|preferably", "^optionally|potentially|might", "and|or optionally|potentially add|update|split|remove", "^we|i might|could|may", "^may need|want|have",
		"feels|looks|seems right|good|fine|ok|okay $", "until satisfied|happy", "^keep *ing until", "^keep|continue improving|refining|iterating|tweaking|polishing|tuning|optimizing|working|going", "good enough",
		"if|when|where it's|its? worth it|doing", "as|if the? case may", "where|if|when|as you|we can $", "!whichever *? is|comes|has|answers|happens|occurs|finishes|arrives first|last|greater|less|larger|smaller|higher|lower|closer|nearer|earlier|later|sooner|longer|shorter|newer|older|bigger|more|most",
		"whichever|whichever's is|seems|works|turns|feels", "go with one|whichever|whatever", "you consider|find|believe|regard|want|need", "as|if|when|where the? needs|circumstances|context dictate|dictates|require|requires|warrant",
		"depending|based on what we|you", "depending|based on the? findings|feedback $",
	}
}

// deferrals put off the decision that the step is there to state.
func deferrals() []string {
	return []string{
		"!or|and|me later", "later on? $", "!dates|date|timestamps|timestamp|times|time|is|are|lies in the future", "in the? near? future $", "in due course|time", "and revisit|reassess|reevaluate|re-evaluate|reconsider|see $|later|what|how", "eventually|depending $", "^park|shelve|table|punt the|on *? *? decision|question|choice", "until we know|have|decide|hear|learn", "at some point|stage|interval|level|frequency|rate|threshold", "down the road|line", "for|in|to a future|later|follow-up pass|iteration|step|phase|discussion|date|time|meeting|sprint|decision",
		"!the|a|an tbd|tba|tbc|misc|maybe|... *", "tbd|tba|tbc|???", "^todo|fixme|wip|placeholder|xxx $", "!replace|remove|delete|swap|strip the|all? lorem ipsum", "lorem ipsum", "to|of|at|in|by|for|with xx|xxx|xyz", "feature|component|module|service|thing|functionality x|y $", "^insert|add|put|write|your *? * here $",
		"to be determined|decided|defined|confirmed|announced|done|specified|chosen|discussed|finalized|finalised|worked|figured|agreed|settled|scoped|designed|planned|picked|selected|clarified",
		"details|more|specifics to follow|come", "to come|follow $", "not yet? decided|sure|known|chosen|determined|specified", "yet to be", "fill|filled in later|afterwards", "!is|are|still|as|to|the pending", "to-do|pending $", "once we know|decide|figure", "undecided $", "pending further|discussion", "^come|circle back", "figure|flesh out",
		"!consider missing|existing|remaining|trailing|leading|pending", "^consider *ing|whether|if|how|options|alternatives|using", "!try|attempt to acquire|lock|connect|reconnect|parse|open|read", "^try|attempt to",
		"^think about|through|of", "^look into", "^see if|whether|about",
		"^explore|evaluate|research|assess|investigate|weigh the|possible|potential|different? options|ways|alternatives|approaches|possibilities|solutions|whether",
		"^decide on|whether|how|what|later", "^come up with", "^work on the", "^take|have a|another look|pass|go|stab|crack at|over|through",
		"^determine|plan|decide|identify the? next steps|phase", "^defer|postpone the choice|decision", "rest|out|it for now $",
		"^put|add|use|insert a|some? placeholder|dummy content|text|implementation|logic", "during the? implementation|development $", "is still open|undecided $",
		"^placeholder|dummy|sample|example|next|another step|task|title|item $", "^placeholder for|,", "still|remains|left an? open question|$", "open question|questions $",
		"^leave|skip|keep|ignore|stub|use *? *? *? *? *? for now $", "as the? *? evolves|evolve|progresses|develops|unfolds|matures", "cross that bridge", "^hold off|back on", "^punt|pass|sit|sleep on", "time being", "time comes $", "at a later|future", "will update|follow|add|fill|revisit|do $", "^n/a|none|nothing $|for|yet", "can wait $", "to be added|written|filled|completed|continued $", "^stub step|task", "^insert|describe step|task|description|details", "phase|part|stage|step two|three|four $",
		"as|when|if they|it|issues|problems|needs are|is|get|gets? discovered|found|identified|encountered|emerge|emerges|surface|appear $", "we'll|i'll|will see|decide|figure|work|sort|revisit|determine|pick|choose|refine out|later|what|how|which|the|it|when|$",
		"when|once we get|come|reach|know", "as we learn|discover|find|see", "^leave *? *? open|unspecified|undecided $", "sometime|someday|somewhere $", "^revisit",
		"decide|choose|pick|determine|confirm|finalize|finalise *? *? later|afterwards|then $", "^brainstorm", "^figure", "subject to change", "or maybe|perhaps",
		"^find a|some way", "best approach|way|option|strategy|solution", "^play|experiment|tinker|fiddle around? with", "keep an eye",
	}
}

// openLists trail off, or point at an unnamed remainder.
func openLists() []string {
	const (
		unnamed = "files|code|places|areas|parts|bits|cases|scenarios|callers|modules|components|checks"
		faults  = "issues|bugs|problems|errors|feedback|failures|warnings|regressions|comments"
	)
	return []string{
		"!treat|tokenize|parse|render|lex|replace|accept|select|insert ... as|with|in|for|from|on|into", "whatever's", "by ear", "wing it", "^hash|thrash|hammer out", "^leave room", "blah|yada|yadda|etcetera|thingy|whatchamacallit", "or other $", "and go|take it? from there", "and run with it", "etc|...|whatnot|ditto|likewise|similarly", "et cetera", "and so on|forth", "and the like|rest $", "and more|others|such|similar $",
		"or something|whatever|somesuch", "or similar|so $", "something like|similar|along|better|nicer|else|more|sensible|useful", "and all that|the jazz|rest|stuff|$", "and what have", "you name it", "kind|sort of thing", "or the? equivalent|like $", "among other|others", "and related|associated|friends", "and any other",
		"!anything but|without|except|over|under|above|below|other|older|longer|larger|outside", "!for special|other files",
		"and similar|related *s $", "and other *s $", "and many other|more", "among many others", "odds and ends", "bits and pieces", "the rest of the *s $", "^write|finish|implement|do|complete|build the rest",
		"^update|fix|change everything", "^add|remove|fix|update any missing|unnecessary|unneeded|outdated|broken", "^apply|incorporate|address the|any? *? feedback|suggestions $|from",
		"^implement|port|migrate|convert|add|finish|resolve the? other|remaining|outstanding *s $",
		"anything", "everything|something else", "^put|add|do|write something", "^test|run|document|review|check everything $",
		"related|affected|associated|other|remaining|special " + unnamed + " $", "same as above|before", "^same|similar|as|like|repeat as|to|in|for? step #",
		"missing|remaining|other|various|few|last pieces|bits|parts|touches", "any|all|the other|remaining|additional|further *? changes|updates|fixes|work|steps|tasks|cleanup|improvements|tweaks|adjustments",
		"might|may need|want|require $", "and|plus other|more|additional|further *? improvements|changes|fixes|tweaks|features|enhancements|optimizations", "and beyond $", "the works $", "or anything|any other|else",
		"elsewhere $", "just in case $", "rinse and repeat",
		"fix|address|resolve|handle any|remaining|other|outstanding|potential|possible remaining|other|lint|new? " + faults,
		"fix any failing|broken", "^fix|handle|address|resolve *? issues|problems|concerns|bugs $", "^fix|repair|update what|whatever breaks|fails|broke|changed|changes", "and tweak|adjust|iterate|refine|polish|tune|improve|optimize|optimise $",
		"that come|crop|pop up", "that arise|appear|surface $",
		"as|if|when they|it|issues|problems arise|arises|come|comes", "any|all required|needed|remaining|missing changes|adjustments|pieces|parts|updates",
		"do|fix|add|finish|change off|up? what is|it|remains|needs needed|necessary|required|broken|left|missing|takes|fixing|$",
		"edge|corner cases $", "loose ends", "rough edges", "final|finishing touches", "the kinks|wrinkles", "the gaps|blanks $", "tech|technical debt $",
	}
}

// vagueWords stand where an amount, a manner or a standard belongs.
func vagueWords() []string {
	const (
		boundary = "$|to|in|for|and|of|on|as|that"
		change   = "add|do|make|write|fix|apply|change|update|refactor|rename|remove|try|create|perform"
	)
	return []string{
		"!internet of things", "!necessary and sufficient", "!^stuff a|an|the", "!proper noun|nouns|name|names|subset|case|superset|fraction|orthogonal|time|motion|prefix|divisors", "!most|least relevant",
		"various|miscellaneous|misc|assorted|stuff|things|somehow|whatever|accordingly|appropriately|properly|suitably|thoroughly|adequately|sensibly|nicely",
		"appropriate|suitable|proper|necessary|relevant|adequate|sensible",
		"add|write|create|update|put some|more|the? content|contents|logic|functionality|details|code " + boundary, "^add|write|create|update|produce|generate the? * content|material|materials $",
		"^run|put|include|insert|use|throw|get|collect|gather|pick|show|draw|test|move|give|find|take|set|implement|provide|build|generate|introduce in|up? some|several|certain",
		"interesting|meaningful|useful|actionable insights|patterns|findings|results|trends", "the right|correct|desired|best shape|format|way|places|tool|tools|ones $", "the right *s|amount|level|size|balance|approach|mix|kind $|to|for|of|in|on", "behaves|behave|works|work|functions|runs|renders|performs|looks correctly|well|right|smoothly|reliably $",
		"^do|get * *? right $", "the key components|parts|elements|pieces|modules|sections|flows|screens", "^put *? * in place $",
		"where|wherever|when it matters|counts|hurts", "as good|clean|fast|robust|simple as possible", "^make *? *? *? more|less * $", "for good measure", "for completeness $",
		change + " some|several|certain", change + " a few|couple|bunch|handful", change + " a number of",
		"add|write|include|create|provide|gather more|additional|extra|further *? * $",
		"add|write|use|choose|pick|set|provide|implement better|robust|comprehensive|sufficient|reasonable|meaningful|good|sane|thorough|decent error? " +
			"tests|logging|defaults|names|documentation|docs|handling|messages|validation|coverage|limits|values $",
		"make|apply some|the|any? improvements|changes|adjustments|tweaks|updates|fixes|enhancements " + boundary,
		"errors|failures|input|inputs|cases|exceptions|everything gracefully|correctly $",
		"some kind|sort|form of", "of some kind|sort", "in some way|capacity|form|fashion|manner|shape", "one way or another", "here and there", "more or less $", "a bit|little $",
		"!best practices *? section|page|link|score|tab|heading|guide|category|audit", "best practices", "the needful", "next level $", "deemed|seen|judged|thought fit|best|right|useful", "what needs|requires *ing", "^insert|add|put|write|describe *? *? *? *? *? here $", "more|some|extra oomph|juice|pizzazz|zing|personality|character|life|sparkle|spice|energy|style|impact", "for a|some while|bit|time $", "every so often", "from time to? time", "now and then|again", "once in a while", "a variety|range|selection|mix|host|slew|ton|lot of *s $",
		"across the board|product|app|application|system|platform|site|stack", "with|to|for|use|add|try something", "key findings|points|takeaways|insights|areas|issues|concepts|features|themes|results|aspects", "industry standards|norms", "^deliver|add|drive|create more? value", "the usual|standard boilerplate|conventions|precautions|practices $", "works|work|looks|look|behaves|behave|runs|functions as expected|intended|desired|planned $", "nothing else? is|has|was? breaks|broke|broken|regresses|regressed",
		"^add|make|apply|create|install|write the|any|all required|needed *s $|to|in|for", "with|of content|stuff $",
		"a|an reasonable|sane|decent", "reasonable|sane|decent *s", "^pick|choose|select|find|use|try a|an good|better|nice|different|cleaner|simpler|smarter", "^add|write enough", "in a|an * way|manner|fashion $", "^rewrite|refactor|change|update|redo|replace|move parts|portions|bits|some of",
		"a bit|little|tad|touch|lot more|less|better|nicer|cleaner|faster", "some|more polish|love|flair|attention|care|work|punch|detail|depth|color|colour $|to|in|on", "nicer|prettier|cleaner $",
		"fast|clean|simple|robust|stable|large|small enough $", "until it|they|that look|looks|feel|feels|seem|seems", "general|overall cleanup|improvements|improvement|polish|refactoring|fixes|maintenance",
		"minor|small|little|quick tweaks|fixes|changes|adjustments|improvements|edits|cleanups|updates", "the usual", "the obvious $|*s", "in general $", "and|or whatnot", "as usual|normal $", "as per usual",
		"^one|a final|last|quick|general cleanup|pass|review|polish|check $",
		"into shape", "^bring *? *? *? * up to date|speed|standard $", "^bring *? *? *? * in|into line $", "up to scratch|snuff|par", "once-over", "verify|check|ensure|confirm|sure that? everything is|works|looks", "less flaky|brittle|fragile|confusing $",
		"easier to maintain|read|use|understand $", "one last|final|more pass|look|check|round $", "^test|double-check|recheck the changes|work|implementation|result|results $",
	}
}
