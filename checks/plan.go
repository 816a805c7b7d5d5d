package checks

import (
	"fmt"
	"strings"
)

func judgePlan(w Work) Verdict {
	outputs, err := outputsOf[plan](w)
	if err != nil {
		return failed(err.Error())
	}
	if len(outputs.Steps) == 0 {
		return failed("the plan has no steps: give each a title, its files, a command that tests it, and the expected output")
	}
	var faults []string
	for i, step := range outputs.Steps {
		// A test that step-passes would refuse is refused now, while the planner can still change it.
		for _, fault := range []string{titleFault(step.Title), filesFault(step.Files), step.proof().flaw(), describedOutputFault(step)} {
			if fault != "" {
				faults = append(faults, label("step", i, step.Title)+": "+fault)
			}
		}
	}
	return verdictOn(faults)
}

func titleFault(title string) string {
	if isBlank(title) {
		return "it has no title; say what the step changes"
	}
	if filler := fillerIn(title); filler != "" {
		return cite(filler) + " is filler; say exactly what changes, and where"
	}
	return ""
}

func filesFault(files []string) string {
	if len(files) == 0 {
		return "it names no files; list the paths that it creates or changes"
	}
	for _, file := range files {
		vague := isPlaceholder(file) && file != "TODO"
		described := strings.Contains(file, " ") && !strings.ContainsAny(file, "./") &&
			(strings.HasSuffix(file, " files") || fillerLanguage().hasPhrase(file))
		if vague || described || strings.HasPrefix(file, "<") || strings.HasPrefix(file, "path/to/") {
			return cite(file) + " is not a file; list the paths that the step creates or changes"
		}
	}
	return ""
}

// describedOutputFault catches an `expected` that no work could ever make the command print.
func describedOutputFault(step Step) string {
	words := bareWords(step.Expected) + " "
	described := among(strings.TrimSpace(words), "tbd tba") || strings.HasSuffix(words, "works as expected ") ||
		hasAnyPrefix(words, "no output ", "exit code 0 ", "exits 0 ", "exits with ", "the command ", "command succeeds ",
			"the output ", "expected output ", "it works ", "works correctly ", "tests pass ", "the tests pass ", "all tests pass ")
	if !described || strings.Contains(step.Command, step.Expected) || strings.Contains(step.Command, "$?") {
		return ""
	}
	return fmt.Sprintf("expected %s describes the output; give text that the command prints, word for word", cite(step.Expected))
}

func (s Step) proof() proof {
	return proof{probe: Probe{Command: s.Command}, wanted: s.Expected, ofSuccess: true}
}

func stepProofs(w Work) []proof {
	proofs := make([]proof, len(w.Steps))
	for i, step := range w.Steps {
		proofs[i] = step.proof()
		proofs[i].subject = "step " + cite(step.Title)
	}
	return proofs
}

func stepProbes(w Work) []Probe { return probesOf(stepProofs(w)) }

func judgeSteps(w Work, observations []Observation) Verdict {
	if len(w.Steps) == 0 {
		return failed("there is no plan step to test: this check belongs after a plan that has steps")
	}
	return judgeProofs(stepProofs(w), observations)
}
