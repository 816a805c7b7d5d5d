package scenario

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"topo/checks"
	"topo/flow"
	"topo/gates"
	"topo/internal/agent"
	"topo/internal/engine"
	"topo/internal/eval"
	"topo/internal/perform"
	"topo/internal/perform/rig"
	"topo/topology"
)

// pipeline drives a flow.Machine one effect at a time, in the order in which they began, on a clock of its own.
type pipeline struct {
	*play
	machine *flow.Machine
	state   *flow.State
	now     time.Time
	// sealed evaluates in an empty folder, and live works in the workspace.
	sealed, live *perform.Performer

	// quick effects go first, and people speak only when no effect is left.
	quick, slow []flow.ID
	asks        []flow.ID
	logs        map[flow.ID]*agent.MemoryLog
	// changes counts the scripted changes to each gate's files.
	changes map[string]int
	history history
}

func newPipeline(p *play) *pipeline {
	r := &pipeline{
		play: p, state: flow.NewState(), now: time.Unix(0, 0).UTC(), logs: map[flow.ID]*agent.MemoryLog{}, changes: map[string]int{},
		history: history{briefs: map[string][]brief{}, verdicts: map[string][]string{}, questions: map[string][]string{}},
	}
	r.machine = flow.NewMachine(p.loaded.Plan, r.state)
	r.machine.Took = r.took
	performerIn := func(workspace string) *perform.Performer {
		run := flow.RunCreated{Run: runID, UID: gates.Digest(p.scratch, p.test.name), Setup: flow.Setup{Workspace: workspace}}
		return perform.New(perform.Config{Plan: p.loaded.Plan, Run: run, Texts: p.texts, Rig: p.rig})
	}
	if r.sealed = performerIn(p.scratch); len(p.real) > 0 {
		r.live = performerIn(p.workspace)
	}
	return r
}

func inline(text string) flow.Text { return flow.Text{Inline: text} }

func (r *pipeline) start() flow.Event {
	inputs, _ := topology.EncodeJSON(r.test.inputs) // Bind has checked them
	request, forced := checks.CutForce(r.test.request)
	return flow.Start{Run: runID, By: starter, Arguments: flow.Arguments{Inputs: inline(string(inputs)), Request: inline(request), Clear: forced}}
}

func (r *pipeline) decide(event flow.Event) error {
	records, err := r.machine.Decide(r.now, event)
	for _, record := range records {
		switch fact := record.Fact.(type) {
		case *flow.Began:
			if fact.Kind.Quick() {
				r.quick = append(r.quick, fact.ID)
			} else {
				r.slow = append(r.slow, fact.ID)
			}
		case *flow.Asked:
			r.asks = append(r.asks, fact.Ask.ID)
		}
		r.note(record.Fact)
	}
	return err
}

func (r *pipeline) advance(s *stage, first bool) {
	var event flow.Event = s.resume
	if first {
		event = r.start()
	}
	if err := r.decide(event); err != nil {
		_ = r.derail(s.at, "The resume was refused: "+err.Error(), "")
	}
	r.asks = nil
	for _, ask := range r.state.Pending() {
		r.asks = append(r.asks, ask.ID)
	}
	for r.state.Ended == nil && r.derailed == nil && r.ctx.Err() == nil {
		switch {
		case len(r.quick) > 0:
			r.land(pop(&r.quick))
		case len(r.slow) > 0:
			r.land(pop(&r.slow))
		case len(r.asks) > 0:
			r.hear(pop(&r.asks))
		default:
			_ = r.decide(flow.Park{}) // it is never refused
			return
		}
	}
}

func pop(queue *[]flow.ID) flow.ID {
	id := (*queue)[0]
	*queue = (*queue)[1:]
	return id
}

func (r *pipeline) land(id flow.ID) {
	flight := r.state.Flying[id]
	if flight == nil {
		return
	}
	outcome := flow.Outcome{Landing: flow.Unstarted}
	if !flight.Dropped && !flight.Cancelled {
		outcome = r.perform(r.machine.Job(id))
	}
	if outcome.ID = id; r.derailed == nil {
		_ = r.decide(outcome) // it is never refused
	}
}

func (r *pipeline) perform(job flow.Job) flow.Outcome {
	// A test makes no worktrees.
	job.Trees = nil
	for i := range job.Gates {
		job.Gates[i].Trees = nil
	}
	switch job.Kind {
	case flow.DoAttempt:
		return r.attempt(job)
	case flow.DoCheck:
		return r.check(job)
	case flow.DoCapture, flow.DoConfirm:
		return r.capture(job)
	case flow.DoDelay:
		r.waitUntil(job.Until)
		return flow.Outcome{}
	case flow.DoMerge:
		if r.take(cue{role: byMerge, name: job.Node}) != nil {
			return flow.Outcome{Landing: flow.Faulted, Error: inline("the work conflicts with what was merged before")}
		}
		return flow.Outcome{}
	default:
		return *r.sealed.Perform(r.ctx, &job, engine.Hooks{})
	}
}

func (r *pipeline) waitUntil(then time.Time) {
	if then.After(r.now) {
		r.now = then
	}
}

func (r *pipeline) log(job flow.Job) *agent.MemoryLog {
	dialogue := engine.DialogueOf(job.Effect)
	if r.logs[dialogue] == nil {
		r.logs[dialogue] = &agent.MemoryLog{}
	}
	return r.logs[dialogue]
}

func (r *pipeline) attempt(job flow.Job) flow.Outcome {
	plan, a := r.loaded.Plan.Locate(job.Place)
	scope, real := eval.Scope{Run: r.values, Topology: plan.Topology, Context: job.Context, Retry: job.Retry}, r.isReal(job.Node)
	// A real attempt is rehearsed first, only to learn its task.
	outcome := r.sealed.Rehearse(r.ctx, job, r.log(job), func(task *agent.Task) (agent.Result, error) {
		feedback, err := scope.FeedbackText()
		if h := &r.history; job.Continues == 0 {
			h.order, h.briefs[job.Node] = append(h.order, job.Node), append(h.briefs[job.Node], brief{task.Prompt, feedback})
		}
		if real || err != nil {
			return agent.Result{}, err
		} else if rig.IsModel(a) {
			return r.converse(job.Node, a, scope, task)
		} else if l := r.take(cue{role: byAgent, name: job.Node}); l != nil {
			return l.result()
		}
		return agent.Result{}, r.unscripted(fmt.Sprintf("attempt %d of %s", job.Attempt, job.Node), fmt.Sprintf("agent %q {}", job.Node))
	})
	if real {
		return *r.live.Perform(r.ctx, &job, engine.Hooks{Log: r.log(job)})
	}
	return outcome
}

func (l *line) result() (agent.Result, error) {
	if l.failure != "" {
		return agent.Result{}, errors.New(l.failure)
	}
	return agent.Result{Text: l.text, Outputs: []byte(l.outputs)}, nil
}

// converse takes a model's attempt through the turn loop, until a reply or an agent line ends it.
func (r *pipeline) converse(node string, a *topology.Agent, scope eval.Scope, task *agent.Task) (agent.Result, error) {
	model := &model{play: r.play, speaker: func() string { return node }}
	task.Tools, task.Confirm = r.toolsOf(a, scope)
	task.Ask = slices.Contains(a.Tools.Builtins, agent.AskName)
	result, err := agent.Loop{Model: model}.Run(r.ctx, task)
	if model.result != nil {
		return model.result.result()
	}
	return result, err
}

func (r *pipeline) check(job flow.Job) flow.Outcome {
	if r.isReal(job.Check) {
		return *r.live.Perform(r.ctx, &job, engine.Hooks{})
	} else if l := r.take(cue{role: byCheck, name: job.Check, gate: job.Gate}); l != nil {
		return flow.Outcome{Check: flow.CheckResult{Passed: l.verb == verbPass, Output: inline(l.text)}}
	} else if _, check := perform.CheckOf(r.loaded.Plan, job); evaluated(check) {
		return *r.sealed.Perform(r.ctx, &job, engine.Hooks{})
	}
	_ = r.unscripted(fmt.Sprintf("the check %s at %s", job.Check, job.Gate), fmt.Sprintf("pass %q {}", job.Check))
	return flow.Outcome{}
}

// capture takes a gate's files as present and unchanged, unless the gate is real or a line has changed them.
func (r *pipeline) capture(job flow.Job) (all flow.Outcome) {
	for _, g := range job.Gates {
		one, performer := job, r.sealed
		if one.Gates = []flow.GateJob{g}; r.isReal(g.Name) {
			performer = r.live
		}
		outcome := *performer.Perform(r.ctx, &one, engine.Hooks{})
		if outcome.Landing != flow.Succeeded {
			return outcome
		}
		snapshot := outcome.Snapshots[0]
		if performer == r.sealed {
			snapshot.Unmatched = nil
		}
		if changes := r.changes[g.Name]; changes > 0 {
			snapshot.Digest, snapshot.Changes = gates.Digest(snapshot.Digest, strconv.Itoa(changes)), []string{"changed the bound files"}
		}
		all.Snapshots = append(all.Snapshots, snapshot)
	}
	return all
}
