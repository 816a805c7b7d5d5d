package checks

import (
	"iter"
	"math/bits"
	"strings"
)

// phrasebook finds phrases in sentences.
//
// A pattern is a row of slots, such as "looks|look about? right". A slot lists its words, and
// a final ? makes it optional. After the first slot, $ is the end of a clause, # a number,
// * any word, and *ed any with that ending (see [endingOf]). A pattern that opens with ^ must begin a clause.
// One that opens with ! is an innocent phrase, whose words are passed over.
// Of the patterns that begin at one word, the first listed wins.
type phrasebook struct {
	patterns []pattern
	// A word such as "I" begins dozens of patterns, so only those that fit two words are tried.
	first, second patternsByTerm
	// short holds the patterns that can end after one word, or go on with any.
	short bitset
}

type patternsByTerm []bitset

func (p *patternsByTerm) add(t term, pattern int) {
	*p = append(*p, make(patternsByTerm, max(0, int(t)+1-len(*p)))...)
	(*p)[t].add(pattern)
}

func (p patternsByTerm) of(t term) bitset {
	if int(t) < len(p) {
		return p[t]
	}
	return nil
}

type pattern struct {
	rest                  []slot
	innocent, opensClause bool
}

type slot struct {
	wordClass
	optional, endsClause, takesAny bool
}

func (l lexicon) phrasebook(patterns ...string) *phrasebook {
	book := &phrasebook{patterns: make([]pattern, len(patterns))}
	for i, source := range patterns {
		p := &book.patterns[i]
		source, p.innocent = strings.CutPrefix(source, "!")
		source, p.opensClause = strings.CutPrefix(source, "^")
		slots := strings.Fields(source)
		for first := range strings.SplitSeq(slots[0], "|") {
			book.first.add(l.add(first), i)
		}
		canBeSecond, short := true, false
		for _, text := range slots[1:] {
			var s slot
			text, s.optional = strings.CutSuffix(text, "?")
			s.takesAny = text == "*"
			for w := range strings.SplitSeq(text, "|") {
				t := l.add(w)
				s.terms.add(int(t))
				s.endsClause = s.endsClause || w == "$"
				if canBeSecond {
					book.second.add(t, i)
				}
			}
			p.rest = append(p.rest, s)
			short, canBeSecond = short || canBeSecond && (s.endsClause || s.takesAny), canBeSecond && s.optional
		}
		if short || canBeSecond {
			book.short.add(i)
		}
	}
	return book
}

// find yields the words of each phrase in the sentence, with the index of its first.
func (b *phrasebook) find(sentence []word) iter.Seq2[int, []word] {
	return func(yield func(int, []word) bool) {
		for i := 0; i < len(sentence); i++ {
			if b.first.of(sentence[i].term) == nil {
				continue
			}
			p, n := b.matchAt(sentence, i)
			if p != nil && !p.innocent && !yield(i, sentence[i:i+1+n]) {
				return
			}
			i += n
		}
	}
}

// matchAt returns the pattern that begins at the i-th word, if one does, and how many more words it takes.
func (b *phrasebook) matchAt(sentence []word, i int) (*pattern, int) {
	rest := sentence[i+1:]
	var byWord, byEnding bitset
	if len(rest) > 0 {
		byWord, byEnding = b.second.of(rest[0].term), b.second.of(rest[0].ending)
	}
	for k, candidates := range b.first[sentence[i].term] {
		candidates &= b.short.block(k) | byWord.block(k) | byEnding.block(k)
		for ; candidates != 0; candidates &= candidates - 1 {
			p := &b.patterns[64*k+bits.TrailingZeros64(candidates)]
			if p.opensClause && i > 0 && sentence[i-1].term != termComma {
				continue
			}
			if n, ok := matchSlots(p.rest, rest); ok {
				return p, n
			}
		}
	}
	return nil, 0
}

func (b *phrasebook) occursIn(sentence []word) bool {
	for range b.find(sentence) {
		return true
	}
	return false
}

func matchSlots(slots []slot, words []word) (length int, ok bool) {
	for i := 0; i < len(slots); i++ {
		s := &slots[i]
		if s.endsClause && (length == len(words) || words[length].term == termComma) {
			return length, true
		}
		switch takes := length < len(words) && (s.has(&words[length]) || s.takesAny && words[length].term != termComma); {
		case takes && s.optional:
			if n, ok := matchSlots(slots[i+1:], words[length+1:]); ok {
				return length + 1 + n, true
			}
			// In a row of optional slots for any word, which of them are left out makes no difference.
			for s.takesAny && i+1 < len(slots) && slots[i+1].takesAny && slots[i+1].optional {
				i++
			}
		case takes:
			length++
		case !s.optional:
			return 0, false
		}
	}
	return length, true
}

// isName reports whether a phrase is one capitalised word, as in "the Maybe type".
func isName(phrase []word) bool { return len(phrase) == 1 && phrase[0].named }

// spanOf returns the words as they were written.
func spanOf(text string, words []word) string {
	return text[words[0].start:words[len(words)-1].end]
}
