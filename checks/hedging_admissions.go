package checks

// Slots of the admissions.
const (
	didNot   = "haven't|didn't|hadn't|not|never|couldn't"
	testVerb = "test|tested|verify|verified|check|checked|confirm|confirmed|validate|validated|run|ran|try|tried|benchmark|benchmarked|" +
		"measure|measured|reproduced|profile|profiled|exercise|exercised|execute|executed|inspect|inspected|compile|compiled|rerun|re-run|retest|" +
		"recalculate|recalculated|build|built|rebuild|launch|launched|opened|load|loaded|render|rendered|preview|previewed|watch|watched|look|looked|" +
		"compare|compared|examine|examined|review|reviewed|audit|audited|simulate|simulated|proofread|double-check|cross-check|recheck|bother|bothered|attempt"
	// A review reports that a value "is not checked" by the code, so those words are admissions only in some forms.
	putToTest = "tested|exercised|tried|measured|benchmarked|proofread|fact-checked|profiled|cross-checked|double-checked"
	lookedAt  = putToTest + "|confirmed|verified|checked|validated|reviewed|run|executed|compiled"
	untested  = "untested|unconfirmed|unproven|unmeasured|unexercised|untried|unexamined|unreviewed"
)

// omissions are what the writer says they did not do to test a statement.
func omissions() []string {
	// After "but", whatever was not done is a gap, unless it was looked for and not found, or left alone.
	const finding = "find|found|see|seen|saw|observe|observed|get|got|hit|encounter|encountered|notice|noticed|detect|detected|receive|received|" +
		"spot|identify|discover|reproduce|trigger|change|changed|modify|modified|touch|touched|edit|edited|add|added|remove|removed|delete|deleted|" +
		"fix|fixed|write|create|apply|need|needed|use|used|have|connect|log|commit|push|make|rely|trust|accept"
	const means = "chance|way|time|means|opportunity|access|environment|hardware|device|simulator|credentials|browser"
	return []string{
		theWriter + " have|did|could|had? " + didNot + " yet|*ly? " + testVerb,
		"but|though|although have|did|could? " + didNot + " yet|*ly? " + testVerb,
		"!but|though|although " + theWriter + " have|did|could|had? " + didNot + " yet|*ly? " + finding,
		"but|though|although " + theWriter + " have|did|could|had? " + didNot + " *",
		"^haven't|didn't|never|not|couldn't|cannot|can't yet|*ly? " + putToTest + "|test|verify|verified|confirm|confirmed", "^have|did|could not yet|*ly? " + testVerb,
		"i|we can? can't|cannot|not *ly? tell|rule|know|prove|" + testVerb,
		"!" + theWriter + " was|were|am|are? unable|wasn't|weren't|not able? to reproduce|trigger|find|connect|log",
		theWriter + " was|were|am|have? wasn't|weren't|haven't|not been? able to", theWriter + " was|were|am|are|have? unable to", theWriter + " have|still? yet|need to",
		"had|get|got|have a|the|no " + means + " to " + testVerb, theWriter + " had|have no " + means,
		theWriter + " did|have|do? " + didNot + "|don't have|had|get a|an|the|any? " + means,
		"never|didn't got|get around|round? to " + testVerb + "|*ing", "ran out of time before|to", "i|we skipped",
		theWriter + " took|ran|did|made no measurements|measurement|tests|testing|checks|benchmarks|attempt|effort|verification|timings",
		"without *ly? testing|measuring|trying|compiling|running $|it|them|this|that|anything",
		"change|changes|fix|edit|patch without *ly? testing|verifying|measuring|trying|running|checking|compiling",
		theWriter + " only|merely|just skimmed|glanced|spot-checked|inspected|reasoned|eyeballed|looked|read",
		"on faith|trust $", "word for it", "face value", "it|change|this blind|blindly", "sight unseen",
	}
}

// admissions say that a statement was not put to the test, or that the writer does not know.
func admissions() []string {
	const place = " $|on|yet|in|against|under|with|here|end|but|because|since"
	return []string{
		"not|never|wasn't|weren't yet|*ly? " + putToTest + place, "not yet " + lookedAt,
		"hasn't|haven't|not|never yet|*ly? been yet|*ly? " + lookedAt + place,
		"tests|suite|checks|testing|benchmarks *? was|were|,? not|never run|executed|done|performed" + place,
		"yet|needs|need|remains|remain to be " + lookedAt, "still needs|need testing|verification|checking|confirming",
		"none|nothing|neither *? *? *? *? was|were|has|have been? *ly? " + lookedAt + " $", "^nobody has? *ly? " + lookedAt,
		"no test|tests|checks was|were run|executed", "^no manual|further|real|actual? testing|verification was|has", "verification|testing was|is limited to",
		"is|are|remains|remain|was|were|went|left still|*ly? " + untested + " $|on|but|in|against|under|for|at|beyond|and|so",
		"remains|remain|went|still unverified|unchecked", "^" + untested + "|unverified $|but|on", "this|that|fix|change|claim|result is unverified",
		"can't|cannot|couldn't be|say|tell for? sure|certain", "can't|cannot guarantee|promise|vouch", "i|we can't|cannot say", "can't|cannot be ruled out", "hard to say|tell|know",
		"i|we don't know", "i|we do not know", "no idea", "^who knows", "anyone's guess",
		"unclear|uncertain whether|if|why", "not clear|known|obvious whether|if|why",
		"^by inspection", "inspection|reading only|alone", "correct|right|verified|confirmed|fine by inspection|reading|eye",
		"^judging by|from", "^from reading|skimming", "based on reading|skimming", "eyeballed|eyeballing",
		"from|on|after a quick|cursory|brief look|read|glance|skim|scan", "from|on a skim|glance",
	}
}
