package checks

import (
	"iter"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// literal stands for code, a quotation, a path or an identifier: text that is not the writer's prose.
const literal = "\x00"

// maxSentence keeps memory flat on text that has no full stops.
const maxSentence = 4096

// word is a word of prose in lower case, a punctuation mark, or [literal].
type word struct {
	text       string
	start, end int
	// term and ending are the word's numbers in the lexicon that read it.
	term, ending term
	// named is true for a capitalised word inside a sentence, such as the month of May.
	named bool
}

var sentenceBuffers = sync.Pool{New: func() any { return new([]word) }}

// sentences yields the writer's own sentences. The slice is reused from one to the next.
func (l lexicon) sentences(text string) iter.Seq[[]word] {
	return func(yield func([]word) bool) {
		buffer := sentenceBuffers.Get().(*[]word)
		s := proseScanner{text: text, lexicon: l, yield: yield, sentence: *buffer}
		defer func() {
			*buffer = s.sentence[:0]
			sentenceBuffers.Put(buffer)
		}()
		var blocks blockState
		offset := 0
		for line := range strings.Lines(text) {
			trimmed := strings.TrimSpace(strings.TrimPrefix(line, "\ufeff"))
			isProse := blocks.isProse(line, trimmed, text[offset+len(line):])
			if !isProse || isListItem(trimmed) {
				s.endSentence()
			}
			if isProse {
				s.scanLine(offset, offset+len(line))
			}
			if s.stopped {
				return
			}
			offset += len(line)
		}
		s.endSentence()
	}
}

type proseScanner struct {
	text     string
	lexicon  lexicon
	yield    func([]word) bool
	sentence []word
	stopped  bool
}

func (s *proseScanner) endSentence() {
	if len(s.sentence) > 0 && !s.stopped {
		s.stopped = !s.yield(s.sentence)
	}
	s.sentence = s.sentence[:0]
}

func (s *proseScanner) add(text string, t term, start, end int) *word {
	s.sentence = append(s.sentence, word{})
	w := &s.sentence[len(s.sentence)-1]
	w.text, w.term, w.start, w.end = text, t, start, end
	return w
}

func (s *proseScanner) addWord(text string, start, end int) *word {
	w := s.add(text, s.lexicon[text], start, end)
	w.ending = endingOf(text)
	return w
}

func (s *proseScanner) scanLine(at, end int) {
	// A mark that is never closed hides nothing, and is searched for only once a line.
	var unclosed string
	for at < end && !s.stopped {
		if s.text[at] <= ' ' {
			at++
			continue
		}
		rest := s.text[at:end]
		r, size := utf8.DecodeRuneInString(rest)
		if len(s.sentence) == maxSentence {
			s.endSentence()
		}
		switch {
		case isAlphanumeric(r) || r == '/' || strings.HasPrefix(rest, "--"):
			size = s.scanWord(at, rest)
		case closerOf(r) != "" && !strings.ContainsRune(unclosed, r):
			if n := quotedLength(rest, r); n > 0 {
				size = n
				s.add(literal, termLiteral, at, at+size)
			} else {
				unclosed += string(r)
			}
		case r == '…':
			s.addWord("...", at, at+size)
		case strings.HasPrefix(rest, "...") && isSpread(s.text[:at], rest):
			size = len("...")
		case strings.HasPrefix(rest, "...") || strings.HasPrefix(rest, "???"):
			size = 3
			s.addWord(rest[:size], at, at+size)
		case r == '.', r == '!', r == '?', r == ';', r == '。':
			s.endSentence()
		case r == ':' && isLogLine(strings.TrimPrefix(rest, ": ")):
			size = len(rest)
			s.add(literal, termLiteral, at, end)
		case r == ',', r == ':', r == '(', r == ')', r == '[', r == ']', r == '|', r == '—':
			s.add(",", termComma, at, at+size)
		}
		at += size
	}
}

// scanWord takes the word or identifier that rest begins with, and returns its length.
func (s *proseScanner) scanWord(at int, rest string) int {
	length, code, plain := measureWord(rest)
	switch {
	case length == 0:
		return len(rest) - len(strings.TrimLeft(rest, "-_=@"))
	case code || isCall(rest[:length], rest[length:]) || strings.HasPrefix(rest, "args..."):
		if strings.HasPrefix(rest[length:], "...") {
			length += len("...")
		}
		s.add(literal, termLiteral, at, at+length)
	case plain:
		s.addWord(rest[:length], at, at+length)
	default:
		raw := rest[:length]
		lower := strings.ToLower(raw)
		named := lower != raw && len(s.sentence) > 0 && s.sentence[len(s.sentence)-1].term != termComma &&
			strings.HasSuffix(lower, raw[1:]) && lower != "i" && !strings.HasPrefix(lower, "i'")
		if strings.IndexByte(lower, "’"[0]) >= 0 {
			lower = strings.ReplaceAll(lower, "’", "'")
		}
		s.addWord(lower, at, at+length).named = named
	}
	return length
}

// isSpread tells the dots of {...defaults} from prose that trails off.
func isSpread(before, dots string) bool {
	if hasAnyPrefix(dots, "...]", "...}") || strings.HasSuffix(before, "[") { // Tuple[int, ...]
		return true
	}
	return len(dots) > 3 && isAlphanumeric(rune(dots[3])) && before != "" && strings.IndexByte(" ([{", before[len(before)-1]) >= 0
}

func isCall(name, following string) bool {
	return strings.HasPrefix(following, "(") && !strings.HasPrefix(following, "(s)") && name != "TODO" && name != "FIXME"
}

// measureWord finds the end of the word that text begins with. It is code if it is spelt like
// a path or an identifier, and plain if it needs no folding.
func measureWord(text string) (length int, code, plain bool) {
	var joined, afterLower bool
	plain = true
	for i, r := range text {
		switch {
		case 'a' <= r && r <= 'z':
			code, afterLower, length = code || joined, true, i+1
			continue
		case r == ' ':
			return length, code, plain
		case isAlphanumeric(r):
			lower := !isIdeograph(r) && unicode.IsLower(r)
			upper := !isIdeograph(r) && !lower && unicode.IsUpper(r)
			code, plain = code || joined || afterLower && upper, plain && !upper
			afterLower, length = lower, i+utf8.RuneLen(r)
			continue
		case r == '/':
			code, length = true, i+1
		case r == '_', r == '=', r == '@', r == '-' && length == 0, (r == '\\' || r == '.') && length > 0 && !strings.HasPrefix(text[i:], ".."):
			joined = true
		case i == length && (r == '-' || r == '\'' || r == '’'):
			plain = plain && r != '’'
		default:
			return length, code, plain
		}
		afterLower = false
	}
	return length, code, plain
}

// isIdeograph spares the commonest letters of Chinese and Japanese a search of Unicode's tables.
func isIdeograph(r rune) bool {
	return 'ぁ' <= r && r <= 'ゖ' || 'ァ' <= r && r <= 'ヺ' || '一' <= r && r <= '鿿'
}

func isAlphanumeric(r rune) bool {
	if r < utf8.RuneSelf {
		return 'a' <= r|0x20 && r|0x20 <= 'z' || '0' <= r && r <= '9'
	}
	return isIdeograph(r) || unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r)
}

func closerOf(opener rune) string {
	switch opener {
	case '"':
		return `"`
	case '`':
		return "`"
	case '\'':
		return "'"
	case '“':
		return "”"
	case '‘':
		return "’"
	case '«':
		return "»"
	case '「':
		return "」"
	}
	return ""
}

// quotedLength measures the quotation that text begins with, or returns 0 if it is never closed.
func quotedLength(text string, opener rune) int {
	closer, at := closerOf(opener), utf8.RuneLen(opener)
	if strings.HasPrefix(text, "``") {
		at = len(text) - len(strings.TrimLeft(text, "`"))
		closer = text[:at]
	}
	for {
		i := strings.Index(text[at:], closer)
		if i < 0 {
			return 0
		}
		at += i + len(closer)
		next, _ := utf8.DecodeRuneInString(text[at:])
		if isApostrophe := (closer == "'" || closer == "’") && isAlphanumeric(next); !isApostrophe {
			return at
		}
	}
}
