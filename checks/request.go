package checks

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// CutForce removes a leading "force:", in any case, and the white space around it.
func CutForce(request string) (rest string, forced bool) {
	trimmed := strings.TrimSpace(strings.TrimPrefix(request, "\ufeff"))
	for _, prefix := range []string{"force:", "force："} {
		if len(trimmed) >= len(prefix) && strings.EqualFold(trimmed[:len(prefix)], prefix) {
			return strings.TrimSpace(trimmed[len(prefix):]), true
		}
	}
	return request, false
}

// Detail is counted in words that say something about the subject.
const (
	enoughAlone      = 7
	enoughInEnglish  = 4 // unless it only names a topic. In other languages, some of the words counted are grammar
	enoughWithSignal = 3 // or when the request asks for a change, with a verb such as "add"
	enoughWithTwo    = 2
	// A long message has a few such words by chance, so it needs one more for every so many of any kind.
	chatter = 14
	plenty  = 12 // in a message of any length
)

// longRequest is the size, in bytes, beyond which an interview has nothing to add.
const longRequest = 2000

// Ambiguous reports whether a request lacks the concrete signals that work could start from,
// and if so, which. A request that begins with "force:" is never ambiguous.
func Ambiguous(request string) (ambiguous bool, missing []string) {
	if _, forced := CutForce(request); forced || len(strings.TrimSpace(request)) > longRequest || hasReference(request) {
		return false, nil
	}
	english := requestLanguage()
	present := make([]bool, len(english.signals))
	present[scopeSignal] = hasQuantity(request)
	subject := make([]string, 0, plenty)
	enough, words, changes := enoughAlone, 0, false
	for sentence := range english.sentences(unquoted(request)) {
		words += len(sentence)
		asks := english.asksForChange(sentence)
		if subject = english.addSubject(subject, sentence, asks); len(subject) == plenty || english.references.occursIn(sentence) {
			return false, nil
		}
		for i, signal := range english.signals {
			present[i] = present[i] || signal.phrases.occursIn(sentence)
		}
		if asks {
			enough, changes = enoughWithSignal, true
		} else if english.grammar.occursIn(sentence) && !english.topics.occursIn(sentence) {
			enough = min(enough, enoughInEnglish)
		}
	}
	missing = append(make([]string, 0, 3+len(present)), "a path, identifier or URL", "error text", "a list")
	found := 0
	for i, signal := range english.signals {
		if !present[i] {
			missing = append(missing, signal.name)
		} else if found++; found == 1 && !changes {
			enough = enoughWithSignal
		} else {
			enough = enoughWithTwo
		}
	}
	if len(subject)+unspacedWords(request) >= enough+words/chatter {
		return false, nil
	}
	return true, missing
}

// hasQuantity finds a number, which sets a scope in any language, unless it is a year or part of a name.
func hasQuantity(request string) bool {
	for word := range strings.FieldsFuncSeq(request, func(r rune) bool { return r >= utf8.RuneSelf || !isAlphanumeric(r) && r != '-' }) {
		if strings.Trim(word, "0123456789") == "" && (len(word) != 4 || !hasAnyPrefix(word, "19", "20")) {
			return true
		}
	}
	return false
}

// unquoted lets quoted words count, since they are as much a part of a request as any other.
func unquoted(request string) string {
	return strings.Map(func(r rune) rune {
		switch r {
		case '"', '`', '“', '‘', '«', '「', '>', '\t':
			return ' '
		}
		return r
	}, request)
}

// unspacedWords estimates the words of substance in scripts without spaces, from their usual length.
func unspacedWords(text string) int {
	tenths := 0
	for _, r := range text {
		switch {
		case r < 0x0E00 || !isUnspaced(r) || unicode.Is(unicode.Hiragana, r): // hiragana is mostly grammar
		case unicode.Is(unicode.Han, r):
			tenths += 5
		case unicode.Is(unicode.Katakana, r) || r == 'ー':
			tenths += 3
		default:
			tenths += 2
		}
	}
	return tenths / 10
}

// asksForChange takes an unlisted first word for a verb of change if an article follows it.
func (e *requestWords) asksForChange(sentence []word) bool {
	return e.changes.occursIn(sentence) ||
		len(sentence) > 1 && e.articles.has(&sentence[1]) && !e.vague.has(&sentence[0]) && !e.chat.has(&sentence[0]) && !e.topics.occursIn(sentence)
}

// addSubject adds the words that say something. In a call for a change, one word of chat does too.
func (e *requestWords) addSubject(subject []string, sentence []word, changes bool) []string {
	before, chat := len(subject), ""
	for i := 0; i < len(sentence) && len(subject) < plenty; i++ {
		w := &sentence[i]
		if e.vague.has(w) {
			continue
		} else if e.chat.has(w) && !w.named {
			chat = w.text
			continue
		}
		first, _ := utf8.DecodeRuneInString(w.text)
		// In any language, most short words are grammar.
		short := len(w.text) < 4 && !w.named && !unicode.IsDigit(first) && w.ending != endsInDigit && w.term != termLiteral && !e.shortTerms.has(w)
		if !short && !isUnspaced(first) && !slices.Contains(subject, w.text) {
			subject = append(subject, w.text)
		}
	}
	if changes && chat != "" && len(subject) >= before+2 && len(subject) < plenty {
		return append(subject, chat)
	}
	return subject
}
