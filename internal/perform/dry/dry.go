// Package dry is the performer of --dry-run, and the only place where results
// are made up. It calls no model and runs no command; expressions are evaluated for real.
package dry

import (
	"context"
	"fmt"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"topo/flow"
	"topo/internal/engine"
	"topo/internal/eval"
	"topo/internal/perform"
	"topo/topology"
)

// Performer stands in for a real one wherever that would act.
type Performer struct{ *perform.Performer }

// Perform implements engine.Performer.
func (p Performer) Perform(ctx context.Context, asked *flow.Job, hooks engine.Hooks) *flow.Outcome {
	job := *asked
	job.Trees, job.Gates = nil, slices.Clone(job.Gates)
	for i := range job.Gates {
		job.Gates[i].Trees = nil
	}
	switch job.Kind {
	case flow.DoAttempt:
		return new(p.attempt(job))
	case flow.DoMerge:
		return &flow.Outcome{}
	case flow.DoCheck:
		// A condition on made-up work would fail for no fault of the file's.
		if gate, check := perform.CheckOf(p.Plan, job); check.Condition == nil || readsWork(gate, check) {
			return &flow.Outcome{Check: flow.CheckResult{Name: check.Name, Passed: true, Output: flow.Text{Inline: "not run"}}}
		}
	default:
	}
	outcome := p.Performer.Perform(ctx, &job, hooks)
	// Nothing was built, so a gate's files may well be missing.
	for i := range outcome.Snapshots {
		outcome.Snapshots[i].Unmatched = nil
	}
	return outcome
}

func readsWork(gate *topology.Gate, check *topology.Check) bool {
	return eval.Names("self", check.Condition) || eval.Names("each", check.Condition) ||
		slices.ContainsFunc(gate.Reads, func(read topology.Ref) bool { return eval.Names(read.Name, check.Condition) })
}

// Notify tells nobody.
func (Performer) Notify(context.Context, engine.Notice) error { return nil }

// Diff makes no worktree to look in.
func (p Performer) Diff(ctx context.Context, ask flow.Ask) (string, error) {
	if ask.Review != nil {
		review := *ask.Review
		review.Trees, ask.Review = nil, &review
	}
	return p.Performer.Diff(ctx, ask)
}

// Preflight asks only that each model's name be known.
func (p Performer) Preflight(context.Context, *flow.State) (problems, warnings []string) {
	survey := p.Rig.Survey(p.Run.Setup.Workspace, false)
	for _, t := range p.Rig.Topologies {
		for _, a := range t.Agents {
			if a.Model != "" {
				_, err := p.Rig.Model(t, a.Model)
				survey.Refuse(err)
			}
		}
	}
	return survey.Problems, nil
}

func (p Performer) attempt(job flow.Job) flow.Outcome {
	_, a := p.Plan.Locate(job.Place)
	result := flow.Result{Text: flow.Text{Inline: "(made-up result of " + job.Node + ")"}}
	if a.Outputs != nil {
		outputs, err := topology.EncodeJSON(sample(a.Outputs, "made-up", max(job.Attempt, 1)-1))
		if err == nil {
			result.Outputs, err = p.Texts.Put(string(outputs))
		}
		if err != nil {
			return flow.Outcome{Landing: flow.Broke, Error: flow.Text{Inline: err.Error()}}
		}
	}
	return flow.Outcome{Result: result}
}

// sample makes up a value. Each round takes an enum's next value and a bool's other one, so that loops end.
func sample(t *topology.Type, name string, round int) cty.Value {
	const elements = 2
	switch t.Kind {
	case topology.Number:
		return cty.NumberIntVal(int64(round + 1))
	case topology.Bool:
		return cty.BoolVal(round%2 == 0)
	case topology.Enum:
		return topology.StringValue(t.Values[round%len(t.Values)])
	case topology.List:
		var list []cty.Value
		for i := range elements {
			list = append(list, sample(t.Elem, fmt.Sprintf("%s-%d", name, i+1), round))
		}
		return cty.TupleVal(list)
	case topology.Map:
		return cty.ObjectVal(map[string]cty.Value{"key": sample(t.Elem, name, round)})
	case topology.Object:
		fields := map[string]cty.Value{}
		for _, field := range t.Fields {
			fields[field.Name] = sample(field.Type, name+"-"+field.Name, round)
		}
		return cty.ObjectVal(fields)
	default:
		return topology.StringValue(name)
	}
}
