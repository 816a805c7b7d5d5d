package view

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"topo/flow"
	"topo/topology"
)

// Step is a command that goes on from here, as a shell reads it.
type Step struct {
	Command string `json:"command"`
	Does    string `json:"does"`
}

// Commands spells the commands that views suggest.
type Commands struct {
	// Program is how the user calls topo, and Flags those that pick the backend, such as --server URL.
	Program string
	Flags   []string
}

// Step quotes the words of a command.
func (c Commands) Step(does string, words ...string) Step {
	line := Quote(c.Program)
	for _, word := range append(words[:len(words):len(words)], c.Flags...) {
		line += " " + Quote(word)
	}
	return Step{Command: line, Does: does}
}

// Steps writes commands that go on from here.
func (s *Stream) Steps(steps []Step) {
	p := s.page()
	p.steps(steps)
	s.print(p)
}

// steps puts each purpose in a comment, so that a whole line can be pasted.
func (p *page) steps(steps []Step) {
	widest := 0
	for _, step := range steps {
		if w := width(step.Command); w+width(step.Does)+6 <= p.columns() {
			widest = max(widest, w)
		}
	}
	for _, step := range steps {
		if max(widest, width(step.Command))+width(step.Does)+6 <= p.columns() {
			p.linef("  %s%s  %s", p.bold(step.Command), pad("", widest-width(step.Command)), p.faint("# "+step.Does))
		} else {
			p.linef("  %s", p.faint("# "+step.Does))
			p.linef("  %s", p.bold(step.Command))
		}
	}
}

// Overdue returns the command that goes on from a gate whose time ran out while no process drove its run.
func (c Commands) Overdue(run string) Step {
	return c.Step("let the run halt; a second resume opens the gate again", "resume", run)
}

// Deciding returns the commands that settle an ask, each with the extra flags.
func (c Commands) Deciding(a *Ask, extra ...string) []Step {
	step := func(does string, words ...string) Step { return c.Step(does, append(words, extra...)...) }
	switch a.Kind {
	case flow.AskUnknown:
		return []Step{c.Step("if it did not: run it again", "resume", a.Run, "--rerun", a.Name), c.assuming(a)}
	case flow.AskQuestion:
		return []Step{step("answer it", "answer", a.Run, "your answer", "--agent", a.Name)}
	}
	if a.overdue(time.Now()) {
		return []Step{c.Overdue(a.Run)}
	}
	var steps []Step
	for _, choice := range a.Choices {
		does := "choose this"
		if a.Escalation {
			does = a.escalationText(choice)
		}
		steps = append(steps, step(does, "approve", a.Run, a.Name, "--choice="+choice))
	}
	if len(a.Choices) == 0 {
		steps = append(steps, step("approve it", "approve", a.Run, a.Name))
	}
	if !a.Escalation {
		steps = append(steps, step("reject it; -m adds a note", "reject", a.Run, a.Name))
	}
	return steps
}

// assuming makes up no outputs, since what follows would act on them.
func (c Commands) assuming(a *Ask) Step {
	if a.Outputs == "" {
		return c.Step("if it did: go on", "resume", a.Run, "--assume-done", a.Name)
	}
	return c.Step("if it did: replace JSON with its outputs, as "+a.Outputs, "resume", a.Run, "--assume-done", a.Name, "--outputs", "JSON")
}

// after returns the commands that go on from an ending. The first needs nothing else done.
func (c Commands) after(s *flow.State, e flow.Ending, pending []*Ask, failedItems bool) []Step {
	resume := func(does string, flags ...string) Step {
		return c.Step(does, slices.Concat([]string{"resume", s.Run}, required(s), flags)...)
	}
	// A preset has no file to edit.
	orEdit := func(first, edited Step) []Step {
		if strings.HasPrefix(s.Setup.File, topology.PresetScheme) {
			return []Step{first}
		}
		return []Step{first, edited}
	}
	switch {
	case e.Status == flow.Completed && failedItems:
		return []Step{resume("run the failed items again", "--failed")}
	case e.Status == flow.Completed || e.Status == flow.Running:
		return nil
	}
	if steps := c.settling(s.Run, pending); steps != nil && (e.Status == flow.Waiting || e.Status == flow.Interrupted) {
		return steps
	}
	switch e.Cause {
	case flow.CauseAgent:
		return orEdit(resume("one more attempt"), resume("the same, with your edits to the file", "--reload"))
	case flow.CauseProvider:
		return []Step{resume("go on, once the provider serves again")}
	case flow.CauseError:
		return orEdit(resume("try again"), resume("go on with your edits to the file", "--reload"))
	case flow.CauseGate:
		return []Step{resume("open the gate once more")}
	case flow.CauseLoop:
		return []Step{resume("one more round")}
	case flow.CauseEdge, flow.CauseUnreachable, flow.CauseUnverified:
		if n := s.Nodes[e.Node]; n != nil && n.Outcome == flow.Failed {
			return []Step{resume("run the failed agent again; name an earlier one if its work was undone")}
		}
		return []Step{resume("run that agent again, or name an earlier one")}
	case flow.CauseProtected:
		return []Step{resume("look at the protected files again")}
	case flow.CauseBreaker:
		return orEdit(resume("try again as it is"), c.Step("go on once you have edited the agent", "resume", s.Run, "--reload"))
	case flow.CauseBudget:
		return []Step{resume("go on with twice as much")}
	case flow.CauseCleanup:
		return []Step{resume("run the cleanup again")}
	default:
		if e.Status == flow.Waiting && len(pending) > 0 {
			return c.waiting(s.Run, pending)
		}
		return []Step{resume("go on")}
	}
}

// required returns the flags without which a resume would only end the same way. Several endings may coincide.
func required(s *flow.State) (flags []string) {
	if s.Ended == nil || s.Ended.Status == flow.Waiting {
		return nil
	}
	for _, e := range s.Root.Endings {
		var flag []string
		switch e.Cause {
		case flow.CauseEdge, flow.CauseUnreachable, flow.CauseUnverified:
			flag = []string{"--from", e.Node}
		case flow.CauseBreaker:
			flag = []string{"--reset-breaker"}
		case flow.CauseBudget:
			flag = []string{"--budget", doubled(s, e.Task)}
		default:
			continue
		}
		if !slices.Contains(flags, flag[0]) {
			flags = append(flags, flag...)
		}
	}
	return flags
}

// settling returns the commands for outcomes that are unknown, if there are any.
func (c Commands) settling(run string, pending []*Ask) []Step {
	var unknown []*Ask
	var names []string
	for _, ask := range pending {
		if ask.Kind == flow.AskUnknown {
			unknown, names = append(unknown, ask), append(names, ask.Name)
		}
	}
	switch len(unknown) {
	case 0:
		return nil
	case 1:
		return c.Deciding(unknown[0])
	}
	rerun := c.Step("none took effect: run them again", each(run, "--rerun", names)...)
	if i := slices.IndexFunc(unknown, func(a *Ask) bool { return a.Outputs != "" }); i >= 0 {
		// --outputs is for one agent, so they are settled one at a time.
		return append([]Step{rerun}, c.Deciding(unknown[i])...)
	}
	return []Step{rerun, c.Step("all did: go on (the two flags can be mixed)", each(run, "--assume-done", names)...)}
}

func (c Commands) waiting(run string, pending []*Ask) []Step {
	const mostSpelledOut = 3
	steps := []Step{c.Step("be asked at the prompt", "resume", run), c.Step("read what waits", "pending", run)}
	if len(pending) <= mostSpelledOut {
		for _, ask := range pending {
			steps = append(steps, c.Deciding(ask, "--resume")...)
		}
	}
	return steps
}

func each(run, flag string, agents []string) []string {
	words := []string{"resume", run}
	for _, agent := range agents {
		words = append(words, flag, agent)
	}
	return words
}

// doubled returns a budget of twice what was spent of the kind that ran out.
func doubled(s *flow.State, kind string) string {
	switch kind {
	case "usd":
		return fmt.Sprintf("usd=%.2f", math.Ceil(s.Usage.USD*200+0.5)/100)
	case "time":
		return "time=" + (2*s.Active + time.Second).Truncate(time.Second).String()
	}
	return fmt.Sprintf("tokens=%d", max(2*s.Usage.Tokens(), 1))
}
