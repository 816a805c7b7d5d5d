package checks

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// hasReference reports whether a request points at something exact, in any language:
// a path, URL, identifier, error text or list.
func hasReference(request string) bool {
	items := 0
	for line := range strings.Lines(request) {
		line = strings.TrimSpace(line)
		if isListItem(line) {
			items++
		}
		if items == 2 || isLogLine(line) && strings.Contains(line, ":") || hasAnyPrefix(line, "Error: ", "fatal: ") || strings.Count(line, "`") >= 2 {
			return true
		}
	}
	if quotesText(request) {
		return true
	}
	// Splitting at all that is not ASCII finds a path in a sentence without spaces too.
	start, plain := 0, true
	for i := range len(request) + 1 {
		if i < len(request) && request[i] > ' ' && request[i] < utf8.RuneSelf {
			plain = plain && 'a' <= request[i] && request[i] <= 'z'
			continue
		}
		if !plain && i-start > 1 && isReference(request[start:i]) {
			return true
		}
		start, plain = i+1, true
	}
	return false
}

// quotesText reports whether a request quotes three words or more, as of a message or a label.
func quotesText(request string) bool {
	_, rest, _ := strings.Cut(request, `"`)
	quoted, _, closed := strings.Cut(rest, `"`)
	return closed && strings.Count(strings.TrimSpace(quoted), " ") >= 2 && unicode.IsUpper(rune(quoted[0]))
}

func isReference(token string) bool {
	token = strings.TrimLeft(strings.TrimRight(token, `.,;:!?"'`), `("'[`)
	if strings.Contains(token, "()") && token[0] != ')' {
		return true
	}
	token = strings.TrimRight(token, `)]"'`)
	return len(token) > 1 && (isPath(token) || isIdentifier(token))
}

func isPath(token string) bool {
	switch token {
	case "Makefile", "Dockerfile", "README", "LICENSE", "CHANGELOG", "Gemfile", "Jenkinsfile":
		return true
	}
	if first, rest, ok := strings.Cut(token, "/"); ok && strings.ContainsFunc(token, unicode.IsLetter) {
		// "CI/CD" and "and/or" are not paths.
		if rest == "" || strings.Contains(rest, "/") || strings.Trim(first, ".~") == "" ||
			among(first, "src lib api app cmd pkg internal docs test tests scripts bin config examples packages services") {
			return true
		}
	}
	dot := strings.LastIndexByte(token, '.')
	if dot < 0 || dot == len(token)-1 {
		return strings.Contains(token, `:\`)
	}
	// Products and abbreviations have dots too.
	lower := strings.ToLower(token)
	return unicode.IsLetter(rune(token[dot+1])) && !strings.Contains(token, "..") &&
		!among(lower, "node.js next.js vue.js react.js nuxt.js three.js d3.js express.js .net asp.net e.g i.e u.s u.k a.i a.m p.m ph.d")
}

func isIdentifier(token string) bool {
	if strings.HasPrefix(token, "--") {
		return len(token) > 2 && unicode.IsLetter(rune(token[2]))
	}
	if len(token) == 2 && token[0] == '-' && unicode.IsLetter(rune(token[1])) || len(token) > 2 && strings.HasPrefix(token, "0x") {
		return true
	}
	if token[0] == '#' {
		return isDigit(token[1])
	}
	if strings.Contains(strings.Trim(token, "_"), "_") || strings.Contains(token, "::") {
		return true
	}
	var digits, humps int
	for i := range len(token) {
		if isDigit(token[i]) {
			digits++
		} else if i > 0 && unicode.IsUpper(rune(token[i])) && unicode.IsLower(rune(token[i-1])) {
			humps++
		}
	}
	if digits > 0 {
		project, number, _ := strings.Cut(token, "-")
		isTicket := len(number) >= 3 && len(number) == digits && project == strings.ToUpper(project) && !among(project, "ISO SHA AES RSA")
		isCommit := len(token) >= 7 && digits < len(token) && strings.Trim(token, "0123456789abcdef") == ""
		isVersion := strings.Count(token, ".") == 2 && digits >= 3
		if isTicket || isCommit || isVersion {
			return true
		}
	}
	if humps == 0 {
		return hasAnyPrefix(token, "ECONN", "ENOENT", "ENOSPC", "ENOMEM", "EMFILE", "EPIPE", "EACCES", "EPERM", "EADDR", "ETIMEDOUT", "SIGSEGV")
	}
	// A brand has one hump, as in GraphQL, iPhone and macOS.
	lowerCamel := strings.IndexFunc(token, unicode.IsUpper) >= 2 && !strings.HasSuffix(token, "OS")
	return lowerCamel || humps >= 2 || hasAnyPrefix(token, "Test", "Err") ||
		strings.HasSuffix(token, "Error") || strings.HasSuffix(token, "Exception")
}
