package checks

import (
	"slices"
	"unicode/utf8"
)

// ask is what a title's opening asks for, as the points that the title starts with.
// These points and those of words come from a logistic regression on the tuning cases.
type ask int

const (
	anAct         ask = 2   // "Delete", which says enough with any object
	aChange       ask = -3  // "Add"
	anEdit        ask = -7  // "Modify"
	attention     ask = -11 // "Investigate"
	anImprovement ask = -12 // "Optimize"
	noVerb        ask = -13
)

// The points of a word.
const (
	exactPoints   = 9 // a path, identifier, quotation or number
	pinPoints     = 7 // "each", "before"
	namePoints    = 6
	narrowPoints  = 4 // any word that is on no list
	loosePoints   = -5
	opinionPoints = -10
	// An improvement is concrete by its means, and hardly by its subject.
	subjectPoints, meansPoints = 2, 11
)

// ampleDetail is where the reading of a long title stops.
const ampleDetail = 200

// titleDetail weighs what a title says against what it asks. It says enough if the points are above zero.
type titleDetail struct {
	ask    ask
	points int
}

func (t *titleDetail) read(sentence []word, english *fillerWords) {
	if t.points > ampleDetail {
		return
	}
	if t.ask == 0 {
		var opening int
		t.ask, opening = english.askOf(sentence)
		t.points, sentence = int(t.ask), sentence[opening:]
	}
	saysHow := false
	for i := range sentence {
		w := &sentence[i]
		saysHow = saysHow || english.means.has(w)
		points := english.pointsOf(w)
		if t.ask == anImprovement && points > 0 && !english.pins.has(w) {
			// A number is a measure unless it ends the title, as in "section 3".
			if points = subjectPoints; saysHow || isDigit(w.text[0]) && i+1 < len(sentence) {
				points = meansPoints
			}
		}
		if i > 0 && sentence[i-1].text == "to" && english.aims.has(w) {
			points += pinPoints
		}
		if i == len(sentence)-1 && t.ask != anAct && english.headings.has(w) {
			points = loosePoints
		}
		t.points += points
	}
}

func (f *fillerWords) pointsOf(w *word) int {
	switch {
	case w.term == termLiteral || isDigit(w.text[0]) || w.ending == endsInDigit || f.files.has(w):
		return exactPoints
	case w.named:
		return namePoints
	case f.opinions.has(w):
		return opinionPoints
	case f.loose.has(w):
		return loosePoints
	case f.pins.has(w):
		return pinPoints
	case f.broad.has(w) || f.means.has(w):
		return 0
	}
	return narrowPoints
}

// askOf also returns how many words the opening takes, since a verb is no detail.
func (f *fillerWords) askOf(sentence []word) (ask, int) {
	for i, phrase := range f.improvements.find(sentence) {
		return anImprovement, i + len(phrase)
	}
	for i, phrase := range f.attention.find(sentence) {
		return attention, i + len(phrase)
	}
	verb, hasObject := &sentence[0], len(sentence) > 1 && f.objectOpeners.has(&sentence[1])
	switch {
	case f.plainEdits.occursIn(sentence):
		return anAct, 0
	case (!hasObject || verb.ending == endsInIng) && f.isSubjectAlone(sentence):
		return noVerb, 0
	case f.edits.has(verb):
		return anEdit, 1
	case f.acts.has(verb):
		return anAct, 1
	case f.verbs.has(verb) || hasObject:
		return aChange, 1
	}
	return aChange, 0
}

// isSubjectAlone reports whether a title is a row of English nouns, such as "Session handling".
func (f *fillerWords) isSubjectAlone(sentence []word) bool {
	first, last := &sentence[0], &sentence[len(sentence)-1]
	switch {
	case !slices.ContainsFunc(sentence, looksEnglish):
		return false
	case len(sentence) == 1:
		return true
	case slices.ContainsFunc(sentence, func(w word) bool { return w.term != termComma && f.means.has(&w) }):
		return false
	case f.headings.has(last):
		return true
	}
	isVerb := f.acts.has(first) || f.verbs.has(first) || hasAnyPrefix(first.text, "un", "auto", "re-", "de-", "pre-") || hasAnySuffix(first.text, "ize", "ise", "ify")
	return !isVerb && !f.foreign.occursIn(sentence) && !looksForeign(first.text, last.text)
}

func looksEnglish(w word) bool {
	return w.term > termLiteral || w.ending > endsInDigit || hasAnySuffix(w.text, "tion", "ment", "ity", "ance", "ence", "ogy", "ware", "ship", "er", "th")
}

// looksForeign knows an infinitive that opens a Romance title or ends a Germanic one, and any letter that English lacks.
func looksForeign(first, last string) bool {
	return hasAnySuffix(first, "ar", "ir", "are", "ere", "ire", "ez") || hasAnySuffix(last, "eren", "ügen", "auen", "ssen", "llen", "eben", "egen", "ern", "eln") ||
		utf8.RuneCountInString(first+last) < len(first+last)
}
