package checks

import (
	"slices"
	"strings"
)

// blockState tells lines of prose from code blocks, block quotes and pasted output.
type blockState struct {
	fence        string // the marker that closes the open code block
	unclosed     string // first characters of the markers that the rest of the text lacks
	inTranscript bool   // after a shell prompt, until a blank line
	inParagraph  bool
}

func (b *blockState) isProse(line, trimmed, following string) bool {
	indented := strings.HasPrefix(line, "    ") || strings.HasPrefix(line, "\t")
	continues := b.inParagraph
	b.inParagraph = false
	switch {
	case b.fence != "":
		if strings.HasPrefix(trimmed, b.fence) {
			b.fence = ""
		}
	case trimmed == "":
		b.inTranscript = false
	case b.opensFence(trimmed, following):
	case b.inTranscript || strings.HasPrefix(trimmed, "$ "):
		b.inTranscript = true
	case indented && !continues && !isListItem(trimmed):
	case trimmed[0] == '>' || isLogLine(trimmed):
	default:
		b.inParagraph = true
	}
	return b.inParagraph
}

// opensFence refuses a fence that is never closed, which would hide all that follows.
func (b *blockState) opensFence(line, following string) bool {
	if !strings.HasPrefix(line, "```") && !strings.HasPrefix(line, "~~~") || strings.Contains(b.unclosed, line[:1]) {
		return false
	}
	info := strings.TrimLeft(line, line[:1])
	marker := line[:len(line)-len(info)]
	if strings.Contains(info, marker) {
		return false
	}
	for later := range strings.Lines(following) {
		if strings.HasPrefix(strings.TrimSpace(later), marker) {
			b.fence = marker
			return true
		}
	}
	b.unclosed += line[:1]
	return false
}

func isLogLine(line string) bool {
	if len(line) < len("WARN") {
		return false
	}
	if hasAnyPrefix(line, "--- FAIL", "--- PASS", "=== RUN", "✓ should", "✔ should", "✗ should", "✕ should", "panic: ", "warning: ", "error: ") {
		return true
	}
	line = strings.TrimPrefix(line, "[")
	return hasAnyPrefix(line, "ERROR", "WARN", "INFO", "DEBUG", "TRACE", "FATAL") ||
		hasShape(line, "0000-00-00T00:") || hasShape(line, "0000-00-00 00:") ||
		hasShape(line, "0000/00/00 00:") || hasShape(line, "00:00:00")
}

// hasShape reports whether text begins like shape, in which 0 stands for any digit.
func hasShape(text, shape string) bool {
	if len(text) < len(shape) {
		return false
	}
	for i := range len(shape) {
		if text[i] != shape[i] && (shape[i] != '0' || !isDigit(text[i])) {
			return false
		}
	}
	return true
}

func isListItem(line string) bool {
	switch {
	case line == "" || 'a' <= line[0]|0x20 && line[0]|0x20 <= 'z':
		return false
	case isDigit(line[0]):
		return hasAnyPrefix(strings.TrimLeft(line, "0123456789"), ". ", ") ")
	}
	return hasAnyPrefix(line, "- ", "* ", "+ ", "• ", "・")
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func hasAnyPrefix(text string, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if text != "" && text[0] == prefix[0] && strings.HasPrefix(text, prefix) {
			return true
		}
	}
	return false
}

func hasAnySuffix(text string, suffixes ...string) bool {
	return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(text, suffix) })
}
