package checks

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestRulesFailWithNothingToJudge(t *testing.T) {
	t.Parallel()
	for _, name := range Names() {
		for _, outputs := range []string{"", "{}", "null", `{"claims":3,"steps":3,"alternatives":3}`, "{"} {
			if name == "no-hedging" && len(outputs) != 1 && !strings.Contains(outputs, "3") {
				continue // no prose, no hedge
			}
			if got := judge(t, name, Work{Outputs: []byte(outputs)}, Observation{}); got.Passed || len(got.Findings) == 0 {
				t.Errorf("%s on %q = %v", name, outputs, got)
			}
		}
	}
	if _, ok := Lookup(LintPass); ok {
		t.Error("lint-pass is a command, not a rule")
	}
}

func TestAlternatives(t *testing.T) {
	t.Parallel()
	a, b := Alternative{"C", "speed", "Write it in C."}, Alternative{"C++", "reuse", "Use a library."}
	const counter = "Wrong if the load is small."
	for fault, outputs := range map[string]brainstorm{
		"":                           {[]Alternative{a, b}, counter},
		"not 1":                      {[]Alternative{a}, counter},
		"not 4":                      {[]Alternative{a, b, a, b}, counter},
		"same lens as alternative 1": {[]Alternative{a, {"Go", " Speed.", "Write it in Go."}}, counter},
		"same name":                  {[]Alternative{a, {"c", "cost", "Buy it."}}, counter},
		"same summary":               {[]Alternative{a, {"Go", "cost", "write it in C"}}, counter},
		`2 ("Go") has no lens`:       {[]Alternative{a, {"Go", "", "Buy it."}}, counter},
		"no counter_narrative":       {[]Alternative{a, b}, "N/A"},
	} {
		expect(t, judge(t, "alternatives", workOf(t, outputs), Observation{}), fault)
	}
}

func TestConcretePlan(t *testing.T) {
	t.Parallel()
	for fault, change := range map[string]func(*Step){
		"":                               func(s *Step) { s.Files = append(s.Files, "TODO", "My Notes") },
		"no title":                       func(s *Step) { s.Title = " " },
		`"as needed" is filler`:          func(s *Step) { s.Title = "Refactor a.go as needed" },
		`"Process the data" is filler`:   func(s *Step) { s.Title = "Process the data" },
		"names no files":                 func(s *Step) { s.Files = nil },
		`"TBD" is not a file`:            func(s *Step) { s.Files = []string{"TBD"} },
		`"relevant files" is not a file`: func(s *Step) { s.Files = []string{"relevant files"} },
		"no command":                     func(s *Step) { s.Command = "" },
		"too slight":                     func(s *Step) { s.Expected = "" },
		"describes the output":           func(s *Step) { s.Expected = "All tests pass." },
	} {
		step := Step{"Add the limiter", []string{"a.go"}, "go test ./...", "ok"}
		change(&step)
		expect(t, judge(t, "concrete-plan", workOf(t, plan{[]Step{step}}), Observation{}), fault)
	}
}

func TestTitlesInOtherLanguagesPass(t *testing.T) {
	t.Parallel()
	for _, title := range []string{
		"Tests hinzufügen", "Cache einbauen", "Agregar pruebas unitarias", "Ajouter des tests", "Corriger la validation", "Aggiungere cache",
		"Dodaj testy", "Test ekle", "Tambah tes untuk pembatas laju", "Lägg till tester", "Adicionar testes", "Тестирование", "テストを追加", "添加测试",
	} {
		if fault := titleFault(title); fault != "" {
			t.Error(fault)
		}
	}
}

func TestStepPasses(t *testing.T) {
	t.Parallel()
	w := Work{Steps: []Step{{"Add the limiter", []string{"a.go"}, "go test ./...", "ok"}}}
	expect(t, judge(t, "step-passes", w, Observation{Output: "ok api"}), "")
	expect(t, judge(t, "step-passes", w, Observation{Output: "ok api", ExitCode: 2}), `step "Add the limiter": "go test ./..." exited with 2`)
	expect(t, judge(t, "step-passes", w, Observation{Output: "no test files"}), `must print "ok"`)
}

func TestClaimsHold(t *testing.T) {
	t.Parallel()
	claims := []Claim{{Claim: "It builds", Holds: true}, {Claim: "Tests pass", Command: "go test", Expected: "FAIL"}}
	expect(t, judge(t, "claims-hold", workOf(t, verification{claims[:1]}), Observation{}), "")
	expect(t, judge(t, "claims-hold", workOf(t, verification{claims}), Observation{}), `claim 2 ("Tests pass") does not hold: "go test" prints "FAIL"`)
}

func TestNoHedgingReadsOnlyTheWritersProse(t *testing.T) {
	t.Parallel()
	expect(t, judgeHedging(workOf(t, verification{[]Claim{{Claim: "It should work"}}})), `claim 1 hedges with "should work"`)
	expect(t, judgeHedging(workOf(t, verification{[]Claim{{Claim: "It warns", Expected: "probably fine", Quote: "should work"}}})), "")
	for _, text := range []string{
		"```\nx ```\nIt should work",
		"```\nIt should work", `A 5" disk should work`, "A stray ` should work", "The users' fix should work, it's done",
		"\ufeff```\r\nx\r\n```\r\nIt should work\r\n", "- a\n\n    - it should work", "It _should_ work",
	} {
		expect(t, judgeHedging(Work{Text: text}), "hedges with")
	}
	if got := judgeHedging(Work{Text: strings.Repeat("Probably. ", 500)}); len(got.Findings) != maxHedges+1 {
		t.Errorf("%d findings", len(got.Findings))
	}
}

func TestASeparatorLineIsPassedInOneStep(t *testing.T) {
	t.Parallel()
	line := strings.Repeat("--=", 1000)
	if got := (&proseScanner{text: line}).scanWord(0, line); got != len(line) {
		t.Errorf("passed %d of %d bytes, so the rest is read again", got, len(line))
	}
}

func TestCutForce(t *testing.T) {
	t.Parallel()
	for request, want := range map[string]string{
		"force: research AI agents": "research AI agents", "\ufeff FORCE:go\r\n": "go", "Force：調べて": "調べて", "force:": "",
		"force push it": "force push it", "use force: yes": "use force: yes", "": "",
	} {
		rest, forced := CutForce(request)
		if rest != want || forced != (want != request) {
			t.Errorf("CutForce(%q) = %q, %v", request, rest, forced)
		}
		if ambiguous, _ := Ambiguous(request); ambiguous == forced {
			t.Errorf("Ambiguous(%q) = %v", request, ambiguous)
		}
	}
}

func TestAmbiguousNamesOnlyWhatIsMissing(t *testing.T) {
	t.Parallel()
	ambiguous, missing := Ambiguous("make slides")
	if !ambiguous || slices.Contains(missing, "a format") || !slices.Contains(missing, "an audience") {
		t.Errorf("got %v, %q", ambiguous, missing)
	}
}

func FuzzText(f *testing.F) {
	for _, seed := range []string{"It should work.", "```\n'a’s “b” --c/... \x1b[1m\x1b]8", "force: 調べて a.go #1 ()"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, finding := range append(judgeHedging(Work{Text: text}).Findings, titleFault(text)) {
			if !utf8.ValidString(finding) || strings.ContainsAny(finding, "\x1b\n") {
				t.Errorf("unsafe finding %q", finding)
			}
		}
		if ambiguous, missing := Ambiguous(text); ambiguous != (len(missing) > 0) {
			t.Errorf("Ambiguous = %v, %q", ambiguous, missing)
		}
		if words, _ := substance(text); words > 0 && !tokenize(text).contains(text) {
			t.Error("the text does not contain itself")
		}
	})
}
