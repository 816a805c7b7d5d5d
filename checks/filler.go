package checks

// fillerIn returns the first phrase that leaves a step open to interpretation, or "".
// A title with too little detail for what it asks is filler as a whole.
func fillerIn(title string) string {
	english := fillerLanguage()
	var detail titleDetail
	for sentence := range english.sentences(title) {
		for i, phrase := range english.phrases.find(sentence) {
			if !isName(phrase) && !english.isMentioned(sentence, i, len(phrase)) {
				return spanOf(title, phrase)
			}
		}
		detail.read(sentence, english)
	}
	if blank := english.blank.FindString(title); blank != "" {
		return blank
	}
	if detail.points <= 0 {
		return title
	}
	return ""
}

func (f *fillerWords) hasPhrase(text string) bool {
	for sentence := range f.sentences(text) {
		if f.phrases.occursIn(sentence) {
			return true
		}
	}
	return false
}

// isMentioned reports whether n words, from the i-th, only name something, as in "the things table".
func (f *fillerWords) isMentioned(sentence []word, i, n int) bool {
	return i > 0 && i+n < len(sentence) && f.naming.has(&sentence[i]) && f.namedThings.has(&sentence[i+n])
}
