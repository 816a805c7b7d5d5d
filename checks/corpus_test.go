package checks

import (
	"iter"
	"os"
	"strings"
	"testing"
)

// A line of a corpus is "+ text" if the rule must flag it and "- text" if not; \n is a line break.
// The labels are a model's. A held-out file that a rule is fitted to joins the tuning file, and is written afresh.
func corpus(t *testing.T, file string) iter.Seq[string] {
	t.Helper()
	data, err := os.ReadFile("testdata/" + file)
	if err != nil {
		t.Fatal(err)
	}
	return strings.Lines(string(data))
}

func score(t *testing.T, file string, flags func(string) bool) (precision, recall float64) {
	t.Helper()
	var cases, positives, flagged, hits float64
	for line := range corpus(t, file) {
		text := strings.ReplaceAll(strings.TrimSpace(line[2:]), `\n`, "\n")
		want, got := line[0] == '+', flags(text)
		cases++
		if want {
			positives++
		}
		if got {
			flagged++
		}
		if want && got {
			hits++
		}
		if want != got {
			t.Logf("misjudged: %s", strings.TrimSpace(line))
		}
	}
	t.Logf("%v cases: precision %v/%v, recall %v/%v", cases, hits, flagged, hits, positives)
	return hits / flagged, hits / positives
}

func TestTextRulesOnLabelledCases(t *testing.T) {
	t.Parallel()
	const goal = 0.95
	for rule, flags := range map[string]func(string) bool{
		"hedging": func(text string) bool { return !judgeHedging(Work{Text: text}).Passed },
		"filler":  func(text string) bool { return titleFault(text) != "" },
		"ambiguity": func(text string) bool {
			is, _ := Ambiguous(text)
			return is
		},
	} {
		for _, file := range []string{rule + ".tuning.txt", rule + ".heldout.txt"} {
			t.Run(file, func(t *testing.T) {
				t.Parallel()
				if precision, recall := score(t, file, flags); !(precision >= goal && recall >= goal) {
					t.Errorf("precision %.3f and recall %.3f, want at least %v", precision, recall, goal)
				}
			})
		}
	}
}

func TestHeldOutCasesAreNotTuningCases(t *testing.T) {
	t.Parallel()
	wording := func(line string) string {
		return strings.Join(strings.FieldsFunc(strings.ToLower(line), func(r rune) bool { return !isAlphanumeric(r) }), " ")
	}
	for _, rule := range []string{"hedging", "filler", "ambiguity"} {
		seen := map[string]bool{}
		for line := range corpus(t, rule+".tuning.txt") {
			seen[wording(line)] = true
		}
		for line := range corpus(t, rule+".heldout.txt") {
			if seen[wording(line)] {
				t.Errorf("%s has this case twice: %s", rule, line)
			}
			seen[wording(line)] = true
		}
	}
}
